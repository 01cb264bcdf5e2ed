"""Groups from gradient ascent on a smooth version of the latent paper's objective."""

from typing import ClassVar

import attrs
import numpy as np

from houghkit.components import Context, Grouping, LabelledHypotheses, bounded
from houghkit.components.latent_tools import objective
from houghkit.data.arrays import Array, Bools, Floats, Ints
from houghkit_plugins.latent.ranking import RankingLearner

#: Log scores are ranked in this many bins, so a step's cost is linear in the hypotheses.
BINS = 192


@attrs.frozen
class Gradient(RankingLearner):
    """Learns real-valued groups by gradient ascent on a smoothed average precision.

    Attributes:
        groups: how many groups to learn, if there are that many instances.
        steps: how many steps to take. Fewer keep W from fitting a small set of hypotheses.
        rate: about how far the first steps move a weight; it falls to zero.
        softness: the width of the sigmoid that stands in for Eq. 6, as a share of the standard
            deviation of the log scores.
        sharpness: the p of the p-norm that stands in for the maximum over groups.
        restarts: how many random matrices to start from. The best on all hypotheses is returned.
        hard_negatives: how many of the strongest negatives are all used; weaker ones are sampled.
    """

    name: ClassVar[str] = "gradient"

    steps: int = bounded(60, 1)
    rate: float = bounded(0.1, 0, 1)
    softness: float = bounded(0.3, 0.05, 10)
    sharpness: float = bounded(20.0, 1, 1000)
    restarts: int = bounded(4, 1)
    hard_negatives: int = bounded(1500, 1)

    def search(self, hypotheses: LabelledHypotheses, groups: int, context: Context) -> Grouping:
        rng = context.rng(self.name)
        rows, counts = self.sample(hypotheses, rng)
        votes, positive = hypotheses.votes[rows].toarray(), hypotheses.positive[rows]
        votes /= votes.sum() / len(votes) or 1
        weights = rng.uniform(0.3, 0.7, (self.restarts, groups, votes.shape[1])).astype(np.float32)
        momentum, power = np.zeros_like(weights), np.zeros_like(weights)
        for step in range(self.steps):
            context.check()
            slope = self.slope(weights, votes, positive, counts)
            # Adam, but an instance's step stays small while its slope is well below the others'.
            momentum += (slope - momentum) / min(step + 1, 3)
            power += (slope**2 - power) / min(step + 1, 20)
            size = np.sqrt(power + power.mean(axis=(1, 2), keepdims=True)) + 1e-20
            weights += self.rate * (1 - step / self.steps) * momentum / size
            np.clip(weights, 0, 1, out=weights)
        precisions = context.map(lambda matrix: objective(matrix, hypotheses), weights)
        return Grouping(weights[np.argmax(precisions)], {"ap_by_restart": precisions})

    def sample(
        self, hypotheses: LabelledHypotheses, rng: np.random.Generator
    ) -> tuple[Ints, Floats]:
        """The rows to learn from, and how many hypotheses each stands for."""
        negatives = np.flatnonzero(~hypotheses.positive)
        by_strength = negatives[np.argsort(-hypotheses.votes.sum(axis=1)[negatives], stable=True)]
        counts = np.ones(len(hypotheses.positive))
        counts[by_strength] = np.maximum(np.arange(1, len(negatives) + 1) / self.hard_negatives, 1)
        rows = np.flatnonzero(rng.random(len(counts)) * counts < 1)
        return rows, counts[rows]

    def slope(self, weights: Floats, votes: Floats, positive: Bools, counts: Floats) -> Floats:
        """The smooth objective's gradient at each of (restarts, groups, instances) matrices."""
        flat = weights.reshape(-1, votes.shape[1])
        # Totals average 1; the floor keeps hypotheses with no votes from stretching the bins.
        scores = (flat @ votes.T).reshape(*weights.shape[:2], -1) + 1e-2
        best = scores.max(axis=1, keepdims=True)
        shares = np.exp(np.maximum(self.sharpness * np.log(scores / best), -30))
        total = shares.sum(axis=1, keepdims=True)
        logs = np.log(best) + np.log(total) / self.sharpness
        pulls = [precision_slope(row, positive, counts, self.softness) for row in logs[:, 0]]
        shares *= np.array(pulls, np.float32)[:, None] / total / scores
        slope: Floats = (shares.reshape(len(flat), -1) @ votes).reshape(weights.shape)
        return slope


def precision_slope(scores: Floats, positive: Bools, counts: Floats, softness: float) -> Floats:
    """The gradient by each score of Eq. 5, with a sigmoid of fixed width in place of Eq. 6."""
    low, span = float(scores.min()), float(np.ptp(scores))
    if span < 1e-5:
        return np.zeros_like(scores)
    width = softness * float(scores.std())
    bins = np.rint((scores - low) * ((BINS - 1) / span)).astype(np.intp)
    misses, hits = np.bincount(bins + BINS * positive, counts, 2 * BINS).reshape(2, BINS)

    # Convolving with these sums a sigmoid, or its derivative, over the scores above each bin.
    above = (1 + np.tanh(np.linspace(span, -span, 2 * BINS - 1) / (2 * width))) / 2
    near = above * (1 - above) / width

    def spread(histogram: Array, kernel: Floats) -> Floats:
        return np.convolve(kernel, histogram, "valid")

    # A positive counts itself in full, where the sigmoid gives it a half.
    true, false = spread(hits, above) + 0.5, spread(misses, above)
    by_true, by_false = np.array([false, -true]) / (true + false) ** 2 / hits.sum()
    own = -by_true * spread(hits, near) - by_false * spread(misses, near)
    of_hit, of_miss = own + spread(hits * by_true, near), spread(hits * by_false, near)
    slope: Floats = np.where(positive, of_hit[bins], of_miss[bins]) * counts
    return slope
