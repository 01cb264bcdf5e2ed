import json
import tracemalloc

import attrs
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from houghkit.data import PixelFormat, pixels
from houghkit.errors import DataError

RGB = np.random.default_rng(0).integers(0, 256, (40, 50, 3), dtype=np.uint8)
GREY = RGB[..., :1].copy()
WIDE = RGB.astype(np.uint16)
COPIES = {
    "bytes": RGB,
    "fractions": RGB / 255,
    "floats": RGB.astype(np.float32),
    "integers": RGB.astype(np.int64),
    "16-bit": WIDE * 257,
    "opaque": np.dstack([RGB, np.full_like(GREY, 255)]),
    "opaque fractions": np.dstack([RGB / 255, np.ones(GREY.shape)]),
}


def test_a_fitting_image_is_not_copied():
    assert PixelFormat(3).convert(RGB) is RGB
    assert np.shares_memory(PixelFormat(1).convert(GREY[..., 0]), GREY)
    assert PixelFormat(3).convert(RGB[:, ::-1]).flags.c_contiguous


@pytest.mark.parametrize("trained", COPIES)
@pytest.mark.parametrize("given", ["bytes", "fractions", "opaque", "opaque fractions"])
def test_bytes_and_fractions_fit_every_model(trained, given):
    assert_array_equal(
        PixelFormat.learn([COPIES[trained]]).convert(COPIES[given]), RGB, strict=True
    )


@pytest.mark.parametrize("image", [*COPIES.values(), WIDE * 16, WIDE * 4])
def test_any_depth_fits_an_8_bit_model(image):
    assert_allclose(PixelFormat(3).convert(image), RGB.astype(int), atol=1)


def test_grey_colour_masks_and_transparency():
    colour = PixelFormat.learn([GREY[..., 0], RGB, COPIES["opaque"]])
    assert_array_equal(colour.convert(GREY[..., 0]), GREY.repeat(3, axis=2))
    expected = np.asarray(Image.fromarray(RGB).convert("L"), int)
    assert_allclose(PixelFormat(1).convert(RGB)[..., 0], expected, atol=1)
    assert_array_equal(PixelFormat(1).convert(GREY > 99), (GREY > 99) * 255)
    cut_out = np.dstack([RGB, (GREY > 99) * np.uint8(255)])
    assert_array_equal(colour.convert(cut_out), np.where(GREY > 99, RGB, 255))
    assert PixelFormat.learn([cut_out]).bands == 4


@pytest.mark.parametrize("image", [WIDE * 3 + 900, RGB * 1e-6, RGB * 9.0 - 5000])
def test_the_learned_range_keeps_contrast_despite_a_hot_pixel(image):
    image = image.copy()
    image[0, 0] = 60_000
    learned = PixelFormat.learn([image])
    assert PixelFormat(**json.loads(json.dumps(attrs.asdict(learned)))) == learned
    assert_allclose(learned.convert(image)[1:], RGB[1:].astype(int), atol=3)


def test_the_range_is_the_models_and_not_each_images():
    assert PixelFormat.learn([WIDE * 16]).convert(WIDE * 4).max() == 64


def test_nan_is_black():
    image = np.where(RGB > 200, np.nan, RGB / 255)
    assert_array_equal(PixelFormat.learn([image]).convert(image), np.where(RGB > 200, 0, RGB))


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (RGB * np.nan, "NaN"),
        (RGB / 128 - 1, "values run from -1"),
        (RGB / 100, "values run"),
        (RGB * 1e-9, "values run"),
        (RGB * 1e9, "values run"),
        (np.moveaxis(RGB, 2, 0), "channels last"),
        (RGB[None], "shape"),
        (RGB[:0], "shape"),
        (RGB * 1j, "real numbers"),
        (None, "real numbers"),
        (np.dstack([RGB, GREY]), "opacity"),
        (np.dstack([RGB, GREY * 0]), "opacity"),
        (np.dstack([RGB, RGB]), "has 6"),
    ],
)
def test_what_cannot_be_read_is_refused(image, cause):
    with pytest.raises(DataError, match=cause):
        PixelFormat(3).convert(image)


@pytest.mark.parametrize("image", [WIDE * 257, WIDE])
def test_a_picture_outside_the_learned_range_is_refused(image):
    with pytest.raises(DataError, match="was trained on"):
        PixelFormat.learn([WIDE * 4 + 2000]).convert(image)


@pytest.mark.parametrize("fields", [(0,), (1.0,), (1, [0]), (1, [1], [1]), (3, [0], [1])])
def test_a_stored_format_is_validated(fields):
    with pytest.raises(ValueError, match=r"band|zip"):
        PixelFormat(*fields)


def test_memory_stays_near_the_results_size(monkeypatch):
    monkeypatch.setattr(pixels, "_BLOCK_VALUES", 1 << 12)
    image = np.tile(RGB / 255, (20, 20, 1))
    tracemalloc.start()
    converted = PixelFormat(3).convert(image)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.2 * converted.nbytes
