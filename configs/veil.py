"""VeilNet. The presets are in jaxdehaze/configs/veil.py; copy this file to make a config of your own."""

from ml_collections import ConfigDict

from jaxdehaze.configs import veil


def get_config(preset: str = "photo") -> ConfigDict:
    return veil.get_config(preset)
