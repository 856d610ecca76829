"""CMT-Net. The presets are in jaxdehaze/configs/cmt.py; copy this file to make a config of your own."""

from ml_collections import ConfigDict

from jaxdehaze.configs import cmt


def get_config(preset: str = "paper") -> ConfigDict:
    return cmt.get_config(preset)
