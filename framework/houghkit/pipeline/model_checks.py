"""Checks that the parts of a model read from a file fit together."""

import itertools
import math

import attrs
import numpy as np

from houghkit.pipeline.boundary import MAX_GROUPS, checked_gate
from houghkit.pipeline.model import Model

#: Just above the ratio of two levels at the fewest `pyramid.levels_per_octave`.
LARGEST_STEP = 4.01


def check_model(model: Model) -> None:
    """Raise an error for any model that could lead a kernel astray or score nonsense."""
    scales, pyramid = model.scales, model.config.pyramid
    steady = all(b < a < LARGEST_STEP * b for a, b in itertools.pairwise(scales))
    _require(steady, "its scales do not fall level by level")
    # The top is rounded to the nearest level, which may lie half a step above `max_top`.
    largest = pyramid.top or pyramid.max_top * 2 ** (0.501 / pyramid.levels_per_octave)
    _require(1e-6 < scales[-1] <= scales[0] <= largest, "a scale is out of range")
    labels = sorted(label for head in model.heads for label in head.labels)
    _require(labels == list(range(max(len(model.classes), 1))), "its heads miss a class")
    for head in model.heads:
        _require(len(head.gates) <= len(model.config.potentials), "a gate has no potential")
        for potential, gate in zip(model.config.potentials, head.gates, strict=False):
            checked_gate(potential, gate, head.codebook.n_entries, len(head.labels))
            _require(gate.low.dtype == gate.high.dtype == np.float32, "a gate has the wrong type")
        for label in head.labels:
            learned, table = model.classes[label], model.vote_table(label)
            extent, calibration = learned.extent, learned.calibration
            _require(table.n_entries == head.codebook.n_entries, "votes do not fit their codebook")
            _require(table.n_groups <= MAX_GROUPS, "it has too many groups")
            _require(0 <= extent.first <= extent.last < len(scales), "a class has unknown levels")
            columns = attrs.astuple(learned.instances, recurse=False)
            _require({len(column) for column in columns} == {table.n_instances}, "instances differ")
            numbers = learned.floor, calibration.slope, calibration.bias, calibration.threshold
            _require(all(map(math.isfinite, numbers)) and extent.size > 0, "a number is not finite")


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)
