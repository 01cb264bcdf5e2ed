"""The one place where boxes are clipped, or skipped and named."""

from collections.abc import Sequence
from pathlib import Path

import attrs
import numpy as np

from houghkit.data.boxes import Boxes
from houghkit.data.problems import Problem

#: Rounding, and corners counted from 0 or 1, put a box this many pixels out: not worth a word.
_SLACK = 1.0


def clean_boxes(
    boxes: Boxes, size: tuple[int, int], file: Path, places: Sequence[str] = (), clip: bool = True
) -> tuple[Boxes, list[Problem]]:
    """The usable boxes of an image of (width, height), and a warning for each that was changed.

    `places` says where each box stands in `file`; by default they are numbered from 1.
    """
    xyxy = boxes.xyxy
    inside = np.minimum(np.maximum(xyxy, 0), size * 2)
    keep = np.asarray((inside[:, 2:] > inside[:, :2]).all(axis=1) & np.isfinite(xyxy).all(axis=1))
    if keep.all() and (not clip or (inside == xyxy).all()):
        return boxes, []
    problems = []
    for row in np.flatnonzero(~keep | (clip & (abs(inside - xyxy) > _SLACK).any(axis=1))).tolist():
        x1, y1, x2, y2 = xyxy[row]
        if not np.isfinite(xyxy[row]).all():
            fault = "is not finite"
        elif x2 <= x1 or y2 <= y1:
            fault = "is inverted" if x2 < x1 or y2 < y1 else "is empty"
        else:
            fault = f"lies {'partly ' * int(keep[row])}outside the {size[0]} × {size[1]} image"
        message = (
            f"the '{boxes.labels[row]}' box ({x1:g}, {y1:g}, {x2:g}, {y2:g}) {fault}; "
            f"it was {'clipped' if keep[row] else 'skipped'}"
        )
        place = places[row] if places else f"object {row + 1}"
        problems.append(Problem(file, place, message, "warning"))
    return attrs.evolve(boxes, xyxy=inside if clip else xyxy)[keep], problems
