"""Latent matrices from group labels."""

import numpy as np

from houghkit.data.arrays import Floats, Ints

MAX_GROUPS = 64

#: The label of an instance that belongs to every group.
SHARED = -1


def membership(labels: Ints) -> Floats:
    """W with a row for each label that occurs, in rising order, and at least one row."""
    groups = np.unique(labels[labels != SHARED])
    if not len(groups):
        return np.ones((1, len(labels)), np.float32)
    weights: Floats = ((labels == groups[:, None]) | (labels == SHARED)).astype(np.float32)
    return weights
