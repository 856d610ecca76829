"""The one exception that means "the input is at fault"."""

from collections.abc import Collection, Sequence


class InputError(ValueError):
    """A file, flag or array cannot be used. Commands print the message alone, so it must name the cause."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise InputError(message)


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    require(isinstance(value, str) and value in choices, f"{name} is {value!r}; choose from {', '.join(choices)}")


def name_a_few(items: Sequence[object]) -> str:
    """'a, b, c and 7 more': keeps a message to one line."""
    shown = ", ".join(map(str, items[:3]))
    return shown if len(items) <= 3 else f"{shown} and {len(items) - 3:,} more"


def install_advice(extra: str) -> str:
    """Ends a sentence whose subject needs an optional dependency."""
    return f"needs the {extra} extra; in the checkout, run pip install '.[{extra}]'"
