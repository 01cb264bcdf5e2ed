"""The sparsity paper's potential, Eqs. 7 to 9."""

from typing import ClassVar

import attrs

from houghkit.components import Assignments
from houghkit.data.arrays import Floats
from houghkit_plugins.potentials._counts import count_matches
from houghkit_plugins.potentials.window import WindowPotential


@attrs.frozen
class L1Sparsity(WindowPotential):
    """Silences a voter whose entry repeats around it more than it ever did on an object.

    The statistic counts the grid positions in the window that have the voter's entry: in its own
    tree, or among any of their neighbours where the codebook ranks neighbours.
    """

    name: ClassVar[str] = "l1-sparsity"
    passes_low: ClassVar[bool] = True

    def statistic(self, assignments: Assignments) -> Floats:
        radius = self.window // 2 // assignments.step
        pooled = not assignments.independent
        return count_matches(assignments.entries, assignments.voting, radius, pooled)
