"""The `codebook` kind: patches -> entries."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import attrs
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from houghkit.components.base import Fitted, Learner
from houghkit.components.context import Context
from houghkit.data.arrays import Array, Floats, Ints

#: The label of a patch that lies on no object.
BACKGROUND = -1


@attrs.frozen(eq=False)
class Patches:
    """Square windows on a feature map.

    Attributes:
        features: the C-contiguous (h, w, channels) map.
        size: a patch's side, in cells of the map.
        rows, columns: (n,) each patch's top-left cell. Every patch lies inside the map.
    """

    features: Array
    size: int
    rows: Ints
    columns: Ints

    def __attrs_post_init__(self) -> None:
        for corners, side in zip((self.rows, self.columns), self.features.shape, strict=False):
            inside = not len(corners) or 0 <= corners.min() <= corners.max() <= side - self.size
            if not (inside and self.size > 0 and corners.shape == (len(self),)):
                raise ValueError("each patch needs a row and a column inside the feature map")

    def __len__(self) -> int:
        return len(self.rows)

    def windows(self, which: Array | slice = np.s_[:], step: int = 1) -> Array:
        """A copy of some patches' cells, (n, channels, side, side), at every `step`-th cell."""
        view = sliding_window_view(self.features, (self.size, self.size), axis=(0, 1))
        first = min(step, self.size) // 2
        sparse = view[..., first::step, first::step]
        windows: Array = sparse[self.rows[which], self.columns[which]]
        return windows


@attrs.frozen(eq=False)
class TrainingPatches(Patches):
    """Patches with what they lie on.

    Attributes:
        labels: (n,) class indices from 0, or `BACKGROUND`.
        offsets: (n, 2) from a patch's centre to its object's, as (x, y) in level pixels.
    """

    labels: Ints
    offsets: Floats


@attrs.frozen(eq=False)
class Matches:
    """The entries that patches belong to.

    Attributes:
        entries: (k, n) entry ids.
        weights: (k, n) shares in 0..1 that add up to 1 for each patch; None for equal shares.
    """

    entries: Ints
    weights: Floats | None = None


@attrs.frozen(eq=False)
class FittedCodebook(Fitted, ABC):
    """A partition of appearance into numbered entries."""

    @property
    @abstractmethod
    def n_entries(self) -> int:
        """Entry ids run from 0 up to this."""

    @abstractmethod
    def assign(self, patches: Patches) -> Matches:
        """Match patches to entries. Called from several threads at once."""


@attrs.frozen
class Codebook(Learner, ABC):
    """Learns to sort patches by appearance. The framework records what each entry votes for."""

    kind: ClassVar[str] = "codebook"

    @property
    def partitions(self) -> int:
        """How many independent partitions, such as trees, the codebook has.

        With k > 1, row j of a match comes from partition j, and partitions share no entry ids.
        With 1, the rows of a match are a patch's neighbours, the nearest first.
        """
        return 1

    @abstractmethod
    def fit(self, draws: Sequence[TrainingPatches], context: Context) -> FittedCodebook:
        """Learn from one random draw of patches per partition. The draws share a feature map."""
