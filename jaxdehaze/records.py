"""Typed, frozen dataclasses from the plain mappings that configs and weights files hold."""

import dataclasses
import difflib
from collections.abc import Iterable, Mapping
from typing import Any

from jaxdehaze.errors import InputError, require


def unknown_key(key: str, known: Iterable[str]) -> InputError:
    closest = difflib.get_close_matches(key, list(known), n=1)
    return InputError(f"there is no config key {key}" + (f"; did you mean {closest[0]}?" if closest else ""))


def record_from_mapping[Record](record_type: type[Record], values: Mapping[str, Any], prefix: str = "") -> Record:
    """Fields left out keep their defaults; the others must have their default's type."""
    defaults = vars(record_type())
    fields = {}
    for name, value in values.items():
        if name not in defaults:
            raise unknown_key(prefix + name, (prefix + known for known in defaults))
        kind = type(defaults[name])
        if dataclasses.is_dataclass(kind) and isinstance(value, Mapping):
            value = record_from_mapping(kind, value, f"{prefix}{name}.")
        elif type(value) is int and abs(value) >= 2**63:
            raise InputError(f"{prefix}{name} is far too large")
        elif (type(value), kind) in ((int, float), (list, tuple)):
            value = kind(value)
        require(type(value) is kind, f"{prefix}{name} must be of type {kind.__name__}, not {value!r}")
        fields[name] = value
    return record_type(**fields)


def flatten(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested mappings as one, with dotted keys."""
    flat: dict[str, Any] = {}
    for name, value in values.items():
        flat |= flatten(value, f"{prefix}{name}.") if isinstance(value, Mapping) else {prefix + name: value}
    return flat
