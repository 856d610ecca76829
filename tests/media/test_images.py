import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageCms

from jaxdehaze import InputError
from jaxdehaze.media.images import read_picture, write_picture
from jaxdehaze.media.pictures import Picture
from tests.helpers import noise_image, save_image, uniform

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
ORIENTATION, MAKE = 0x112, 0x10F


def exif_with(orientation):
    exif = Image.Exif()
    exif.update({ORIENTATION: orientation, MAKE: "camera"})
    return exif


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [(), (3,), (4,)])
def test_lossless_formats_keep_depth_and_channels(tmp_path, suffix, dtype, channels):
    pixels = (uniform(5, 7, *channels) * np.iinfo(dtype).max).astype(dtype)
    imagecodecs.imwrite(tmp_path / "in.png", pixels)
    write_picture(tmp_path / f"between{suffix}", read_picture(tmp_path / "in.png"))
    write_picture(tmp_path / "out.png", read_picture(tmp_path / f"between{suffix}"))
    np.testing.assert_array_equal(imagecodecs.imread(tmp_path / "out.png"), pixels, strict=True)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif", ".avif", ".heic"])
def test_a_sideways_photo_comes_out_upright_with_its_metadata(tmp_path, suffix):
    source = save_image(tmp_path / "in.jpg", noise_image(8, 16), exif=exif_with(6), icc_profile=PROFILE)
    write_picture(tmp_path / f"out{suffix}", read_picture(source))
    with Image.open(tmp_path / f"out{suffix}") as result:
        assert (result.size, result.info["icc_profile"]) == ((8, 16), PROFILE)
        assert (result.getexif().get(ORIENTATION, 1), result.getexif()[MAKE]) == (1, "camera")


@pytest.mark.parametrize("orientation", range(1, 9))
def test_16_bit_files_turn_as_8_bit_ones_do(tmp_path, orientation):
    pixels = noise_image(3, 5)
    for name, rgb in (("8.png", pixels), ("16.png", pixels * np.uint16(257))):
        write_picture(tmp_path / name, Picture(rgb, colour_profile=PROFILE, exif=exif_with(orientation).tobytes()))
    deep = read_picture(tmp_path / "16.png")
    np.testing.assert_array_equal(deep.rgb // 257, read_picture(tmp_path / "8.png").rgb)
    assert deep.colour_profile == PROFILE


@pytest.mark.parametrize(("mode", "file_format"), [("P", "PNG"), ("CMYK", "TIFF"), ("1", "BMP")])
def test_other_modes_become_rgb_whatever_the_suffix(tmp_path, mode, file_format):
    image = Image.fromarray(noise_image(6, 6)).convert(mode)
    image.save(tmp_path / "in.jpg", file_format)
    np.testing.assert_array_equal(read_picture(tmp_path / "in.jpg").rgb, image.convert("RGB"))


@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
@pytest.mark.parametrize("kept", [0, 20, 500])
def test_damaged_files_are_named(tmp_path, name, kept):
    path = save_image(tmp_path / name)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match=f"cannot read .*{name}"):
        read_picture(path)


def test_transparency_is_not_dropped_for_jpeg(tmp_path):
    with pytest.raises(InputError, match="no transparency"):
        write_picture(tmp_path / "a.jpg", Picture(noise_image(2, 2), alpha=np.zeros((2, 2), np.uint8)))


def test_a_16_bit_tiff_keeps_its_exif(tmp_path):
    write_picture(tmp_path / "a.tif", Picture(noise_image(3, 5) * np.uint16(255), exif=exif_with(1).tobytes()))
    np.testing.assert_array_equal(imagecodecs.imread(tmp_path / "a.tif"), noise_image(3, 5) * np.uint16(255))
    assert b"camera" in read_picture(tmp_path / "a.tif").exif


def test_too_many_pixels_are_refused_from_the_header_alone(tmp_path):
    content = bytearray(save_image(tmp_path / "a.bmp").read_bytes())
    content[18:26] = np.int32([16_000, 16_000]).tobytes()
    (tmp_path / "a.bmp").write_bytes(content)
    with pytest.raises(InputError, match="more than 250 megapixels"):
        read_picture(tmp_path / "a.bmp")
