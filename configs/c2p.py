"""C²PNet. The presets are in jaxdehaze/configs/c2p.py; copy this file to make a config of your own."""

from ml_collections import ConfigDict

from jaxdehaze.configs import c2p


def get_config(preset: str = "paper") -> ConfigDict:
    return c2p.get_config(preset)
