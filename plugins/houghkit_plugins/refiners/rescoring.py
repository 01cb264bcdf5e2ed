"""Rescoring from the features in and around a box."""

from collections.abc import Sequence
from typing import ClassVar

import attrs
import numpy as np

from houghkit.components import Context, Fitted, Hypotheses, Scene, Truth
from houghkit.data.arrays import Bools, Floats, Ints
from houghkit.data.matching import NEITHER, best_matches, match_boxes
from houghkit_plugins.refiners.boxes import balanced, jittered
from houghkit_plugins.refiners.ensemble import Ensemble, Looks, NetworkRefiner
from houghkit_plugins.refiners.logistic import fit_logistic, sigmoid

#: A box's target rises from 0 to 1 between these overlaps, so that better boxes rank higher.
RAMP = 0.35, 0.75
#: A class that did not vote for a box may claim it from this logit.
RIVAL_LOGIT = -4.0


@attrs.frozen(eq=False)
class Judged:
    """Boxes of one image: hypotheses first, then boxes near its objects.

    Attributes:
        labels, scores: the hypotheses' own.
        targets: for each class that the image has boxes of, every box's; NaN where ignored.
    """

    looks: Looks
    labels: Ints
    scores: Floats
    targets: dict[int, Floats]


def quality(xyxy: Floats, truth: Truth, label: int) -> Floats:
    """How well each box fits an object of a class, in 0..1; NaN where it is on an ignored box."""
    own = truth.labels == label
    _, overlaps = best_matches(xyxy, truth.xyxy[own & ~truth.ignore])
    targets = ((overlaps - RAMP[0]) / (RAMP[1] - RAMP[0])).clip(0, 1)
    ignored: Bools = own & truth.ignore
    outcomes = match_boxes(
        xyxy, truth.xyxy[ignored], truth.ignore[ignored], truth.crowd[ignored], RAMP[0]
    )
    return np.where((outcomes == NEITHER) & (overlaps < 0.5), np.nan, targets)


@attrs.frozen(eq=False)
class FittedRescoring(Ensemble):
    """`mix` holds the weights of the networks' score and of the score so far."""

    mix: Floats
    odds: Floats

    def refine(self, hypotheses: Hypotheses, scene: Scene) -> Hypotheses:
        outputs = self.predict(scene, hypotheses.xyxy, hypotheses.labels)
        outputs += self.odds
        own = outputs[np.arange(len(outputs)), hypotheses.labels]
        # A box that another class explains better is also offered to that class.
        rivals = np.flatnonzero(outputs.max(axis=1) > np.maximum(own, RIVAL_LOGIT))
        found = hypotheses[np.append(np.arange(len(own)), rivals)] if len(rivals) else hypotheses
        labels = np.append(hypotheses.labels, outputs[rivals].argmax(axis=1))
        logits = np.append(own, outputs[rivals].max(axis=1))
        return attrs.evolve(
            found, labels=labels, scores=self.mix[0] * logits + self.mix[1] * found.scores
        )


@attrs.frozen
class Rescoring(NetworkRefiner):
    """Scores each box by the features in and around it, and adds the score so far."""

    name: ClassVar[str] = "rescoring"
    fitted: ClassVar[type[Fitted]] = FittedRescoring
    reads_votes: ClassVar[bool] = False
    spread: float = 0.25
    fixed: float = -1.0

    def observe(
        self, hypotheses: Hypotheses, scene: Scene, truth: Truth, context: Context
    ) -> Judged:
        rng = context.rng()
        near, classes = jittered(truth, self.jitters, self.per_image // 3, self.spread, rng)
        found = hypotheses[balanced(hypotheses.labels, self.per_image - len(near), rng)]
        xyxy, labels = np.vstack([found.xyxy, near]), np.append(found.labels, classes)
        targets = {label: quality(xyxy, truth, label) for label in set(truth.labels.tolist())}
        return Judged(self.record(scene, xyxy, labels), found.labels, found.scores, targets)

    def fit(
        self, observations: Sequence[Judged], n_classes: int, context: Context
    ) -> FittedRescoring:
        starts = np.cumsum([0] + [len(image.looks.scales) for image in observations])
        targets = np.zeros((starts[-1], n_classes), np.float32)
        for image, start in zip(observations, starts, strict=False):
            for label, column in image.targets.items():
                targets[start : start + len(column), label] = column
        # Starting each class at its own odds spares the first steps from learning them.
        share = (np.nansum(targets, axis=0) + 1) / (len(targets) + 2)
        odds = np.log(share / (1 - share))

        def cross_entropy(outputs: Floats, samples: Ints) -> Floats:
            slope: Floats = sigmoid(outputs + odds) - targets[samples]
            slope[np.isnan(slope)] = 0
            return slope

        looks = [image.looks for image in observations]
        fields, predict = self.train(looks, n_classes, cross_entropy, context)
        rows = np.concatenate(
            [s + np.arange(len(i.labels)) for i, s in zip(observations, starts, strict=False)]
        )
        labels = np.concatenate([image.labels for image in observations])
        earlier = np.concatenate([image.scores for image in observations])
        inputs = np.column_stack(
            [predict(rows)[np.arange(len(rows)), labels], earlier, np.eye(n_classes)[labels]]
        )
        known = ~np.isnan(targets[rows, labels])
        prior, free = np.append([1.0, 0.0], odds), np.zeros(n_classes)
        mix = fit_logistic(
            inputs[known],
            targets[rows, labels][known],
            prior,
            np.append([1, 1], free + 1e-3),
            np.append([0, 0], free - np.inf),
        )
        if self.fixed >= 0:
            mix = np.array([1, self.fixed])
        import os

        if os.environ.get("V"):
            print("mix", mix[:2], len(targets))
        return FittedRescoring(**fields, mix=mix[:2], odds=odds)
