"""Signed weights for the codebook's entries, after Maji and Malik's max-margin Hough transform."""

from collections.abc import Sequence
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
from houghkit.data.arrays import Floats, Ints
from houghkit_plugins.refiners.boxes import quality
from houghkit_plugins.refiners.logistic import fit_logistic


def _terms(hypotheses: Hypotheses, n_classes: int) -> tuple[Ints, Ints, Floats]:
    """For each entry behind each hypothesis: that, the pair of entry and class, and its value.

    The value is the root of the entry's share of the peak.
    """
    votes = hypotheses.by_entry
    owners = np.repeat(np.arange(len(hypotheses)), votes.lengths)
    pairs = votes.rows["index"].astype(np.int64) * n_classes + hypotheses.labels[owners]
    return owners, pairs, np.sqrt(votes.rows["weight"] / hypotheses.votes[owners])


@attrs.frozen(eq=False)
class FittedEntryWeights(FittedRefiner):
    """A row of weights for each fold, learned without it.

    Attributes:
        weights: of the score so far, then of each pair of entry and class.
    """

    weights: Floats
    folds: Sequence[int]
    n_classes: int

    def refine(self, hypotheses: Hypotheses, scene: Scene) -> Hypotheses:
        owners, pairs, values = _terms(hypotheses, self.n_classes)
        seen = pairs < self.weights.shape[1] - 1
        weights = self.weights[:, np.append(0, 1 + pairs[seen])]
        if scene.fold in self.folds:
            weights = weights[[self.folds.index(scene.fold)]]
        weights = weights.mean(axis=0)
        sums = np.bincount(owners[seen], weights[1:] * values[seen], len(hypotheses))
        return attrs.evolve(hypotheses, scores=weights[0] * hypotheses.scores + sums)


@attrs.frozen
class EntryWeights(Refiner):
    """Adds to the score a learned, signed weight for each entry that voted.

    Attributes:
        stiffness: how strongly the weights are held to zero.
    """

    name: ClassVar[str] = "entry-weights"
    fitted: ClassVar[type[Fitted]] = FittedEntryWeights

    stiffness: float = bounded(1.0, 1e-6)

    def observe(
        self, hypotheses: Hypotheses, scene: Scene, truth: Truth, context: Context
    ) -> tuple[Hypotheses, Floats, int]:
        targets = np.zeros(len(hypotheses))
        for label in np.unique(truth.labels):
            own = hypotheses.labels == label
            targets[own] = quality(hypotheses.xyxy[own], truth, label)
        return hypotheses, targets, scene.fold or 0

    def fit(
        self,
        observations: Sequence[tuple[Hypotheses, Floats, int]],
        n_classes: int,
        context: Context,
    ) -> FittedEntryWeights:
        from scipy import sparse

        parts, by_image, image_folds = zip(*observations, strict=True)
        found, targets = Hypotheses.join(parts), np.concatenate(by_image)
        folds, held_out = np.repeat(image_folds, list(map(len, parts))), sorted(set(image_folds))
        owners, pairs, values = _terms(found, n_classes)
        votes = sparse.coo_array((values, (owners, pairs)), (len(found), pairs.max(initial=0) + 1))
        columns = sparse.hstack([found.scores[:, None], votes], format="csr")
        prior = np.append(1.0, np.zeros(votes.shape[1]))
        stiffness = np.where(prior, 0.01, self.stiffness)

        def fit(fold: int) -> Floats:
            others = np.where((folds == fold) & (len(held_out) > 1), np.nan, targets)
            return fit_logistic(columns, found.labels, n_classes, others, prior, stiffness)[0]

        weights = context.map(fit, held_out, f"Fitting {self.name}")
        return FittedEntryWeights(np.array(weights, np.float32), held_out, n_classes)
