"""Single-image dehazing on JAX and Flax."""

from typing import TYPE_CHECKING, Any

from jaxdehaze.errors import InputError

if TYPE_CHECKING:
    from jaxdehaze.inference.loading import dehaze, load

__all__ = ["InputError", "dehaze", "load"]


def __getattr__(name: str) -> Any:
    # JAX takes a second to import, which `jaxdehaze --help` should not pay.
    if name in __all__:
        from jaxdehaze.inference import loading

        return getattr(loading, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
