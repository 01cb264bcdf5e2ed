"""Synthetic inputs for the latent learners."""

import numpy as np
from scipy.sparse import csr_array

from houghkit.components import Instances, LabelledHypotheses


def planted_hypotheses(views, positives, negatives, seed=0, density=0.45, contrast=4.0):
    """Objects draw most of their votes from one view's instances, and ghosts from all alike.

    Both have the same expected total, apart from a strength that favours objects a little.
    """
    rng = np.random.default_rng(seed)
    n, n_views = positives + negatives, views.max() + 1
    positive = np.arange(n) < positives
    votes = rng.standard_exponential((n, len(views)), np.float32)
    votes *= rng.random(votes.shape, np.float32) < density
    liking = np.where(views == rng.integers(n_views, size=(positives, 1)), contrast, 1)
    votes[:positives] *= liking / liking.mean(axis=1, keepdims=True)
    votes *= rng.lognormal(0.3 * positive, 0.25)[:, None]
    order = rng.permutation(n)
    return LabelledHypotheses(csr_array(votes[order]), positive[order])


def make_instances(n, *, sizes=None, views=None, occurrences=None, hypotheses=None):
    return Instances(
        "thing",
        np.ones((n, 2)) if sizes is None else np.asarray(sizes, float),
        np.full(n, "") if views is None else np.asarray(views),
        lambda: csr_array(occurrences),
        lambda: hypotheses,
    )
