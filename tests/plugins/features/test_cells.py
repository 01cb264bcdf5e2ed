import numpy as np
import pytest
from scipy import ndimage

from houghkit_plugins.features._cells import histograms
from houghkit_plugins.features._lab import lab
from houghkit_plugins.features.cells import Cells


def noise(*shape, levels=256):
    return np.random.default_rng(shape).integers(levels, size=shape, dtype=np.uint8)


def cell_means(values, side):
    return values.reshape(len(values) // side, side, -1, side, values.shape[2]).mean(axis=(1, 3))


def gradient_sums(image, side):
    dx, dy = (ndimage.correlate1d(image * 1.0, [-1, 0, 1], axis, mode="nearest") for axis in (1, 0))
    strongest = (abs(dx) + abs(dy)).argmax(axis=2, keepdims=True)
    dx, dy = (np.take_along_axis(d, strongest, 2) for d in (dx, dy))
    place = np.arctan2(dy, dx) / np.pi * 8
    shares = np.maximum(1 - abs((place - np.arange(16) + 8) % 16 - 8), 0)
    bins = cell_means(np.hypot(dx, dy) * shares, side)
    quarters = ndimage.correlate1d(bins, [0.5, 1, 1, 1, 0.5], 2, mode="wrap")[..., 2::4]
    return np.dstack([bins[..., :8] + bins[..., 8:], quarters, bins.sum(axis=2)])


@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (6, 1), (7, 19)], ids=str)
@pytest.mark.parametrize("bands", [1, 3, 5])
@pytest.mark.parametrize("side", [1, 2, 4])
def test_it_follows_its_definition(side, bands, shape):
    for levels in (8, 256):
        image = noise(shape[0] * side, shape[1] * side, bands, levels=levels)
        sums, expected = histograms(image, side)[1][..., :13], gradient_sums(image, side)
        # Magnitudes are counted in 16ths, and directions to a 20th of a degree.
        assert (abs(sums - expected) <= 1 / 8 + 0.003 * expected[..., 12:]).all()

        binomial = np.outer([1, 2, 1], [1, 2, 1])[..., None] / 16
        contrast = ndimage.correlate(sums[..., 12:], binomial, mode="nearest")
        shares = 255 * np.sqrt(sums[..., :12] / (2 * (contrast + 3)))
        gradients = np.dstack([shares, 24 * np.sqrt(sums[..., 12])]).clip(0, 255)
        colours = (cell_means(image, side) + 0.5).astype(np.uint8)
        features = Cells(side, floor=3).compute(image)
        assert features.dtype == np.uint8
        np.testing.assert_array_equal(features[..., :-13], colours if bands == 5 else lab(colours))
        np.testing.assert_allclose(features[..., -13:], gradients, atol=0.501)


@pytest.mark.parametrize("side", [1, 2, 4])
def test_a_cell_depends_on_nothing_past_the_margin(side):
    cells, image = Cells(side), noise(9 * side, 9 * side, 3)

    def middle(margin):
        changed, near = 255 - image // 8, slice(4 * side - margin, 5 * side + margin)
        changed[near, near] = image[near, near]
        return cells.compute(changed)[4, 4].tolist()

    assert middle(cells.margin) == cells.compute(image)[4, 4].tolist() != middle(cells.margin - 1)


@pytest.mark.parametrize("shape", [(0, 4, 3), (4, 6, 3), (4, 4, 0)])
def test_part_of_a_cell_is_refused(shape):
    with pytest.raises(ValueError, match="whole number of cells"):
        Cells().compute(np.zeros(shape, np.uint8))
