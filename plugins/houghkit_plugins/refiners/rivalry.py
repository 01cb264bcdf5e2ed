"""Learned suppression: what the other hypotheses, and a box's own shape, say about it."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

import attrs
import numpy as np

from houghkit.components import (
    Context,
    Fitted,
    FittedRefiner,
    Hypotheses,
    Refiner,
    Scene,
    Truth,
    bounded,
)
from houghkit.core.suppression import survivors
from houghkit.data import box_areas, box_intersections
from houghkit.data.arrays import Floats, Ints
from houghkit.data.matching import HIT, NEITHER, match_boxes
from houghkit_plugins.refiners.logistic import fit_logistic, sigmoid

#: The weights that few examples fall back on: of the score's logit; of overlapping, lying in,
#: holding, and overlapping as another class, a better box; and of an odd size and shape.
PRIOR = np.array([1.0, -4.0, -3.0, -1.0, -1.0, -0.5, -0.25])
#: Log sizes and aspect ratios are taken to vary by at least this much.
LEAST_SPREAD = 0.15
_STRIP = 256


def _neighbours(xyxy: Floats) -> Iterator[tuple[Ints, Ints, Floats, Floats, Floats]]:
    """Strips of boxes, the boxes near them, and each pair's overlap and share of either box."""
    by_left_edge, areas = np.argsort(xyxy[:, 0]), np.maximum(box_areas(xyxy), 1e-12)
    for start in range(0, len(xyxy), _STRIP):
        rows = by_left_edge[start : start + _STRIP]
        near = np.flatnonzero(
            (xyxy[:, 2] >= xyxy[rows[0], 0]) & (xyxy[:, 0] <= xyxy[rows, 2].max())
        )
        shared, own = box_intersections(xyxy[rows], xyxy[near]), areas[rows, None]
        yield rows, near, shared / (own + areas[near] - shared), shared / own, shared / areas[near]


def _merged(hypotheses: Hypotheses, overlap: float) -> Hypotheses:
    """The best of each cluster of near duplicates, best first, at the cluster's weighted mean."""
    found = hypotheses[np.argsort(-hypotheses.scores, kind="stable")]
    xyxy = np.empty_like(found.xyxy)
    for rows, near, overlaps, _, _ in _neighbours(found.xyxy):
        alike = (overlaps > overlap) & (found.labels[rows, None] == found.labels[near])
        lead = np.minimum(found.scores[near] - found.scores[rows, None], 0)
        weights = (alike | (rows[:, None] == near)) * np.exp(lead / 2)
        xyxy[rows] = weights @ found.xyxy[near] / weights.sum(axis=1, keepdims=True)
    return attrs.evolve(found, xyxy=xyxy)[survivors(found.xyxy, found.labels, overlap)]


def _shapes(xyxy: Floats) -> Floats:
    """Each box's log size and log aspect ratio."""
    width, height = np.log(np.maximum(xyxy[:, 2:] - xyxy[:, :2], 1e-3)).T
    return np.column_stack([(width + height) / 2, width - height])


def _evidence(xyxy: Floats, labels: Ints, logits: Floats, usual: Floats) -> Floats:
    """The columns that `PRIOR` describes, for boxes that come best first."""
    evidence, chances = np.empty((len(xyxy), len(PRIOR))), sigmoid(logits)
    evidence[:, 0] = logits
    for rows, near, overlaps, inside, holding in _neighbours(xyxy):
        better, alike = (near < rows[:, None]) * chances[near], labels[rows, None] == labels[near]
        rivals = better * alike
        pairs = (
            rivals * (2 * overlaps) ** 2,
            rivals * inside**3,
            rivals * holding**3,
            (better - rivals) * overlaps**2,
        )
        evidence[rows, 1:5] = np.column_stack([pair.max(axis=1) for pair in pairs])
    means, spreads = usual[:, labels]
    evidence[:, 5:] = 2 * np.log1p(((_shapes(xyxy) - means) / spreads) ** 2 / 4)
    return evidence


