"""Names that both the library and `--help` need. This module imports nothing, so that help is instant."""

DEFAULT_MODEL = "dcp"
PRECISIONS = ("float32", "bfloat16")
PROTOCOLS = ("ffa",)
