import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from houghkit.core.pooling import pool
from houghkit.core.resample import halve, resample
from houghkit.core.suppression import survivors
from houghkit.data import box_iou
from tests.framework.core.equations import generators

sides = st.integers(1, 40)
shapes = st.tuples(sides, sides, st.sampled_from([1, 2, 3, 4, 5, 33]))
corners = st.floats(-30, 60)


@given(generators, shapes)
def test_halve_takes_the_mean_of_each_square(rng, shape):
    image = rng.integers(0, 256, shape, np.uint8)
    even = np.pad(image, [(0, shape[0] % 2), (0, shape[1] % 2), (0, 0)], mode="edge")
    means = even.reshape(len(even) // 2, 2, -1, 2, shape[2]).mean(axis=(1, 3))
    np.testing.assert_array_equal(halve(image), np.floor(means + 0.5))


def separably(down, across, image):
    """Two filters over the positions −200..199 of an image whose border is repeated."""
    places = np.arange(-200, 200)
    down, across = (
        weights @ np.eye(side)[places.clip(0, side - 1)] / weights.sum(axis=1, keepdims=True)
        for weights, side in zip((down(places), across(places)), image.shape[:2], strict=True)
    )
    return np.einsum("ay,bx,yxc->abc", down, across, image, optimize=True)


@given(generators, shapes, st.floats(0.5, 4), corners, corners, sides, st.integers(1, 30))
def test_resample_is_a_triangle_filter(rng, shape, scale, left, top, width, height):
    def triangle(start, count):
        centres = (start + np.arange(count)[:, None] + 0.5) / scale - 0.5
        return lambda places: np.maximum(1 - np.abs(places - centres) * min(scale, 1), 0)

    image = rng.integers(0, 256, shape, np.uint8)
    expected = separably(triangle(top, height), triangle(left / 2, width), image)
    np.testing.assert_allclose(
        resample(image, scale, left / 2, top, width, height), expected, atol=2
    )


@given(generators, shapes)
def test_resample_at_scale_one_copies(rng, shape):
    image = rng.integers(0, 256, shape, np.uint8)
    expected = np.pad(image, [(2, 1), (3, 4), (0, 0)], mode="edge")
    np.testing.assert_array_equal(resample(image, 1, -3, -2, shape[1] + 7, shape[0] + 3), expected)


def test_enlarging_agrees_with_scipy():
    image = np.random.default_rng(0).integers(0, 256, (9, 12, 3), np.uint8)
    expected = ndimage.zoom(image / 1, (3, 3, 1), order=1, mode="nearest", grid_mode=True)
    np.testing.assert_allclose(resample(image, 3, 0, 0, 36, 27), expected, atol=2)


@given(generators, shapes, st.integers(1, 5), st.sampled_from([np.uint8, np.float32]))
def test_pool_takes_the_mean_under_each_cell(rng, shape, cells, dtype):
    def coverage(start, end):
        pitch = (end - start) / cells
        centres, half = start + (np.arange(cells)[:, None] + 0.5) * pitch, max(pitch, 1) / 2
        return lambda at: (
            (at + 1).clip(centres - half, centres + half) - at.clip(centres - half, centres + half)
        )

    features = rng.uniform(0, 256, shape).astype(dtype)
    low = rng.uniform(-15, 45, (3, 2))
    xyxy = np.hstack([low, low + rng.random((3, 2)) * [[0], [4], [50]]])
    expected = [separably(coverage(*box[1::2]), coverage(*box[::2]), features) for box in xyxy]
    np.testing.assert_allclose(pool(features, xyxy, cells), expected, atol=1e-2)
    assert pool(features, xyxy[:0], cells).shape == (0, cells, cells, shape[2])


@given(generators, st.integers(0, 60), st.sampled_from([0, 0.1, 0.5, 1]))
def test_survivors_overlap_no_better_survivor_of_their_class(rng, n, limit):
    low, labels = rng.integers(0, 12, (n, 2)), rng.integers(0, 2, n, np.int32)
    xyxy = np.hstack([low, low + rng.integers(1, 12, (n, 2))]).astype(float)
    clashes = (box_iou(xyxy, xyxy) > limit) & (labels == labels[:, None])
    alive = np.zeros(n, bool)
    for i in range(n):
        alive[i] = not (clashes[i] & alive).any()
    np.testing.assert_array_equal(survivors(xyxy, labels, limit), alive)
