"""Object sizes and pyramid levels, from the training boxes."""

import math
from collections.abc import Sequence

import attrs
import numpy as np

from houghkit.data.arrays import Floats
from houghkit.pipeline.config import Config, ObjectsConfig
from houghkit.pipeline.model import Extent

#: Crops say nothing of sizes in the world: search objects this many times as large.
CROP_RANGE = 0.5, 3.0
#: This share of boxes, at either end of a class's sizes, sets no level.
OUTLIERS = 0.02
#: A class's small objects are this share of them.
SMALL_SHARE = 0.2
#: A box of fewer pixels than this across is taken for a slip of the hand.
SMALLEST_OBJECT = 4.0


def measure(xyxy: Floats, objects: ObjectsConfig) -> Floats:
    """Each box's size in image pixels, such that size / measure is the scale it is found at."""
    sides = np.maximum(xyxy[:, 2:] - xyxy[:, :2], 1e-3)
    sizes: Floats
    if objects.measure == "root-area":
        sizes = np.sqrt(sides.prod(axis=1))
    else:
        sizes = sides.max(axis=1) if objects.measure == "longer-side" else sides[:, 1]
    if objects.min_shorter_side:
        sizes = np.minimum(sizes, sides.min(axis=1) * objects.size / objects.min_shorter_side)
    return sizes


def plan_pyramid(
    boxes: Sequence[Floats], copies: float, from_crops: bool, config: Config
) -> tuple[tuple[float, ...], list[Extent]]:
    """The levels' scales, and each class's size and levels.

    `boxes` holds each class's, from so many `copies` of each image on average.
    """
    objects, pyramid = config.objects, config.pyramid
    anchor = pyramid.top or objects.max_scale

    def level(scale: float) -> int:
        return round(math.log2(anchor / scale) * pyramid.levels_per_octave)

    extents = []
    for xyxy in boxes:
        shares = OUTLIERS, SMALL_SHARE, 1 - OUTLIERS
        smallest, small, largest = np.quantile(measure(xyxy, objects), shares)
        size = min(objects.size, max(objects.min_size, small * objects.max_scale))
        # Few boxes understate the range. Large objects are searched on small levels, cheaply.
        slack = 1 + 3 / math.sqrt(len(xyxy) / copies)
        below, above = CROP_RANGE if from_crops else (1 / slack, 1.1 * slack)
        top = size / max(smallest * below, SMALLEST_OBJECT)
        if not from_crops:  # the largest level costs most, so a few small objects do not raise it
            top = min(top, max(objects.max_scale, 1.1 * size / small))
        first = 0 if pyramid.top else level(min(top, pyramid.max_top))
        last = first + pyramid.levels - 1 if pyramid.levels else level(size / (largest * above))
        extents.append(Extent(float(size), first, max(first, last)))
    highest, lowest = (
        min(extent.first for extent in extents),
        max(extent.last for extent in extents),
    )
    scales = tuple(
        anchor * 2 ** (-i / pyramid.levels_per_octave) for i in range(highest, lowest + 1)
    )
    return scales, [Extent(e.size, e.first - highest, e.last - highest) for e in extents]


def fitted_to_crops(config: Config, xyxy: Floats) -> Config:
    """Larger objects and smaller patches, if need be, so that two patches fit across a crop."""
    objects, patches = config.objects, config.patches
    shorter = (xyxy[:, 2:] - xyxy[:, :2]).min(axis=1) * objects.size / measure(xyxy, objects)
    factor = math.sqrt(max(1, 2 * patches.size / np.median(shorter)))
    return attrs.evolve(
        config,
        objects=attrs.evolve(objects, size=min(objects.size * factor, 1024)),
        patches=attrs.evolve(patches, size=max(int(patches.size / factor), 1)),
    )


def nearest_levels(wanted: Floats, scales: Sequence[float]) -> np.ndarray:
    """The level whose scale is nearest to each wanted scale."""
    nearest: np.ndarray = np.abs(np.log(wanted[:, None] / np.asarray(scales))).argmin(axis=1)
    return nearest
