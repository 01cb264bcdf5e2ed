"""The base of the learners that choose W by how it ranks hypotheses."""

from abc import ABC, abstractmethod

import attrs
import numpy as np

from houghkit.components import Context, Grouping, Instances, LabelledHypotheses, Latent, bounded
from houghkit.components.latent_tools import objective
from houghkit_plugins.latent.groups import MAX_GROUPS


@attrs.frozen
class RankingLearner(Latent, ABC):
    """Solves Eq. 4, and records `ap` and plain voting's `ap_marginal` on all hypotheses.

    Without positives, negatives or votes, every W is as good: it then returns plain voting,
    with the reason in `record["skipped"]`.
    """

    groups: int = bounded(3, 1, MAX_GROUPS)

    @abstractmethod
    def search(self, hypotheses: LabelledHypotheses, groups: int, context: Context) -> Grouping:
        """Learn W from hypotheses that hold positives, negatives and votes."""

    def fit(self, instances: Instances, context: Context) -> Grouping:
        hypotheses = instances.hypotheses()
        plain = np.ones((1, len(instances)), np.float32)
        needs = {
            "positive hypotheses": hypotheses.positive,
            "negative hypotheses": ~hypotheses.positive,
            "votes": hypotheses.votes.data,
        }
        for need, present in needs.items():
            if not present.any():
                return Grouping(plain, {"skipped": f"no {need}"})
        found = self.search(hypotheses, min(self.groups, len(instances)), context)
        figures = {"ap": found.weights, "ap_marginal": plain}
        record = {name: objective(weights, hypotheses) for name, weights in figures.items()}
        return Grouping(found.weights, record | found.record)
