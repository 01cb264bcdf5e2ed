"""The features of the original Hough forest."""

from typing import ClassVar

import attrs
import numpy as np

from houghkit.components import Features
from houghkit.data.arrays import Bytes
from houghkit_plugins.features._channels import channels
from houghkit_plugins.features._lab import lab


@attrs.frozen
class Channels(Features):
    """The 32 colour and gradient channels of Gall and Lempitsky, at every pixel.

    They are the 5×5 maxima, then the 5×5 minima, of L, a, b, |Ix|, |Iy|, |Ixx|, |Iyy| and nine
    orientation bins. An image that is neither grey nor RGB has its own bands in place of L, a, b.
    """

    name: ClassVar[str] = "channels"

    @property
    def margin(self) -> int:
        return 5

    def compute(self, image: Bytes) -> Bytes:
        colour = np.ascontiguousarray(image)
        if image.shape[2] in (1, 3):
            colour = lab(colour)
            grey = colour[..., 0]
        else:
            grey = np.rint(colour.mean(axis=2, dtype=np.float32)).astype(np.uint8)
        return channels(colour, np.pad(grey, 1, mode="edge"))
