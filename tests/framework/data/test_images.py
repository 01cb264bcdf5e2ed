import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps

from houghkit.data import images, load_image, pixels
from houghkit.data.images import read_header
from houghkit.data.orientation import turn_boxes, unturn_boxes
from houghkit.errors import DataError

RGB = np.random.default_rng(0).integers(0, 200, (20, 30, 3), dtype=np.uint8)
DEEP = RGB.astype(np.uint16) * 20


@pytest.fixture
def file(tmp_path):
    return tmp_path / "misnamed.gif"


@pytest.mark.parametrize("format", ["PNG", "JPEG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation(file, format, orientation):
    image = Image.fromarray(RGB)
    exif = image.getexif()
    exif[274] = orientation
    image.save(file, format, exif=exif)
    with file.open("rb") as opened:
        expected = ImageOps.exif_transpose(Image.open(opened))
    assert_array_equal(load_image(file), expected)
    assert read_header(file).size == expected.size


@pytest.mark.parametrize("orientation", range(1, 9))
def test_boxes_turn_with_their_pixels(orientation):
    image, box = Image.new("L", (30, 20)), np.array([[2.0, 3, 9, 7]])
    image.paste(255, (2, 3, 9, 7))
    image.getexif()[274] = orientation
    upright = ImageOps.exif_transpose(image)
    turned = turn_boxes(box, orientation, upright.size)
    assert tuple(turned[0]) == upright.getbbox()
    assert_array_equal(unturn_boxes(turned, orientation, upright.size), box)


@pytest.mark.parametrize(
    ("mode", "format"),
    [(mode, format) for mode in ("1", "L", "P", "LA", "RGBA") for format in ("PNG", "TIFF")]
    + [("CMYK", "TIFF"), ("CMYK", "JPEG"), ("YCbCr", "TIFF"), ("P", "GIF"), ("RGB", "BMP")],
)
def test_modes_look_as_in_a_viewer(file, mode, format):
    image = Image.fromarray(RGB).convert(mode)
    if "A" in mode:
        image.putalpha(Image.linear_gradient("L").resize(image.size))
    image.save(file, format, quality=100) if format == "JPEG" else image.save(file, format)
    shown = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    expected = shown.convert("L" if mode in ("1", "L", "LA") else "RGB")
    assert load_image(file).dtype == np.uint8
    assert_allclose(load_image(file), np.asarray(expected, float), atol=3)


@pytest.mark.parametrize("picture", [DEEP, DEEP[..., 0].copy()], ids=["colour", "grey"])
def test_a_deep_png_keeps_its_values(file, picture):
    file.write_bytes(imagecodecs.png_encode(picture))
    assert_array_equal(load_image(file), picture, strict=True)


@pytest.mark.parametrize(
    ("bands", "options"),
    [
        (3, {"photometric": "rgb", "compression": "lzw"}),
        (3, {"photometric": "rgb", "byteorder": ">", "bigtiff": True, "tile": (16, 16)}),
        (4, {"photometric": "rgb"}),
        (5, {}),
        (5, {"photometric": "minisblack", "planarconfig": "contig"}),
        (5, {"photometric": "minisblack", "planarconfig": "separate"}),
        (5, {"imagej": True, "metadata": {"axes": "CYX"}}),
        (2, {"ome": True, "metadata": {"axes": "CYX"}}),
    ],
)
@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_tiff_channels(file, bands, options, dtype):
    picture = np.dstack([DEEP, DEEP + 1])[..., :bands].astype(dtype)
    planar = "metadata" in options or options.get("planarconfig") == "separate"
    tifffile.imwrite(file, np.moveaxis(picture, 2, 0) if planar else picture, **options)
    assert_array_equal(load_image(file), picture, strict=True)


def test_a_sparse_fourth_channel_is_not_opacity(file):
    picture = np.dstack([RGB, np.eye(20, 30, dtype=np.uint8) * 255])
    tifffile.imwrite(file, picture)
    assert_array_equal(load_image(file), picture)


def test_white_is_zero(file):
    tifffile.imwrite(file, RGB[..., 0], photometric="miniswhite")
    assert_array_equal(load_image(file), 255 - RGB[..., 0])


@pytest.mark.parametrize("format", ["TIFF", "GIF", "PNG", "WEBP"])
def test_frames_are_a_stack(file, format):
    Image.fromarray(RGB).save(file, format, save_all=True, append_images=[Image.fromarray(~RGB)])
    with pytest.raises(DataError, match="stack"):
        read_header(file)


def test_slices_are_a_stack(file):
    tifffile.imwrite(file, np.zeros((7, 20, 30), np.uint8), imagej=True, metadata={"axes": "ZYX"})
    with pytest.raises(DataError, match="stack of 7 slices"):
        load_image(file)


@pytest.mark.parametrize("format", ["MPO", "TIFF"])
def test_a_preview_is_not_a_stack(file, format):
    image = Image.fromarray(RGB)
    image.save(file, format, save_all=True, append_images=[image.resize((9, 6))])
    assert load_image(file).shape == RGB.shape


@pytest.mark.filterwarnings("error")
def test_the_size_limit_is_read_from_the_header(file):
    def claim(width, height):
        data = imagecodecs.png_encode(RGB)
        chunk = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
        file.write_bytes(data[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + data[33:])
        return file

    assert read_header(claim(20_000, 20_000)).size == (20_000, 20_000)
    with pytest.raises(DataError, match="400 megapixels"):
        load_image(claim(20_000, 20_001))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("format", ["JPEG", "PNG", "PPM", "BMP", "GIF", "WEBP", "JPEG2000", "AVIF"])
def test_an_image_past_pillows_limit_loads_in_blocks(file, monkeypatch, format):
    Image.fromarray(RGB).save(file, format)
    with Image.open(file) as image:
        expected = np.asarray(image.convert("RGB"))
    monkeypatch.setattr(pixels, "_BLOCK_VALUES", 90)
    monkeypatch.setattr(images, "_ALWAYS_DECODED", 40)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert_array_equal(load_image(file), expected)
    assert Image.MAX_IMAGE_PIXELS == 100


@pytest.mark.parametrize("format", ["PNG", "JPEG", "TIFF", "BMP", "PPM"])
@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.9])
def test_a_file_cut_short_is_named(file, format, share):
    Image.fromarray(RGB).save(file, format)
    file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
    with pytest.raises(DataError, match=r"misnamed\.gif: "):
        load_image(file)
