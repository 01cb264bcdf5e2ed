"""Networks that look at the features in and around boxes, one for each fold of the images."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from houghkit.components import Context, FittedRefiner, Refiner, Scene, bounded
from houghkit.data.arrays import Array, Floats, Ints
from houghkit_plugins.refiners import network

#: Cells are read in square blocks of this side.
BLOCK = 2


@attrs.frozen(eq=False)
class Looks:
    """What some boxes of one fold look like, in a byte a value.

    Attributes:
        codes: (n, blocks, values) int8, to be multiplied by the (n,) `scales`.
        extras: (n, 5) each box's log aspect ratio, and which of the image's edges it reaches.
    """

    codes: Array
    scales: Floats
    extras: Floats
    fold: int


def look(
    scene: Scene, xyxy: Floats, labels: Ints, blocks: int, side: int, margin: float
) -> tuple[Floats, Floats]:
    """The (n, blocks², values) features of some boxes, and their extras."""
    cells = scene.pool(xyxy, labels, blocks * side, margin)
    n, values = len(xyxy), side * cells.shape[3]
    by_block = cells.reshape(n, blocks, side, blocks, values).transpose(0, 1, 3, 2, 4)
    sides = np.maximum(xyxy[:, 2:] - xyxy[:, :2], 1e-3)
    room = np.hstack([xyxy[:, :2], np.array(scene.image.shape[1::-1]) - xyxy[:, 2:]])
    at_edge = (1 - room / np.tile(sides, 2) * 4).clip(0, 2)
    extras = np.column_stack([2 * np.log(sides[:, 0] / sides[:, 1]), at_edge])
    return by_block.reshape(n, blocks**2, side * values), extras.astype(np.float32)


@attrs.frozen(eq=False)
class Ensemble(FittedRefiner):
    """Attributes:
    layers: each of `network.LAYERS`, stacked over the networks.
    folds: the fold that each network did not learn from.
    """

    layers: Sequence[Floats]
    folds: Sequence[int]
    blocks: int
    side: int
    margin: float

    def __attrs_post_init__(self) -> None:
        if not (0 < self.blocks <= 32 and 0 < self.side <= 8 and 0 <= self.margin <= 4):
            raise ValueError("the grid is out of range")

    def predict(self, scene: Scene, xyxy: Floats, labels: Ints) -> Floats:
        """The networks' mean outputs; for a training image, those of the one that never saw it."""
        members = [i for i, fold in enumerate(self.folds) if fold == scene.fold]
        parts = []
        for start in range(0, len(xyxy), 256):
            rows = slice(start, start + 256)
            inputs = look(scene, xyxy[rows], labels[rows], self.blocks, self.side, self.margin)
            outputs = [
                network.forward([layer[member] for layer in self.layers], *inputs)[0]
                for member in members or range(len(self.folds))
            ]
            parts.append(sum(outputs) / len(outputs))
        return np.concatenate(parts)


@attrs.frozen
class NetworkRefiner(Refiner):
    """The fields and the training that such refiners share."""

    blocks: int = bounded(6, 1, 32)
    side: int = bounded(2, 1, 8)
    margin: float = bounded(0.25, 0, 4)
    filters: int = bounded(32, 1, 1024)
    hidden: int = bounded(64, 1, 4096)
    steps: int = bounded(1000, 1, 1_000_000)
    rate: float = bounded(0.003, 0, 1)
    decay: float = bounded(0.1, 0, 10)
    dropout: float = bounded(0.2, 0, 0.9)
    noise: float = bounded(0.0, 0, 10)
    jitters: int = bounded(8, 0, 1000)
    per_image: int = bounded(200, 1)

    def record(self, scene: Scene, xyxy: Floats, labels: Ints) -> Looks:
        blocks, extras = look(scene, xyxy, labels, self.blocks, self.side, self.margin)
        scales = np.abs(blocks).max(axis=(1, 2), initial=1e-12) / 127
        codes = np.rint(blocks / scales[:, None, None]).astype(np.int8)
        return Looks(codes, scales, extras, scene.fold or 0)

    def train(
        self, looks: Sequence[Looks], outputs: int, gradient: network.Gradient, context: Context
    ) -> tuple[dict[str, Any], "Predictor"]:
        """The fields of an `Ensemble`, and its out-of-fold outputs for the training samples."""
        rows = [row for part in looks for row in part.codes]  # views: joining would double them
        scales = np.concatenate([part.scales for part in looks])
        extras = np.concatenate([part.extras for part in looks])
        folds = np.concatenate([np.full(len(part.scales), part.fold) for part in looks])

        def decode(samples: Ints) -> Floats:
            blocks: Floats = np.array([rows[i] for i in samples], np.float32)
            blocks *= scales[samples, None, None]
            return blocks

        some = decode(np.arange(0, len(rows), len(rows) // 1000 + 1))
        mean, spread = some.mean(axis=(0, 1)), some.std(axis=(0, 1))
        gain = 1 / (spread + 0.2 * spread.mean() + 1e-12)
        tiled_mean, tiled_gain = (np.tile(v, (some.shape[1], 1)) for v in (mean, gain))

        def inputs(samples: Ints) -> tuple[Floats, Floats]:
            blocks = decode(samples)
            blocks -= tiled_mean
            blocks *= tiled_gain
            return blocks, extras[samples]

        schedule = network.Schedule(
            self.filters,
            self.hidden,
            self.steps,
            64,
            self.rate,
            self.decay,
            self.dropout,
            self.noise,
        )
        held_out = np.unique(folds).tolist()

        def fit(fold: int) -> list[Floats]:
            samples = np.flatnonzero((folds != fold) | (len(held_out) == 1))
            block, bias, *rest = network.train(
                inputs, samples, outputs, gradient, schedule, context.child(fold)
            )
            return [gain[:, None] * block, bias - (mean * gain) @ block, *rest]

        networks = context.map(fit, held_out, f"Fitting {self.name}")

        def predict(samples: Ints) -> Floats:
            result = np.empty((len(samples), outputs), np.float32)
            for fold, weights in zip(held_out, networks, strict=True):
                own = np.flatnonzero(folds[samples] == fold)
                for start in range(0, len(own), 256):
                    chosen = samples[own[start : start + 256]]
                    result[own[start : start + 256]] = network.forward(
                        weights, decode(chosen), extras[chosen]
                    )[0]
            return result

        layers = [np.stack(layer) for layer in zip(*networks, strict=True)]
        fields = {
            "layers": layers,
            "folds": held_out,
            "blocks": self.blocks,
            "side": self.side,
            "margin": self.margin,
        }
        return fields, predict


Predictor = Any
