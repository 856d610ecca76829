"""Reading and writing image files."""

import contextlib
import dataclasses
import io
import warnings
import zlib
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, ImageCms, PngImagePlugin, UnidentifiedImageError

from jaxdehaze.errors import InputError, install_advice, require
from jaxdehaze.media.folders import CAMERA_RAW, FORMATS
from jaxdehaze.media.levels import to_unit
from jaxdehaze.media.pictures import Picture, picture_from_pillow, picture_to_pillow
from jaxdehaze.storage import write_atomically

MAX_PIXELS = 250_000_000
_PNG_HEADER_BYTES = 33
_EXIF_PREFIX = b"Exif\0\0"

# Pillow refuses at twice its limit, before decoding, and only warns in between.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2
warnings.simplefilter("ignore", Image.DecompressionBombWarning)

with contextlib.suppress(ImportError):
    import pillow_heif

    pillow_heif.register_heif_opener()

_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 95, "subsampling": 0},
    "WEBP": {"quality": 95},
    "AVIF": {"quality": 90},
    "HEIF": {"quality": 85},
    "PNG": {"compress_level": 3},
}


def holds_a_photo(path: Path) -> bool:
    """By its first bytes. TIFF does not count, since many files that are not photos are built on it."""
    if not path.is_file():  # opening a pipe would wait for ever
        return False
    try:
        Image.open(path, formats=("JPEG", "PNG", "WEBP", "AVIF")).close()
    except Image.DecompressionBombError:
        pass
    except OSError, ValueError:
        return False
    return True


def read_picture(path: Path) -> Picture:
    # Pillow would find the small preview inside, and take it for the photo.
    require(path.suffix.lower() not in CAMERA_RAW, f"cannot read {path}: develop raw files to TIFF or JPEG first")
    try:
        # An open file, since Pillow maps some files by name and then ignores their orientation.
        with path.open("rb") as file, Image.open(file) as image:
            require(getattr(image, "n_frames", 1) == 1 or image.format == "MPO", "it has several frames or pages")
            # Pillow cuts 16-bit colour to 8 bits.
            deep = image.format in ("PNG", "TIFF") and any(";16" in str(tile.args) for tile in image.tile)
            require(not (deep and image.mode == "CMYK"), "16-bit CMYK is not supported; save it as RGB")
            return picture_from_pillow(image, imagecodecs.imread(path.read_bytes()) if deep else None)
    except UnidentifiedImageError:
        _require_codec(FORMATS.get(path.suffix.lower()), f"cannot read {path}")
        raise InputError(f"cannot read {path}: it is damaged, or not an image in a known format") from None
    except Image.DecompressionBombError:
        raise InputError(f"cannot read {path}: it has more than {MAX_PIXELS // 10**6} megapixels") from None
    except (OSError, ValueError, SyntaxError, RuntimeError, EOFError, ImageCms.PyCMSError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None


def _require_codec(file_format: str | None, context: str) -> None:
    require(file_format != "HEIF" or "HEIF" in Image.SAVE, f"{context}: HEIC {install_advice('heic')}")


def write_picture(path: Path, picture: Picture, file_format: str | None = None) -> None:
    """By default the suffix names the format. PNG and TIFF keep 16 bits."""
    file_format = file_format or FORMATS[path.suffix.lower()]
    _require_codec(file_format, f"cannot write {path}")
    if file_format in ("JPEG", "BMP") and picture.alpha is not None:
        opaque = to_unit(picture.alpha).min() == 1
        require(opaque, f"cannot write {path}: {file_format} has no transparency; use --format png")
        picture = dataclasses.replace(picture, alpha=None)
    try:
        content = encode_picture(picture, file_format)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"cannot write {path}: {error}") from None
    write_atomically(path, content)


def encode_picture(picture: Picture, file_format: str) -> bytes:
    if file_format == "TIFF":
        return _encode_tiff(picture)
    if file_format == "PNG" and picture.rgb.dtype == np.uint16:
        return _encode_deep_png(picture)
    encoded, options = io.BytesIO(), _SAVE_OPTIONS.get(file_format, {})
    image = picture_to_pillow(picture.in_8_bits())
    image.save(encoded, file_format, icc_profile=picture.colour_profile, exif=picture.exif, **options)
    return encoded.getvalue()


def _encode_tiff(picture: Picture) -> bytes:
    """An EXIF block is a TIFF file without pixels. No library writes both 16-bit colour and EXIF, so we add them."""
    pixels, tags, tag = np.atleast_3d(picture.stored_channels()), Image.Exif(), ExifTags.Base
    tags.load(picture.exif)
    height, width, channels = pixels.shape
    strip = zlib.compress(pixels.astype(pixels.dtype.newbyteorder("<" if tags.endian == "<" else ">")).data, 1)
    tags.update({tag.ImageWidth: width, tag.ImageLength: height, tag.SamplesPerPixel: channels})
    tags.update({tag.BitsPerSample: (8 * pixels.itemsize,) * channels, tag.Compression: 8})  # deflate
    tags.update({tag.RowsPerStrip: height, tag.StripOffsets: 0, tag.StripByteCounts: len(strip)})
    tags[tag.PhotometricInterpretation] = 1 if picture.grey else 2
    if picture.alpha is not None:
        tags[tag.ExtraSamples] = 2  # not premultiplied
    if picture.colour_profile:
        tags[tag.InterColorProfile] = picture.colour_profile
    return tags.tobytes().removeprefix(_EXIF_PREFIX) + strip


def _encode_deep_png(picture: Picture) -> bytes:
    # imagecodecs writes no metadata, so Pillow's chunks for it go in after the header.
    plain, chunks = bytes(imagecodecs.png_encode(picture.stored_channels(), level=3)), io.BytesIO()
    if picture.colour_profile:
        PngImagePlugin.putchunk(chunks, b"iCCP", b"ICC\0\0" + zlib.compress(picture.colour_profile))
    if picture.exif:
        PngImagePlugin.putchunk(chunks, b"eXIf", picture.exif.removeprefix(_EXIF_PREFIX))
    return plain[:_PNG_HEADER_BYTES] + chunks.getvalue() + plain[_PNG_HEADER_BYTES:]
