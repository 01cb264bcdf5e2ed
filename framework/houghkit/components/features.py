"""The `features` kind: image -> feature map."""

from abc import ABC, abstractmethod
from typing import ClassVar

import attrs

from houghkit.components.base import Component
from houghkit.data.arrays import Array, Bytes


@attrs.frozen
class Features(Component, ABC):
    """Describes every place in an image by a vector."""

    kind: ClassVar[str] = "features"

    @property
    def stride(self) -> int:
        """The side, in pixels, of the square that one cell of the map stands for."""
        return 1

    @property
    def margin(self) -> int | None:
        """How many pixels around a cell can change its value.

        None means the whole image. Such features are only ever computed on whole pyramid
        levels, and training keeps them on disk.
        """
        return 0

    @abstractmethod
    def compute(self, image: Bytes) -> Array:
        """The (h / stride, w / stride, channels) map of an (h, w, bands) image.

        The image is 8-bit, and its sides are multiples of the stride. One band is grey and
        three are RGB. The map is uint8, float16 or float32.
        """
