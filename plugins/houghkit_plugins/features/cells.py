"""Coarse features that are quick to compute."""

from typing import ClassVar

import attrs
import numpy as np

from houghkit.components import Features, bounded
from houghkit.data.arrays import Bytes
from houghkit_plugins.features._cells import histograms, normalise
from houghkit_plugins.features._lab import lab


@attrs.frozen
class Cells(Features):
    """Colour and contrast-normalised gradient histograms of small cells: 16 channels.

    They are L, a and b, eight unsigned orientations, four signed directions and the contrast. An
    image that is neither grey nor RGB has its own bands in place of L, a, b.

    Attributes:
        side: a cell's side in pixels.
        floor: gradients weaker than this, in grey levels, are not amplified much further.
    """

    name: ClassVar[str] = "cells"

    side: int = bounded(4, 1, 16)
    floor: float = bounded(4.0, 0.01, 255)

    @property
    def stride(self) -> int:
        return self.side

    @property
    def margin(self) -> int:
        return self.side + 1

    def compute(self, image: Bytes) -> Bytes:
        colours, sums = histograms(np.ascontiguousarray(image), self.side)
        return normalise(lab(colours) if image.shape[2] in (1, 3) else colours, sums, self.floor)
