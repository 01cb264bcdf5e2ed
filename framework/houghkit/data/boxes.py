"""Labelled boxes, and their geometry."""

import attrs
import numpy as np
from numpy.typing import ArrayLike

from houghkit.data.arrays import Array, Bools, Floats, Names
from houghkit.errors import DataError


def as_xyxy(values: ArrayLike) -> Floats:
    return np.asarray(values, dtype=np.float64).reshape(-1, 4)


def as_names(values: ArrayLike) -> Names:
    return np.asarray(values, dtype=np.str_)


def _as_flags(values: ArrayLike) -> Bools:
    return np.asarray(values, dtype=np.bool_)


@attrs.frozen(eq=False)
class Boxes:
    """The objects of one image, as columns.

    Attributes:
        xyxy: (n, 4) corners in the upright image's pixels; width is x2 − x1.
        labels: (n,) class names.
        ignore: (n,) objects that are neither learned nor scored: difficult ones and crowds.
        crowd: (n,) ignored boxes that hold many objects.
        views: (n,) view labels such as "Left"; empty where there is none.
    """

    xyxy: Floats = attrs.field(converter=as_xyxy)
    labels: Names = attrs.field(converter=as_names)
    ignore: Bools = attrs.field(converter=_as_flags)
    crowd: Bools = attrs.field(converter=_as_flags)
    views: Names = attrs.field(converter=as_names)

    @ignore.default
    @crowd.default
    def _no_flags(self) -> Bools:
        return np.zeros(len(self.xyxy), dtype=np.bool_)

    @views.default
    def _no_views(self) -> Names:
        return np.full(len(self.xyxy), "")

    def __attrs_post_init__(self) -> None:
        for name in ("labels", "ignore", "crowd", "views"):
            if (shape := getattr(self, name).shape) != (len(self),):
                raise DataError(f"there are {len(self)} boxes, but `{name}` has shape {shape}")

    def __len__(self) -> int:
        return len(self.xyxy)

    def __getitem__(self, rows: Array | slice) -> "Boxes":
        return Boxes(*(column[rows] for column in attrs.astuple(self, recurse=False)))


def box_areas(xyxy: Floats) -> Floats:
    """The areas of (n, 4) boxes."""
    return (xyxy[:, 2] - xyxy[:, 0]) * (xyxy[:, 3] - xyxy[:, 1])


def box_intersections(first: Floats, second: Floats) -> Floats:
    """The (n, m) areas that (n, 4) boxes share with (m, 4) boxes."""
    a, b = first.T[:, :, None], second.T[:, None, :]
    width = np.minimum(a[2], b[2]) - np.maximum(a[0], b[0])
    height = np.minimum(a[3], b[3]) - np.maximum(a[1], b[1])
    shared: Floats = np.maximum(width, 0) * np.maximum(height, 0)
    return shared


def box_iou(first: Floats, second: Floats) -> Floats:
    """The (n, m) intersections over union; 0 where both boxes are empty."""
    shared = box_intersections(first, second)
    union = box_areas(first)[:, None] + box_areas(second) - shared
    return shared / np.maximum(union, 1e-12)
