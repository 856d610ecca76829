"""What the `small`, `brief` and `demo` presets of both papers share."""

from typing import Any

from jaxdehaze.configs.settings import DEMO_DATA

SMALL: dict[str, Any] = {
    # Zooming out lets a small crop show most of a scene, as the network's global pooling will see it in use.
    "data.crop": 96,
    "data.zoom_out": 5.0,
    "data.haze": "indoor_bright",
    "loss.vgg": "vgg16",
    "loss.vgg_crop": 16,
    "train.batch_size": 4,
    "train.warmup_steps": 50,
    "train.average_decay": 0.99,
    "train.log_every": 50,
    "train.evaluate_every": 1000,
    "train.checkpoint_every": 500,
}

BRIEF: dict[str, Any] = SMALL | {"data.crop": 64, "data.validation_images": 2, "train.steps": 300}

DEMO: dict[str, Any] = BRIEF | {
    "data.root": DEMO_DATA,
    "data.haze": "varied",
    "data.recolour": True,
    "data.validation_scenes": 2,
    "data.validation_images": 8,
    "train.evaluate_every": 250,
    "train.checkpoint_every": 250,
}
