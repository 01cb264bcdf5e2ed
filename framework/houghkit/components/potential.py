"""The `potential` kind: a level's assignments -> a statistic that gates each voter."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar

import attrs

from houghkit.components.base import Component
from houghkit.data.arrays import Bools, Floats, Ints


@attrs.frozen(eq=False)
class Assignments:
    """The entries at every grid position of one pyramid level.

    Attributes:
        entries: C-contiguous int32 (k, rows, columns), each in 0..len(voting) − 1.
        step: level pixels between grid positions.
        independent: whether the k planes are independent partitions or ranked neighbours.
        voting: (n_entries,) the entries that cast votes. No other's statistic is read.
    """

    entries: Ints
    step: int
    independent: bool
    voting: Bools


@attrs.frozen(eq=False)
class Observations:
    """Voters with voting entries, on and around one training object.

    Attributes:
        entries: (n,) each voter's entry.
        labels: (n,) the object's class index for voters inside its box, else `BACKGROUND`.
        statistics: (n,) the potential's statistic.
    """

    entries: Ints
    labels: Ints
    statistics: Floats


@attrs.frozen(eq=False)
class Gate:
    """A voter keeps its weight for a class where `low <= statistic <= high`.

    Attributes:
        low, high: (n_entries, n_classes) bounds, which may be infinite.
        outside: the factor, in 0..1, on the votes of any other voter.
    """

    low: Floats
    high: Floats
    outside: float = 0.0


@attrs.frozen
class Potential(Component, ABC):
    """Weighs each voter by its surroundings."""

    kind: ClassVar[str] = "potential"

    @property
    def margin(self) -> int:
        """How many level pixels around a voter can change its statistic."""
        return 0

    @property
    def learning_margin(self) -> int:
        """How many level pixels around a training object are shown with it."""
        return self.margin

    @abstractmethod
    def statistic(self, assignments: Assignments) -> Floats:
        """One finite float32 per voter: (k, rows, columns), or (1, rows, columns) for all k."""

    @abstractmethod
    def fit(self, observations: Iterable[Observations], n_entries: int, n_classes: int) -> Gate:
        """Learn the gate in one pass over the observations."""
