"""Bright squares on dark noise, with hypotheses whose faults a refiner can learn."""

import attrs
import numpy as np

from houghkit.components import Context, Hypotheses, Truth
from houghkit.core.backprojection import SHARE
from houghkit.core.pooling import pool
from houghkit.data import Ragged
from houghkit.data.detections import SUPPORT
from houghkit_plugins.refiners.boxes import moved


@attrs.frozen(eq=False)
class PixelScene:
    image: np.ndarray
    fold: int | None
    scale: float = 1.0
    context = Context(jobs=2)

    def pool(self, xyxy, labels, cells, margin):
        sides = xyxy[:, 2:] - xyxy[:, :2]
        return pool(self.image, xyxy + margin * np.hstack([-sides, sides]), cells)


def hypotheses(xyxy, scores, labels, entries=None):
    """Each has all its votes from one entry."""
    n = len(xyxy)
    votes, none = np.zeros(n, SHARE), np.zeros(n + 1, np.int64)
    votes["index"], votes["weight"] = 0 if entries is None else entries, 1
    traces = Ragged(none, np.empty(0, SUPPORT)), Ragged(none, votes[:0])
    by_entry = Ragged(np.arange(n + 1), votes)
    return Hypotheses(xyxy, scores, labels, np.zeros(n, np.int32), np.ones(n), *traces, by_entry)


def case(seed, fold=None, spread=0.04):
    """Hypotheses, scene and truth. The first three, from entry 0, are on the three objects."""
    rng = np.random.default_rng(seed)
    corners = np.column_stack([10 + 40 * rng.permutation(6), rng.integers(10, 30, 6)])
    boxes, image = (
        np.hstack([corners, corners + 20]),
        rng.integers(40, size=(60, 240, 1), dtype="u1"),
    )
    for x1, y1, x2, y2 in boxes[:3]:
        image[y1:y2, x1:x2] += 200
    labels, no = np.zeros(6, np.int32), np.zeros(3, bool)
    near = moved(boxes, rng.normal(0, spread, (6, 4)))
    found = hypotheses(near, rng.normal(size=6), labels, [0, 0, 0, 1, 1, 1])
    return found, PixelScene(image, fold), Truth(boxes[:3] * 1.0, labels[:3], no, no)
