"""The contract of features."""

import math

import numpy as np

from houghkit.components import Features
from houghkit.data.arrays import Bytes
from houghkit.errors import ConfigError, DataError
from houghkit.pipeline.boundary import compute_features
from houghkit.testing.conformance.subject import Subject, require, same


def shapes_and_ranges(subject: Subject[Features]) -> None:
    """Return a finite (h / stride, w / stride, channels) map of uint8, float16 or float32 for one
    band and for three. For more bands, do the same or raise DataError."""
    features = subject.component
    stride, margin = features.stride, features.margin
    require(isinstance(stride, int) and stride > 0, f"its stride is {stride!r}")
    require(margin is None or margin >= 0, f"its margin is {margin!r}")
    for bands in (1, 3, 5):
        try:
            small, large = (compute_features(features, _noise(features, n, bands)) for n in (4, 7))
        except (ConfigError, DataError):
            if bands <= 3:
                raise
        else:
            alike = (small.dtype, small.shape[2]) == (large.dtype, large.shape[2])
            require(alike, "its channels or their type depend on the image's size")


def determinism(subject: Subject[Features]) -> None:
    """Compute the map from the image and the fields alone, into a new array."""
    features = subject.component
    image, untouched = _noise(features, 5), _noise(features, 5)
    first = compute_features(features, image)
    kept = first.copy()
    require(same(image, untouched), "it changes the image")
    compute_features(features, 255 - image)
    require(same(first, kept), "a later call overwrites an earlier map")
    require(same(first, compute_features(features, image)), "the same image gives different maps")


def empty_input(subject: Subject[Features]) -> None:
    """A blank image of one cell and its margin must give finite values: guard each division."""
    features = subject.component
    side = features.stride * (1 + 2 * _margin_cells(features))
    for grey in (0, 255):
        compute_features(features, np.full((side, side, 3), grey, np.uint8))


def margin(subject: Subject[Features]) -> None:
    """Raise `margin` to the furthest pixel that bears on a cell, or make it None if the whole
    image does. Training and tiling compute features on parts of an image."""
    features = subject.component
    if features.margin is None:
        return
    cells, cut = _margin_cells(features), 3
    image = _noise(features, 4 + 2 * cut)
    border = np.s_[cut * features.stride : -cut * features.stride]
    image[border, border] //= 2  # so that the part has another mean and range
    inner = np.s_[cells : -cells or None]
    whole = compute_features(features, image)[cut:-cut, cut:-cut][inner, inner]
    part = compute_features(features, image[border, border].copy())[inner, inner]
    slack = 1 if whole.dtype == np.uint8 else 1e-3 * np.abs(whole).max()
    close = np.abs(whole.astype(float) - part).max() <= slack
    require(close, f"pixels more than {features.margin} away change a cell")


def _margin_cells(features: Features) -> int:
    return math.ceil((features.margin or 0) / features.stride)


def _noise(features: Features, cells: int, bands: int = 3) -> Bytes:
    """An image of that many rows of cells besides the margins, and two more columns."""
    rows = cells + 2 * _margin_cells(features)
    shape = rows * features.stride, (rows + 2) * features.stride, bands
    return np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)


RULES = (shapes_and_ranges, determinism, empty_input, margin)
