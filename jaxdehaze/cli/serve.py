"""`jaxdehaze ui`."""

import argparse
import importlib.util
import os

from jaxdehaze.choices import MODELS
from jaxdehaze.errors import install_advice, require


def execute(arguments: argparse.Namespace) -> None:
    require(importlib.util.find_spec("gradio"), f"the web page {install_advice('ui')}")
    require(arguments.port is None or 0 < arguments.port < 65536, "--port must lie between 1 and 65535")
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"  # read when Gradio is imported
    from jaxdehaze.ui.page import serve

    serve(list(dict.fromkeys([*arguments.model, *(name for name in MODELS if name != "none")])), arguments.port)
