"""A potential on the variety of entries around a voter."""

from typing import ClassVar

import attrs
import numpy as np

from houghkit.components import Assignments, bounded
from houghkit.data.arrays import Floats
from houghkit_plugins.potentials._entropy import window_entropy
from houghkit_plugins.potentials.window import WindowPotential


@attrs.frozen
class Entropy(WindowPotential):
    """Silences a voter whose surroundings are less varied than they ever were on an object.

    The statistic is the entropy of the window's histogram of entries, for each tree, or of the
    nearest entries where the codebook ranks neighbours. It is divided by the logarithm of the
    histogram's total, so that a window clipped by the border does not look repetitive.

    Attributes:
        spacing: the most level pixels between points of the coarse grid, unless the voters' own
            is coarser. Histograms count those points, and a voter takes the nearest one's value.
    """

    name: ClassVar[str] = "entropy"
    passes_low: ClassVar[bool] = False

    spacing: int = bounded(8, 1, 255)

    @property
    def margin(self) -> int:
        return self.window // 2 + self.spacing

    def statistic(self, assignments: Assignments) -> Floats:
        planes = assignments.entries if assignments.independent else assignments.entries[:1]
        every = max(self.spacing // assignments.step, 1)
        radius = self.window // 2 // (every * assignments.step)
        coarse = np.ascontiguousarray(planes[:, ::every, ::every])
        entropy = window_entropy(coarse, len(assignments.voting), radius)
        for axis in (2, 1) if every > 1 else ():
            nearest = (np.arange(planes.shape[axis]) + every // 2) // every
            entropy = entropy.take(nearest, axis, mode="clip")
        return entropy
