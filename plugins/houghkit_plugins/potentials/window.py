"""The base of the potentials that put a threshold on a statistic of a voter's window."""

from abc import ABC
from collections.abc import Iterable
from typing import ClassVar, Literal

import attrs
import numpy as np

from houghkit.components import BACKGROUND, Gate, Observations, Potential, bounded


@attrs.frozen
class WindowPotential(Potential, ABC):
    """Learns Eq. 9's threshold for each entry and class: the tightest that rejects no positive.

    Attributes:
        window: the side of the square around a voter, in level pixels.
        outside: the factor on the votes of a voter that fails its threshold.
        slack: each threshold is then loosened by this share of itself; below 0, tightened.
        unseen: whether an entry that saw no positive passes every voter, or none.
        cropped: whether thresholds are learned on objects cut out of their surroundings.
    """

    #: Whether the gate passes statistics up to the threshold, or from it upwards.
    passes_low: ClassVar[bool]

    window: int = bounded(71, 1, 255)
    outside: float = bounded(0.0, 0, 1)
    slack: float = bounded(0.0, -1, 10)
    unseen: Literal["open", "closed"] = "open"
    cropped: bool = False

    @property
    def margin(self) -> int:
        return self.window // 2

    @property
    def learning_margin(self) -> int:
        return 0 if self.cropped else self.margin

    def fit(self, observations: Iterable[Observations], n_entries: int, n_classes: int) -> Gate:
        # fmax and fmin pass over NaN, which marks where no positive has been seen.
        extreme = np.fmax if self.passes_low else np.fmin
        seen = np.full((n_entries, n_classes), np.nan, np.float32)
        for batch in observations:
            on_object = batch.labels != BACKGROUND
            cells = batch.entries[on_object].astype(np.intp) * n_classes + batch.labels[on_object]
            extreme.at(seen.ravel(), cells, batch.statistics[on_object])
        looser = 1 if self.passes_low else -1
        low, high = np.full_like(seen, -np.inf), np.full_like(seen, np.inf)
        thresholds = high if self.passes_low else low
        if self.unseen == "closed":
            thresholds *= -1
        np.copyto(thresholds, seen * (1 + looser * self.slack), where=~np.isnan(seen))
        return Gate(low, high, self.outside)
