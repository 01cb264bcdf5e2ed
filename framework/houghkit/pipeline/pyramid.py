"""The features of one image at any scale, computed when first needed."""

import math
import threading
from collections.abc import Callable

import attrs
import numpy as np

from houghkit.components import Patches
from houghkit.core.resample import halve, resample
from houghkit.data.arrays import Array, Bytes
from houghkit.pipeline.boundary import compute_features
from houghkit.pipeline.config import Config, Grid

#: Given a level's scale and a way to compute its features, returns them, perhaps from a cache.
Store = Callable[[float, Callable[[], Array]], Array]


@attrs.frozen
class Window:
    """Cells of a feature map, and where the first one's corner lies in the level's pixels."""

    scale: float
    left: float
    top: float
    columns: int
    rows: int


class FeaturePyramid:
    """Several threads may ask for different levels at once."""

    def __init__(self, image: Bytes, config: Config, store: Store | None = None) -> None:
        self.image = image
        self._features, self._grid, self._store = config.features, config.grid, store
        self._octaves = [image]
        self._octave_lock = threading.Lock()
        self._levels: dict[float, Array] = {}

    def voters(self, scale: float) -> tuple[int, int]:
        """The rows and columns of voters that cover a level."""
        height, width = (math.ceil(side * scale / self._grid.step) for side in self.image.shape[:2])
        return height, width

    def level(self, scale: float) -> Array:
        """The feature map that holds the patch of every voter on a level."""
        if scale not in self._levels:
            grid, (rows, columns) = self._grid, self.voters(scale)
            whole = Window(
                scale, -grid.padding, -grid.padding, grid.cells(columns), grid.cells(rows)
            )
            self._levels[scale] = (
                self._store(scale, lambda: self._compute(whole, 0))
                if self._store
                else self._compute(whole, 0)
            )
        return self._levels[scale]

    def window(self, window: Window) -> Array:
        """Part of a level. For features that see the whole image, it must lie on their cells."""
        cell, margin = self._grid.cell, self._features.margin
        if margin is not None:
            return self._compute(window, math.ceil(margin / cell))
        left, top = (round((at + self._grid.padding) / cell) for at in (window.left, window.top))
        rows = self.level(window.scale).take(range(top, top + window.rows), axis=0, mode="clip")
        return rows.take(range(left, left + window.columns), axis=1, mode="clip")

    def _compute(self, window: Window, margin: int) -> Array:
        cell = self._grid.cell
        octave = max(0, math.floor(1e-9 - math.log2(window.scale)))
        pixels = resample(
            self._octave(octave),
            window.scale * 2**octave,
            window.left - margin * cell,
            window.top - margin * cell,
            (window.columns + 2 * margin) * cell,
            (window.rows + 2 * margin) * cell,
        )
        features = compute_features(self._features, pixels)
        return (
            np.ascontiguousarray(features[margin:-margin, margin:-margin]) if margin else features
        )

    def _octave(self, octave: int) -> Bytes:
        with self._octave_lock:
            while len(self._octaves) <= octave:
                self._octaves.append(halve(self._octaves[-1]))
        return self._octaves[octave]


def grid_patches(features: Array, grid: Grid) -> tuple[Patches, tuple[int, int]]:
    """The patches of all voters on a feature map, row by row, and their rows and columns."""
    size, step = grid.patch // grid.cell, grid.step // grid.cell
    rows, columns = (np.arange(0, side - size + 1, step) for side in features.shape[:2])
    patches = Patches(features, size, np.repeat(rows, len(columns)), np.tile(columns, len(rows)))
    return patches, (len(rows), len(columns))
