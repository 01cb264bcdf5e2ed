import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import ndimage
from skimage import color, data

from houghkit_plugins.features._channels import channels
from houghkit_plugins.features._lab import lab
from houghkit_plugins.features.channels import Channels

sides = st.integers(1, 40)


def reference(colour, grey):
    """Gall and Lempitsky's channels, with every border repeated."""

    def sobel(kernel):
        return ndimage.correlate(grey.astype(float), kernel, mode="nearest")

    first, second = np.outer([1, 2, 1], [-1, 0, 1]), np.outer([1, 2, 1], [1, -2, 1])
    dx, dy, dxx, dyy = map(sobel, (first, first.T, second, second.T))
    place = np.arctan2(dy, dx)[..., None] / np.pi * 9
    shares = np.maximum(1 - np.abs((place - np.arange(9) + 4.5) % 9 - 4.5), 0)
    magnitudes = np.hypot(dx, dy)[..., None] * shares
    bins = ndimage.gaussian_filter(magnitudes, 2.5, mode="nearest", radius=2, axes=(0, 1))
    plain = np.dstack([colour, np.abs(np.dstack([dx, dy, dxx, dyy])) / 4, bins]).clip(0, 255)
    filters = ndimage.maximum_filter, ndimage.minimum_filter
    return np.dstack([extreme(plain, (5, 5, 1), mode="nearest") for extreme in filters])


def assert_channels(image):
    if image.shape[2] in (1, 3):
        expected = reference(lab(image), lab(image)[..., 0])
    else:
        expected = reference(image, np.rint(image.mean(axis=2)))
    actual = Channels().compute(image)
    assert actual.dtype == np.uint8
    np.testing.assert_allclose(actual, expected, atol=2)


def test_lab_agrees_with_scikit_image_over_the_colour_cube():
    values = np.r_[0:12, 12:256:9].astype(np.uint8)
    image = np.stack(np.meshgrid(values, values, values), axis=-1).reshape(len(values), -1, 3)
    expected = color.rgb2lab(image) * [2.55, 1, 1] + [0, 128, 128]
    np.testing.assert_allclose(lab(image), expected, atol=1)


def test_grey_has_no_colour_and_equals_its_rgb_copy():
    grey = np.arange(256, dtype=np.uint8).reshape(16, 16, 1)
    np.testing.assert_array_equal(lab(grey), lab(grey.repeat(3, axis=2)))
    assert (lab(grey)[..., 1:] == 128).all()
    assert lab(grey)[[0, -1], [0, -1], 0].tolist() == [0, 255]


@given(
    st.integers(0, 2**32), sides, sides, st.sampled_from([1, 2, 3, 5]), st.sampled_from([2, 256])
)
@example(0, 1, 1, 3, 256)
@example(0, 1, 9, 1, 256)
@example(0, 4, 1, 5, 2)
def test_channels_follow_their_definition(seed, height, width, bands, greys):
    """Two greys give the steepest gradients that there are."""
    values = np.random.default_rng(seed).integers(0, greys, (height, width, bands))
    assert_channels((values * (255 // (greys - 1))).astype(np.uint8))


def test_channels_of_a_photograph():
    image = data.chelsea()[80:150, 130:260].copy()
    assert Channels().compute(image).shape == (70, 130, 32)
    assert_channels(image)


def test_nothing_beyond_the_margin_changes_a_cell():
    image = np.random.default_rng(0).integers(0, 256, (40, 40, 3), np.uint8)
    features, margin = Channels(), Channels().margin
    part = features.compute(image[10 - margin : 30 + margin, 10 - margin : 30 + margin])
    whole = features.compute(image)
    np.testing.assert_array_equal(part[margin:-margin, margin:-margin], whole[10:30, 10:30])


@pytest.mark.parametrize(
    ("kernel", "shapes"),
    [
        (lab, [(2, 2, 2)]),
        (lab, [(0, 2, 3)]),
        (lab, [(2, 3)]),
        (channels, [(2, 2, 3), (2, 2)]),
        (channels, [(2, 3, 3), (5, 4)]),
        (channels, [(0, 2, 3), (2, 4)]),
        (channels, [(2, 2, 0), (4, 4)]),
    ],
)
def test_malformed_images_are_refused(kernel, shapes):
    with pytest.raises(ValueError, match=r"grey|dimensions"):
        kernel(*(np.zeros(shape, np.uint8) for shape in shapes))
