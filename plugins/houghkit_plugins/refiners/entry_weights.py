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
from houghkit.data import Ragged
from houghkit.data.arrays import Floats, Ints
from houghkit_plugins.refiners.logistic import fit_logistic
from houghkit_plugins.refiners.rescoring import quality


def _terms(hypotheses: Hypotheses, n_classes: int) -> Ragged:
    """Each hypothesis's votes by entry and class, as roots of their shares of the peak."""
    rows, lengths = hypotheses.by_entry.rows.copy(), hypotheses.by_entry.lengths
    rows["index"] = rows["index"] * n_classes + np.repeat(hypotheses.labels, lengths)
    rows["weight"] = np.sqrt(rows["weight"] / np.repeat(hypotheses.votes, lengths))
    return Ragged(hypotheses.by_entry.starts, rows)


@attrs.frozen(eq=False)
class FittedEntryWeights(FittedRefiner):
    """Attributes:
    weights: (folds, entries, classes); each fold's were learned without it.
    slopes: (folds,) the weight of the score so far.
    """

    weights: Floats
    slopes: Floats
    folds: Sequence[int]

    def refine(self, hypotheses: Hypotheses, scene: Scene) -> Hypotheses:
        members = [i for i, fold in enumerate(self.folds) if fold == scene.fold] or slice(None)
        rows, lengths = hypotheses.by_entry.rows, hypotheses.by_entry.lengths
        owners = np.repeat(np.arange(len(hypotheses)), lengths)
        known = rows["index"] < self.weights.shape[1]
        rows, owners = rows[known], owners[known]
        weights = self.weights[:, rows["index"], hypotheses.labels[owners]][members].mean(axis=0)
        sums = np.bincount(
            owners, weights * np.sqrt(rows["weight"] / hypotheses.votes[owners]), len(hypotheses)
        )
        return attrs.evolve(
            hypotheses, scores=self.slopes[members].mean() * hypotheses.scores + sums
        )


@attrs.frozen
class EntryWeights(Refiner):
    """Adds a learned, signed weight for each entry that voted to the score.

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
        known = ~np.isnan(targets)
        return hypotheses[known], targets[known], scene.fold or 0

    def fit(
        self,
        observations: Sequence[tuple[Hypotheses, Floats, int]],
        n_classes: int,
        context: Context,
    ) -> FittedEntryWeights:
        from scipy import sparse

        parts, by_image, image_folds = zip(*observations, strict=True)
        found, targets = Hypotheses.join(parts), np.concatenate(by_image)
        folds = np.repeat(image_folds, [len(part) for part in parts])
        terms = _terms(found, n_classes)
        width = (int(terms.rows["index"].max(initial=0)) // n_classes + 1) * n_classes
        votes = sparse.csr_array(
            (terms.rows["weight"].astype(float), terms.rows["index"].copy(), terms.starts),
            (len(found), width),
        )
        dense = np.column_stack([found.scores, np.eye(n_classes)[found.labels]])
        inputs = sparse.hstack([votes, dense], format="csr")
        prior = np.zeros(inputs.shape[1])
        prior[width] = 1
        stiffness = np.append(np.full(width, self.stiffness), np.full(1 + n_classes, 1e-2))
        held_out = sorted(set(image_folds))

        def fit(fold: int) -> Floats:
            rows = (folds != fold) | (len(held_out) == 1)
            return fit_logistic(inputs[rows], targets[rows], prior, stiffness)

        weights = np.array(context.map(fit, held_out, f"Fitting {self.name}"), np.float32)
        return FittedEntryWeights(
            weights[:, :width].reshape(len(held_out), -1, n_classes), weights[:, width], held_out
        )
