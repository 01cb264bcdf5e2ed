"""Lists of arrays of different lengths, kept as one array."""

from collections.abc import Sequence

import attrs
import numpy as np

from houghkit.data.arrays import Array, Ints


@attrs.frozen(eq=False)
class Ragged:
    """Item i is `rows[starts[i]:starts[i + 1]]`."""

    starts: Ints
    rows: Array

    @classmethod
    def from_lengths(cls, lengths: Ints, rows: Array) -> "Ragged":
        return cls(np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]), rows)

    @classmethod
    def join(cls, parts: Sequence["Ragged"]) -> "Ragged":
        lengths = np.concatenate([part.lengths for part in parts])
        return cls.from_lengths(lengths, np.concatenate([part.rows for part in parts]))

    @property
    def lengths(self) -> Ints:
        return np.diff(self.starts)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, item: int) -> Array:
        item = range(len(self))[item]
        return self.rows[self.starts[item] : self.starts[item + 1]]

    def take(self, items: Array | slice) -> "Ragged":
        """The items that a mask, an index array or a slice selects."""
        lengths = self.lengths[items]
        shifts = self.starts[:-1][items] - (np.cumsum(lengths) - lengths)
        chosen = np.arange(lengths.sum()) + np.repeat(shifts, lengths)
        return Ragged.from_lengths(lengths, self.rows.take(chosen, axis=0))
