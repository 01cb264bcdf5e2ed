"""Each variant over its seeds, and against the first."""

from collections.abc import Mapping, Sequence

import attrs
import numpy as np

from houghkit.data.arrays import Floats
from houghkit.studies.plan import Plan
from houghkit.studies.running import Outcome
from houghkit.studies.runs import Run

Interval = tuple[float, float]


@attrs.frozen
class Estimate:
    """The headline figure of a variant, over all classes or for one.

    Attributes:
        spread: the standard deviation over seeds; None for a single seed.
        interval: where 95% of the bootstrap draws put the mean.
        difference: from the first variant, over the seeds that both finished; None for the first.
        difference_interval: where 95% of the draws put that, each draw serving both variants.
    """

    mean: float
    spread: float | None
    interval: Interval | None
    difference: float | None = None
    difference_interval: Interval | None = None


@attrs.frozen(eq=False)
class Standing:
    """How a variant did.

    Attributes:
        outcomes: by seed; a seed that failed is missing.
        estimates: over all classes, then for each of the test data's; empty if all seeds failed.
    """

    title: str
    outcomes: Mapping[int, Outcome]
    estimates: Sequence[Estimate]

    @property
    def training(self) -> float:
        return float(np.mean([outcome.training for outcome in self.outcomes.values()]))

    @property
    def detection(self) -> float:
        return float(np.mean([outcome.detection for outcome in self.outcomes.values()]))


def compare(plan: Plan, outcomes: Mapping[Run, Outcome]) -> list[Standing]:
    by_variant: list[dict[int, Outcome]] = [{} for _ in plan.variants]
    for run, outcome in outcomes.items():
        by_variant[run.variant][run.seed] = outcome
    return [
        Standing(variant.title, own, _estimates(own, by_variant[0] if index else {}))
        for index, (variant, own) in enumerate(zip(plan.variants, by_variant, strict=True))
    ]


def _estimates(own: Mapping[int, Outcome], first: Mapping[int, Outcome]) -> list[Estimate]:
    if not own:
        return []
    tables = np.array([_table(outcome) for outcome in own.values()])
    gains = np.array([_table(own[seed]) - _table(first[seed]) for seed in own if seed in first])
    estimates = []
    for column in range(tables.shape[2]):
        spread = float(tables[:, 0, column].std(ddof=1)) if len(own) > 1 else None
        mean, interval = _over_seeds(tables[:, :, column])
        gain = _over_seeds(gains[:, :, column]) if len(gains) else (None, None)
        estimates.append(Estimate(mean, spread, interval, *gain))
    return estimates


def _table(outcome: Outcome) -> Floats:
    """The headline figures of the test images, above those of each draw."""
    scores = outcome.scores
    headline = next(iter(scores.figures))
    row = [figures.get(headline, np.nan) for figures in (scores.figures, *scores.classes.values())]
    return np.vstack([row, scores.draws])


def _over_seeds(values: Floats) -> tuple[float, Interval | None]:
    means = values.mean(axis=0)
    draws = means[1:][~np.isnan(means[1:])]
    if not len(draws):
        return float(means[0]), None
    low, high = np.percentile(draws, [2.5, 97.5]).tolist()
    return float(means[0]), (low, high)
