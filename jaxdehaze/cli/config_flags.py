"""From `--config FILE:PRESET --config.KEY=VALUE …` to a config."""

import inspect
import logging
import re
import runpy
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from jaxdehaze.configs import c2p, cmt, finetune, veil
from jaxdehaze.errors import InputError, require
from jaxdehaze.models import default_description, describe_network
from jaxdehaze.records import flatten, unknown_key
from jaxdehaze.weights.files import load_weights, locate_weights

_PACKAGED = {"c2p": c2p.get_config, "cmt": cmt.get_config, "veil": veil.get_config, "finetune": finetune.get_config}
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}

logger = logging.getLogger(__name__)


def config_from_flags(choice: str, flags: Sequence[str]) -> tuple[ConfigDict, str]:
    """The config, and a name for the run."""
    named = re.fullmatch(r"(.+):([\w+]+)", choice)
    file, preset = named.groups() if named else (choice, None)
    get_config, overrides = _config_function(file), _overrides(flags)
    preset = preset or _default_preset(get_config, "data.root" in overrides)
    config = get_config(preset)
    if start := overrides.get("train.start_from", config.train.start_from):
        config.model = describe_network(load_weights(locate_weights(start)))
        config.data.whole_scenes = config.model.name == "veilnet"  # it always sees a whole picture

    # Every field of the network can be set, also those that the preset leaves at their defaults.
    name = overrides.pop("model.name", config.model.name)
    config.model = default_description(name) | (config.model.to_dict() if name == config.model.name else {})
    defaults = flatten(config.to_dict())
    for key, text in overrides.items():
        if key not in defaults:
            raise unknown_key(key, defaults)
        config.update_from_flattened_dict({key: _parse(key, text, type(defaults[key]))})
    return config, f"{Path(file).stem}-{preset}"


def _default_preset(get_config: Callable[[str], ConfigDict], has_data: bool) -> str:
    own_default = next(iter(inspect.signature(get_config).parameters.values())).default
    if own_default not in ("paper", inspect.Parameter.empty):
        return own_default
    if has_data:
        logger.info("No preset is named and data.root is given: this is the paper's recipe")
        return "paper"
    logger.info("No data.root is given: this is a demo, which trains a small network on the package's photos")
    return "demo"


def _config_function(file: str) -> Callable[[str], ConfigDict]:
    path = Path(file).expanduser()
    if path.is_file():
        try:
            get_config = runpy.run_path(str(path))["get_config"]
            inspect.signature(get_config).bind("preset")
            return get_config
        except Exception as error:  # the user's own code can raise anything
            raise InputError(f"cannot load get_config(preset) from {file}: {type(error).__name__}: {error}") from None
    # An installed copy has no configs/ folder beside it, and the README's commands must work there too.
    name = path.as_posix().removeprefix("configs/").removesuffix(".py")
    require(name in _PACKAGED, f"there is no config file {file}; the packaged ones are {', '.join(_PACKAGED)}")
    return _PACKAGED[name]


def _overrides(flags: Sequence[str]) -> dict[str, str]:
    overrides, remaining = {}, iter(flags)
    for flag in remaining:
        require(flag.startswith("--config."), f"unknown argument {flag}; config keys are set as --config.KEY=VALUE")
        key, equals, text = flag.removeprefix("--config.").partition("=")
        overrides[key] = text if equals else next(remaining, "--")
        require(equals or not overrides[key].startswith("--"), f"{flag} needs a value, as in {flag}=VALUE")
    return overrides


def _parse(key: str, text: str, kind: type) -> Any:
    try:
        if kind is bool:
            return _BOOLEANS[text.lower()]
        return tuple(filter(None, text.split(","))) if kind is tuple else kind(text)
    except KeyError, ValueError:
        raise InputError(f"{key} must be of type {kind.__name__}, not {text!r}") from None
