"""The settings of a training run, and the presets that come with the package."""
