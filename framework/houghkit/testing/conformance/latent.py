"""The contract of a latent learner."""

import json

import numpy as np

from houghkit.components import Context, Grouping, Instances, LabelledHypotheses, Latent
from houghkit.pipeline import boundary
from houghkit.testing.conformance.subject import Subject, require, same


def shapes_and_ranges(subject: Subject[Latent]) -> None:
    """Return a Grouping whose weights are (groups, instances), each in 0..1, and whose record
    holds only JSON values."""
    json.dumps(_fit(subject.component, _instances(12, 60)).record, default=lambda a: a.tolist())


def determinism(subject: Subject[Latent]) -> None:
    """Take random numbers only from `context.rng(key)`, with a key for each task, and leave the
    instances unchanged."""
    instances = _instances(12, 60)
    first, second = (_fit(subject.component, instances, jobs).weights for jobs in (1, 2))
    require(same(instances.sizes, _instances(12, 60).sizes), "it changes the instances' sizes")
    require(same(first, second), "one seed gives two different W")


def empty_input(subject: Subject[Latent]) -> None:
    """A rare class may have one instance and no hypotheses: fall back on fewer groups."""
    for count in (1, 4):
        _fit(subject.component, _instances(count, 0))


def _instances(count: int, n_hypotheses: int) -> Instances:
    from scipy.sparse import csr_array

    rng = np.random.default_rng(0)
    sizes = rng.uniform(15, 45, (count, 2)).astype(np.float32)
    occurrences = rng.poisson(1, (count, 30)).astype(np.float32)
    votes = rng.uniform(-1, 1, (n_hypotheses, count)).clip(0).astype(np.float32)
    return Instances(
        "object",
        sizes,
        np.resize(["Left", "Right"], count),
        lambda: csr_array(occurrences),
        lambda: LabelledHypotheses(csr_array(votes), np.arange(n_hypotheses) % 3 == 0),
    )


def _fit(latent: Latent, instances: Instances, jobs: int = 1) -> Grouping:
    grouping = latent.fit(instances, Context(jobs=jobs))
    boundary.expect(latent, grouping, Grouping)
    boundary.checked(latent, "W", grouping.weights, (None, len(instances)), np.float32, 0, 1)
    require(grouping.weights.any(), "its W is all zeros, so nothing would vote")
    return grouping


RULES = (shapes_and_ranges, determinism, empty_input)
