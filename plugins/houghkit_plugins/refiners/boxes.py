"""Boxes relative to other boxes."""

import numpy as np

from houghkit.components import Truth
from houghkit.data.arrays import Floats, Ints
from houghkit.data.matching import NEITHER, best_matches, match_boxes

#: A box's quality rises from 0 to 1 between these overlaps, so that better boxes rank higher.
RAMP = 0.35, 0.75


def moved(xyxy: Floats, moves: Floats) -> Floats:
    """Boxes shifted by shares of their sides, and scaled by the exponentials of two numbers."""
    sides = xyxy[:, 2:] - xyxy[:, :2]
    centres = xyxy[:, :2] + sides * (0.5 + moves[:, :2])
    radii = sides * np.exp(moves[:, 2:]) / 2
    return np.hstack([centres - radii, centres + radii])


def moves_between(xyxy: Floats, targets: Floats) -> Floats:
    """The moves that take each box to its target."""
    sides, wanted = xyxy[:, 2:] - xyxy[:, :2], targets[:, 2:] - targets[:, :2]
    shifts = (targets[:, :2] + wanted / 2 - xyxy[:, :2]) / sides - 0.5
    return np.hstack([shifts, np.log(wanted / sides)])


def jittered(
    truth: Truth, copies: int, limit: int, spread: float, rng: np.random.Generator
) -> tuple[Floats, Ints]:
    """At most `limit` boxes near the objects, from very near to `spread` off, and their classes."""
    objects = np.repeat(np.flatnonzero(~truth.ignore), copies)
    objects = objects[balanced(truth.labels[objects], limit, rng)]
    moves = rng.standard_normal((len(objects), 4)) * rng.uniform(0.2, 1, (len(objects), 1)) * spread
    moves[:, 2:] += rng.standard_normal((len(objects), 1)) * spread / 2
    return moved(truth.xyxy[objects], moves), truth.labels[objects]


def balanced(labels: Ints, limit: int, rng: np.random.Generator) -> Ints:
    """The places of at most `limit` labels, taken from each class in turn, at random."""
    order = np.lexsort((rng.random(len(labels)), labels))
    turns = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return np.sort(order[np.argsort(turns + rng.random(len(labels)))[:limit]])


def closest(xyxy: Floats, labels: Ints, truth: Truth) -> tuple[Ints, Floats]:
    """Each box's closest box of its class in the truth, and their overlap, which may be 0."""
    places, overlaps = np.zeros(len(xyxy), np.intp), np.zeros(len(xyxy))
    for label in np.unique(truth.labels):
        own, candidates = labels == label, np.flatnonzero(truth.labels == label)
        nearest, overlaps[own] = best_matches(xyxy[own], truth.xyxy[candidates])
        places[own] = candidates[nearest]
    return places, overlaps


def quality(xyxy: Floats, truth: Truth, label: int) -> Floats:
    """How well each box fits an object of a class, in 0..1; NaN where it is on an ignored box."""
    own = truth.labels == label
    _, overlaps = best_matches(xyxy, truth.xyxy[own & ~truth.ignore])
    qualities = ((overlaps - RAMP[0]) / (RAMP[1] - RAMP[0])).clip(0, 1)
    if (ignored := own & truth.ignore).any():
        boxes, crowd = truth.xyxy[ignored], truth.crowd[ignored]
        outcomes = match_boxes(xyxy, boxes, truth.ignore[ignored], crowd, RAMP[0])
        qualities[(outcomes == NEITHER) & (overlaps < 0.5)] = np.nan
    return qualities