@attrs.frozen(eq=False)
class FittedRivalry(FittedRefiner):
    """What `Rivalry` learns.

    Attributes:
        line: the slope, then each class's bias, that make a score a logit.
        usual: (2, classes, 2) the mean and spread of each class's log size and aspect ratio.
        weights: as `PRIOR`.
    """

    merge: float
    line: Floats
    usual: Floats
    weights: Floats

    def refine(self, hypotheses: Hypotheses, scene: Scene) -> Hypotheses:
        found = _merged(hypotheses, self.merge)
        logits = self.line[0] * found.scores + self.line[1:][found.labels]
        evidence = _evidence(found.xyxy * scene.scale, found.labels, logits, self.usual)
        return attrs.evolve(found, scores=evidence @ self.weights)


@attrs.frozen
class Rivalry(Refiner):
    """Merges duplicates, and learns what a better neighbour or an odd shape costs a box.

    Attributes:
        merge: boxes of a class that overlap by more than this become one.
        stiffness: how many examples' worth of evidence it takes to leave the usual weights.
    """

    name: ClassVar[str] = "rivalry"
    fitted: ClassVar[type[Fitted]] = FittedRivalry
    reads_votes: ClassVar[bool] = False

    merge: float = bounded(0.6, 0, 1)
    stiffness: float = bounded(3.0, 1e-6)

    def observe(
        self, hypotheses: Hypotheses, scene: Scene, truth: Truth, context: Context
    ) -> tuple[Floats, Ints, Floats, Ints, Truth]:
        found = _merged(hypotheses, self.merge)
        outcomes = np.empty(len(found), np.int8)
        for label in np.unique(found.labels):
            own, boxes = found.labels == label, truth.labels == label
            outcomes[own] = match_boxes(
                found.xyxy[own], truth.xyxy[boxes], truth.ignore[boxes], truth.crowd[boxes]
            )
        return found.xyxy, found.labels, found.scores, outcomes, truth

    def fit(
        self,
        observations: Sequence[tuple[Floats, Ints, Floats, Ints, Truth]],
        n_classes: int,
        context: Context,
    ) -> FittedRivalry:
        boxes, labels, scores, outcomes, truths = zip(*observations, strict=True)
        judged, classes = np.concatenate(outcomes), np.concatenate(labels)
        hits = np.where(judged == NEITHER, np.nan, judged == HIT)

        def fit(columns: Floats, prior: Floats) -> tuple[Floats, Floats]:
            """A better score always helps, and nothing else does."""
            signs, lowest = np.sign(prior), 0.1 * (prior > 0)
            weights, biases = fit_logistic(
                columns * signs, classes, n_classes, hits, np.abs(prior), self.stiffness, lowest
            )
            return weights * signs, biases

        line = np.append(*fit(np.concatenate(scores)[:, None], PRIOR[:1]))
        usual = _usual_shapes(truths, n_classes)
        evidence = [
            _evidence(xyxy, own, line[0] * raw + line[1:][own], usual)
            for xyxy, own, raw in zip(boxes, labels, scores, strict=True)
        ]
        weights, _ = fit(np.vstack(evidence), PRIOR)
        return FittedRivalry(self.merge, line, usual, weights)


def _usual_shapes(truths: Sequence[Truth], n_classes: int) -> Floats:
    shapes = _shapes(np.vstack([truth.xyxy[~truth.ignore] for truth in truths]))
    labels = np.concatenate([truth.labels[~truth.ignore] for truth in truths])
    usual = np.zeros((2, n_classes, 2))
    usual[1] = 1e6
    for label in np.unique(labels):
        own = shapes[labels == label]
        usual[:, label] = own.mean(axis=0), np.hypot(own.std(axis=0), LEAST_SPREAD)
    return usual
