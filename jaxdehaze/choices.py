"""Names that both the library and `--help` need. This module imports nothing, so that help is instant."""

DEFAULT_MODEL = "photo"
SHIPPED_MODELS = ("photo", "reside")
MODELS = {
    "photo": "VeilNet, for real photos",
    "reside": "VeilNet, for RESIDE's synthetic haze",
    "dcp": "the dark channel prior",
    "none": "the input as it is",
}
PRECISIONS = ("float32", "bfloat16")
PROTOCOLS = ("ffa", "dehazeformer", "skimage", "y")
METRICS = ("psnr", "ssim", "niqe")
SPLITS = ("train", "test", "all")
