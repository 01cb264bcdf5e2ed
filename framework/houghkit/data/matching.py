"""Matching detections to objects, and the precision and recall that follow."""

from collections.abc import Callable

import numpy as np

from houghkit.data.arrays import Bools, Floats, Ints
from houghkit.data.boxes import box_areas, box_intersections, box_iou

HIT, FALSE_ALARM, NEITHER = 1, 0, -1

#: (n, 4) and (m, 4) boxes -> (n, m) values, higher for a closer pair. Disjoint boxes never match.
Likeness = Callable[[Floats, Floats], Floats]

_STRIP = 256


def best_matches(xyxy: Floats, truth: Floats, likeness: Likeness = box_iou) -> tuple[Ints, Floats]:
    """The index of each box's closest truth, and their likeness; 0 and 0 where none is near."""
    indices, values = np.zeros(len(xyxy), dtype=np.intp), np.zeros(len(xyxy))
    # A strip of neighbours meets few objects, so a full image needs no (n, m) table.
    by_left_edge = np.argsort(xyxy[:, 0])
    for start in range(0, len(xyxy), _STRIP):
        rows = by_left_edge[start : start + _STRIP]
        strip = xyxy[rows]
        near = np.flatnonzero((truth[:, 2] >= strip[0, 0]) & (truth[:, 0] <= strip[:, 2].max()))
        if len(near):
            table = likeness(strip, truth[near])
            indices[rows], values[rows] = near[table.argmax(axis=1)], table.max(axis=1)
    return indices, values


def _share_inside(xyxy: Floats, regions: Floats) -> Floats:
    return box_intersections(xyxy, regions) / np.maximum(box_areas(xyxy), 1e-12)[:, None]


def match_boxes(
    xyxy: Floats,
    truth_xyxy: Floats,
    ignore: Bools,
    crowd: Bools,
    overlap: float = 0.5,
    likeness: Likeness = box_iou,
) -> Ints:
    """HIT, FALSE_ALARM or NEITHER for the detections of one class in one image, best first.

    A detection claims its closest object if their likeness is at least `overlap`, which is
    above 0. The first claim is a hit and later ones are false alarms. A claim on an ignored
    object is neither, and so is a false alarm that lies mostly inside a crowd.
    """
    outcomes = np.full(len(xyxy), FALSE_ALARM, dtype=np.int8)
    closest, closeness = best_matches(xyxy, truth_xyxy[~crowd], likeness)
    claims = np.flatnonzero(closeness >= overlap)
    _, first = np.unique(closest[claims], return_index=True)
    outcomes[claims[first]] = HIT
    outcomes[claims[ignore[~crowd][closest[claims]]]] = NEITHER
    if crowd.any():
        _, inside = best_matches(xyxy, truth_xyxy[crowd], _share_inside)
        outcomes[(outcomes == FALSE_ALARM) & (inside > 0.5)] = NEITHER
    return outcomes


def precision_recall(
    scores: Floats, outcomes: Ints, n_objects: int
) -> tuple[Floats, Floats, Floats]:
    """Each distinct score from the highest down, and the precision and recall at it.

    No threshold can part tied detections, so they enter together, whatever their order.
    """
    counted = outcomes != NEITHER
    negated, rank = np.unique(-scores[counted], return_inverse=True)
    hits = np.cumsum(np.bincount(rank, outcomes[counted] == HIT))
    return -negated, hits / np.cumsum(np.bincount(rank)), hits / max(n_objects, 1)


def average_precision(precision: Floats, recall: Floats) -> float:
    """The area under the curve, with each precision raised to the best at any higher recall."""
    envelope = np.maximum.accumulate(precision[::-1])[::-1]
    return min(float(np.sum(envelope * np.diff(recall, prepend=0))), 1.0)
