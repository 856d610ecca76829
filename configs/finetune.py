"""Fine-tuning. The presets are in jaxdehaze/configs/finetune.py; copy this file to make a config of your own."""

from ml_collections import ConfigDict

from jaxdehaze.configs import finetune


def get_config(preset: str = "pairs") -> ConfigDict:
    return finetune.get_config(preset)
