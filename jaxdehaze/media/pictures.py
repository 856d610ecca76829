"""A picture in memory, with all that a photo carries beside its colours."""

import dataclasses
import io
from dataclasses import dataclass

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps

from jaxdehaze.errors import require
from jaxdehaze.media.levels import from_unit, to_unit

# A TIFF keeps these among the tags that describe its own layout, which must not be carried into another file.
_DESCRIPTIVE_TAGS = (
    *("ImageDescription", "Make", "Model", "Software", "DateTime", "Artist", "Copyright", "Rating"),
    *("XResolution", "YResolution", "ResolutionUnit"),
)


@dataclass(frozen=True)
class Picture:
    rgb: np.ndarray
    """[H, W, 3], upright, uint8 or uint16."""
    alpha: np.ndarray | None = None
    grey: bool = False
    colour_profile: bytes | None = None
    exif: bytes = b""
    file_format: str | None = None
    """Pillow's name for what the file held, whatever its suffix said."""

    def stored_channels(self) -> np.ndarray:
        """Grey or RGB, then alpha if there is one; a single channel has no axis of its own."""
        pixels = self.rgb[..., 1] if self.grey else self.rgb
        return np.ascontiguousarray(pixels if self.alpha is None else np.dstack([pixels, self.alpha]))

    def in_8_bits(self) -> Picture:
        if self.rgb.dtype == np.uint8:
            return self
        rgb, alpha = (None if x is None else from_unit(to_unit(x), np.uint8) for x in (self.rgb, self.alpha))
        return dataclasses.replace(self, rgb=rgb, alpha=alpha)  # type: ignore[arg-type]

    def beside(self, right: Picture) -> Picture:
        alpha = None if self.alpha is None else np.hstack([self.alpha, self.alpha])
        return dataclasses.replace(self, rgb=np.hstack([self.rgb, right.rgb]), alpha=alpha)


def picture_from_pillow(image: Image.Image, deep_pixels: np.ndarray | None = None) -> Picture:
    """`deep_pixels` are the image's 16-bit values as stored, where Pillow has cut them to 8 bits."""
    require(image.mode not in ("F", "I"), "32-bit images are not supported; save it with 8 or 16 bits")
    file_format = "JPEG" if image.format == "MPO" else image.format
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    exif = _tiff_exif(image) if file_format == "TIFF" else None
    profile = image.info.get("icc_profile")
    upright = image if orientation == 1 else ImageOps.exif_transpose(image)
    upright.load()
    exif = upright.info.get("exif", b"") if exif is None else exif
    if image.mode == "CMYK" and profile:
        srgb = ImageCms.createProfile("sRGB")
        upright = ImageCms.profileToProfile(upright, io.BytesIO(profile), srgb, outputMode="RGB") or upright
        profile = None
    if deep_pixels is not None:
        pixels = _upright(np.atleast_3d(deep_pixels), orientation)
    elif image.mode.startswith("I;16"):
        pixels = np.atleast_3d(np.asarray(upright).astype(np.uint16))
    else:
        mode = ("L" if image.mode in ("1", "L", "LA") else "RGB") + ("A" if image.has_transparency_data else "")
        pixels = np.atleast_3d(np.asarray(upright if upright.mode == mode else upright.convert(mode)))
    grey, has_alpha = pixels.shape[2] < 3, pixels.shape[2] in (2, 4)
    rgb = np.broadcast_to(pixels[..., :1], (*pixels.shape[:2], 3)) if grey else pixels[..., :3]
    return Picture(rgb, pixels[..., -1] if has_alpha else None, grey, profile, exif, file_format)


def picture_to_pillow(picture: Picture) -> Image.Image:
    """Pillow holds 16 bits only for plain grey."""
    plain_grey = picture.grey and picture.alpha is None
    image = Image.fromarray((picture if plain_grey else picture.in_8_bits()).stored_channels())
    image.info |= {
        key: value for key, value in (("icc_profile", picture.colour_profile), ("exif", picture.exif)) if value
    }
    return image


def _tiff_exif(image: Image.Image) -> bytes:
    tags, exif = image.getexif(), Image.Exif()
    exif.update({tag: tags[tag] for name in _DESCRIPTIVE_TAGS if (tag := ExifTags.Base[name]) in tags})
    exif.update({tag: tags.get_ifd(tag) for tag in (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo) if tag in tags})
    return exif.tobytes() if exif else b""


def _upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    return pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
