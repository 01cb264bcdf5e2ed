"""What boxes look like to a network."""

from collections.abc import Sequence

import attrs
import numpy as np

from houghkit.components import Scene
from houghkit.data.arrays import Array, Floats, Ints


@attrs.frozen
class View:
    """A square grid of `blocks` blocks a side, each of `side` cells, over a box and its margin."""

    blocks: int
    side: int
    margin: float

    def look(self, scene: Scene, xyxy: Floats, labels: Ints) -> tuple[Floats, Floats]:
        """Each box's (blocks², values) features; and its aspect ratio and nearness to each edge."""
        n, blocks, side = len(xyxy), self.blocks, self.side
        cells = scene.pool(xyxy, labels, blocks * side, self.margin)
        values = side * cells.shape[3]
        by_block = cells.reshape(n, blocks, side, blocks, values).transpose(0, 1, 3, 2, 4)
        sides = np.maximum(xyxy[:, 2:] - xyxy[:, :2], 1e-3)
        room = np.hstack([xyxy[:, :2], scene.image.shape[1::-1] - xyxy[:, 2:]])
        extras = np.empty((n, 5), np.float32)
        extras[:, 0] = 2 * np.log(sides[:, 0] / sides[:, 1])
        extras[:, 1:] = (1 - 4 * room / np.hstack([sides, sides])).clip(0, 2)
        return by_block.reshape(n, blocks**2, side * values), extras

    def record(self, scene: Scene, xyxy: Floats, labels: Ints) -> "Looks":
        blocks, extras = self.look(scene, xyxy, labels)
        scales = np.abs(blocks).max(axis=(1, 2), initial=1e-12) / 127
        codes = np.rint(blocks / scales[:, None, None]).astype(np.int8)
        return Looks(list(codes), scales, extras, np.full(len(xyxy), scene.fold or 0))


@attrs.frozen(eq=False)
class Looks:
    """Training samples, in a byte a value.

    Attributes:
        codes: an int8 array for each, to be multiplied by its scale. One array of them all would
            need twice the memory while it is joined.
    """

    codes: list[Array]
    scales: Floats
    extras: Floats
    folds: Ints

    @classmethod
    def join(cls, parts: Sequence["Looks"]) -> "Looks":
        codes, *columns = zip(*(attrs.astuple(part, recurse=False) for part in parts), strict=True)
        return cls([code for part in codes for code in part], *map(np.concatenate, columns))

    def __len__(self) -> int:
        return len(self.codes)

    def decode(self, samples: Ints) -> tuple[Floats, Floats]:
        """What `View.look` gave for some samples."""
        blocks = np.array([self.codes[sample] for sample in samples], np.float32)
        blocks *= self.scales[samples, None, None]
        return blocks, self.extras[samples]
