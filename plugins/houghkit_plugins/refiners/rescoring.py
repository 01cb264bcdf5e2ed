"""Rescoring from the features in and around a box."""

from collections.abc import Sequence
from typing import ClassVar

import attrs
import numpy as np

from houghkit.components import Context, Fitted, Hypotheses, Scene, Truth
from houghkit.data.arrays import Floats, Ints
from houghkit_plugins.refiners.boxes import balanced, jittered, quality
from houghkit_plugins.refiners.ensemble import Ensemble, NetworkRefiner
from houghkit_plugins.refiners.logistic import fit_logistic, sigmoid
from houghkit_plugins.refiners.looks import Looks

#: A class that did not vote for a box may claim it from this logit.
CLAIM = -4.0


@attrs.frozen(eq=False)
class Judged:
    """Boxes of one image: hypotheses first, then boxes near its objects.

    Attributes:
        labels, scores: the hypotheses' own.
        qualities: every box's, for each class that the image has boxes of.
    """

    looks: Looks
    labels: Ints
    scores: Floats
    qualities: dict[int, Floats]


@attrs.frozen(eq=False)
class FittedRescoring(Ensemble):
    """The networks give a logit for each class, less its `odds`.

    Attributes:
        mix: the weights of that logit and of the score so far.
    """

    odds: Floats
    mix: Floats

    def refine(self, hypotheses: Hypotheses, scene: Scene) -> Hypotheses:
        logits = self.predict(scene, hypotheses.xyxy, hypotheses.labels) + self.odds
        rows, labels = np.arange(len(logits)), hypotheses.labels
        # A box that another class explains better is also offered to that class.
        claimed = np.flatnonzero(logits.max(axis=1) > np.maximum(logits[rows, labels], CLAIM))
        if len(claimed):
            rows, labels = np.append(rows, claimed), np.append(labels, logits[claimed].argmax(1))
            hypotheses = hypotheses[rows]
        scores = self.mix[0] * logits[rows, labels] + self.mix[1] * hypotheses.scores
        return attrs.evolve(hypotheses, labels=labels, scores=scores)


@attrs.frozen
class Rescoring(NetworkRefiner):
    """Scores each box by the features in and around it, and adds the score so far."""

    name: ClassVar[str] = "rescoring"
    fitted: ClassVar[type[Fitted]] = FittedRescoring
    reads_votes: ClassVar[bool] = False

    def observe(
        self, hypotheses: Hypotheses, scene: Scene, truth: Truth, context: Context
    ) -> Judged:
        rng = context.rng()
        near, classes = jittered(truth, self.jitters, self.per_image // 3, self.spread, rng)
        found = hypotheses[balanced(hypotheses.labels, self.per_image - len(near), rng)]
        xyxy, labels = np.vstack([found.xyxy, near]), np.append(found.labels, classes)
        qualities = {label: quality(xyxy, truth, label) for label in set(truth.labels.tolist())}
        return Judged(self.view.record(scene, xyxy, labels), found.labels, found.scores, qualities)

    def fit(
        self, observations: Sequence[Judged], n_classes: int, context: Context
    ) -> FittedRescoring:
        looks = Looks.join([image.looks for image in observations])
        targets, rows, start = np.zeros((len(looks), n_classes), np.float32), [], 0
        for image in observations:
            for label, column in image.qualities.items():
                targets[start : start + len(column), label] = column
            rows.append(start + np.arange(len(image.labels)))
            start += len(image.looks)
        # Starting each class at its own odds spares the first steps from learning them.
        share = (np.nansum(targets, axis=0) + 1) / (len(targets) + 2)
        odds = np.log(share / (1 - share))

        def cross_entropy(samples: Ints, outputs: Floats) -> Floats:
            slope: Floats = sigmoid(outputs + odds) - targets[samples]
            slope[np.isnan(slope)] = 0
            return slope

        fields = self.train(looks, n_classes, n_classes, cross_entropy, context)
        alone = FittedRescoring(**fields, odds=odds, mix=np.array([1.0, 0.0]))
        samples = np.concatenate(rows)
        labels = np.concatenate([image.labels for image in observations])
        own = alone.predict_held_out(looks, samples)[np.arange(len(samples)), labels]
        earlier = np.concatenate([image.scores for image in observations])
        columns = np.column_stack([own + odds[labels], earlier])
        mix, _ = fit_logistic(
            columns, labels, n_classes, targets[samples, labels], alone.mix, 1.0, 0.0
        )
        return attrs.evolve(alone, mix=mix)
