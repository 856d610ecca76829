"""Reading and writing pictures, with all that a photo carries beside its colours."""

import io
import warnings
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, ImageOps, PngImagePlugin, UnidentifiedImageError

from jaxdehaze.errors import InputError, require
from jaxdehaze.media.folders import FORMATS
from jaxdehaze.media.levels import from_unit, to_unit
from jaxdehaze.storage import write_atomically

MAX_PIXELS = 250_000_000
_PNG_HEADER_BYTES = 33

# Pillow refuses at twice its limit, before decoding, and only warns in between.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2
warnings.simplefilter("ignore", Image.DecompressionBombWarning)

_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 95, "subsampling": 0},
    "WEBP": {"quality": 95},
    "AVIF": {"quality": 90},
    "PNG": {"compress_level": 3},
    "TIFF": {"compression": "tiff_adobe_deflate"},
}


@dataclass(frozen=True)
class Picture:
    rgb: np.ndarray
    """[H, W, 3], upright, uint8 or uint16."""
    alpha: np.ndarray | None = None
    grey: bool = False
    colour_profile: bytes | None = None
    exif: bytes = b""


def read_picture(path: Path) -> Picture:
    try:
        with Image.open(path) as image:
            require(getattr(image, "n_frames", 1) == 1 or image.format == "MPO", "it has several frames or pages")
            # Pillow cuts 16-bit colour to 8 bits.
            deep_colour = image.format in ("PNG", "TIFF") and any(";16" in str(tile.args) for tile in image.tile)
            require(not (deep_colour and image.mode == "CMYK"), "16-bit CMYK is not supported; save it as RGB")
            return picture_from_pillow(image, imagecodecs.imread(path.read_bytes()) if deep_colour else None)
    except UnidentifiedImageError:
        raise InputError(f"cannot read {path}: it is damaged, or not an image in a known format") from None
    except Image.DecompressionBombError:
        raise InputError(f"cannot read {path}: it has more than {MAX_PIXELS // 10**6} megapixels") from None
    except (OSError, ValueError, SyntaxError, RuntimeError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None


def picture_from_pillow(image: Image.Image, deep_pixels: np.ndarray | None = None) -> Picture:
    require(image.mode not in ("F", "I"), "32-bit images are not supported; save it with 8 or 16 bits")
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    # A CMYK profile would be wrong for the RGB result.
    profile = None if image.mode == "CMYK" else image.info.get("icc_profile")
    upright = ImageOps.exif_transpose(image)
    if deep_pixels is not None:
        pixels = _upright(np.atleast_3d(deep_pixels), orientation)
    else:
        mode = ("L" if image.mode in ("1", "L", "LA") else "RGB") + ("A" if image.has_transparency_data else "")
        pixels = np.atleast_3d(np.asarray(upright if upright.mode == mode else upright.convert(mode)))
    grey, has_alpha = pixels.shape[2] < 3, pixels.shape[2] in (2, 4)
    rgb = pixels[..., [0, 0, 0]] if grey else pixels[..., :3]
    return Picture(rgb, pixels[..., -1] if has_alpha else None, grey, profile, upright.info.get("exif", b""))


def _upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    return pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


def stored_channels(picture: Picture) -> np.ndarray:
    """Grey or RGB, then alpha if there is one; a single channel has no axis of its own."""
    pixels = picture.rgb[..., 1] if picture.grey else picture.rgb
    return pixels if picture.alpha is None else np.dstack([pixels, picture.alpha])


def write_picture(path: Path, picture: Picture) -> None:
    """The suffix names the format. PNG and TIFF keep 16 bits."""
    file_format = FORMATS[path.suffix.lower()]
    pixels = np.ascontiguousarray(stored_channels(picture))
    if file_format == "JPEG" and picture.alpha is not None:
        require(to_unit(picture.alpha).min() == 1, f"cannot write {path}: JPEG has no transparency; use --format png")
        pixels = stored_channels(Picture(picture.rgb, grey=picture.grey))
    if pixels.dtype == np.uint16 and file_format in ("PNG", "TIFF"):
        write_atomically(path, _encode_deep(pixels, file_format, picture))
        return
    image = Image.fromarray(pixels if pixels.dtype == np.uint8 else from_unit(to_unit(pixels), np.uint8))
    encoded = io.BytesIO()
    options = _SAVE_OPTIONS.get(file_format, {})
    try:
        image.save(encoded, file_format, icc_profile=picture.colour_profile, exif=picture.exif, **options)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"cannot write {path}: {error}") from None
    write_atomically(path, encoded.getvalue())


def _encode_deep(pixels: np.ndarray, file_format: str, picture: Picture) -> bytes:
    if file_format == "TIFF":
        photometric = "minisblack" if picture.grey else "rgb"
        alpha = None if picture.alpha is None else "unassalpha"
        return bytes(
            imagecodecs.tiff_encode(
                pixels, photometric=photometric, extrasample=alpha, iccprofile=picture.colour_profile
            )
        )
    # imagecodecs writes no metadata, so Pillow's chunks for it go in after the header.
    plain, chunks = bytes(imagecodecs.png_encode(pixels, level=3)), io.BytesIO()
    if picture.colour_profile:
        PngImagePlugin.putchunk(chunks, b"iCCP", b"ICC\0\0" + zlib.compress(picture.colour_profile))
    if picture.exif:
        PngImagePlugin.putchunk(chunks, b"eXIf", picture.exif.removeprefix(b"Exif\0\0"))
    return plain[:_PNG_HEADER_BYTES] + chunks.getvalue() + plain[_PNG_HEADER_BYTES:]
