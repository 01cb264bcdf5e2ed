"""Networks that look at the features in and around boxes, one for each fold of the images."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from houghkit.components import Context, FittedRefiner, Refiner, Scene, bounded
from houghkit.data.arrays import Floats, Ints
from houghkit_plugins.refiners import network
from houghkit_plugins.refiners.looks import Looks, View

#: Boxes are looked at this many at a time, which bounds the memory.
CHUNK = 128


@attrs.frozen(eq=False)
class Ensemble(FittedRefiner):
    """The networks of a refiner.

    Attributes:
        layers: each of a network's arrays, stacked over the networks.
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
        view = View(self.blocks, self.side, self.margin)

        def outputs(start: int) -> Floats:
            chunk = np.s_[start : start + CHUNK]
            return self._outputs(scene.fold, *view.look(scene, xyxy[chunk], labels[chunk]))

        return np.vstack(scene.context.map(outputs, range(0, len(xyxy), CHUNK)))

    def predict_held_out(self, looks: Looks, samples: Ints) -> Floats:
        """The outputs for some training samples, each from the network that never saw it."""
        outputs = np.empty((len(samples), self.layers[-1].shape[1]), np.float32)
        for fold in self.folds:
            own = np.flatnonzero(looks.folds[samples] == fold)
            for chunk in (own[start : start + CHUNK] for start in range(0, len(own), CHUNK)):
                outputs[chunk] = self._outputs(fold, *looks.decode(samples[chunk]))
        return outputs

    def _outputs(self, fold: int | None, blocks: Floats, extras: Floats) -> Floats:
        members = [self.folds.index(fold)] if fold in self.folds else range(len(self.folds))
        networks = ([layer[member] for layer in self.layers] for member in members)
        outputs = [network.forward(weights, blocks, extras)[0] for weights in networks]
        mean: Floats = np.mean(outputs, axis=0)
        return mean


@attrs.frozen
class NetworkRefiner(Refiner):
    """The fields and the training that such refiners share.

    Attributes:
        blocks: a box and its margin are divided into so many blocks each way,
        side: and each block into so many cells each way.
        margin: how far the grid reaches past the box, as a share of its sides.
        filters: the width of the layer that reads each block.
        hidden: the width of the next layer; with over two classes it grows as their root.
        steps: batches to train on; with over two classes they grow in step.
        dropout: the share of the first layer's outputs that each training step drops.
        noise: how far each training sample's channels are shifted, in standard deviations.
        jitters: how many boxes near each object are learned from, besides the hypotheses.
        spread: how far those are off at most, as a standard deviation in shares of a side.
        per_image: the most boxes of an image to learn from.
    """

    blocks: int = bounded(5, 1, 32)
    side: int = bounded(2, 1, 8)
    margin: float = bounded(0.25, 0, 4)
    filters: int = bounded(32, 1, 1024)
    hidden: int = bounded(64, 1, 4096)
    steps: int = bounded(1000, 1, 1_000_000)
    dropout: float = bounded(0.3, 0, 0.9)
    noise: float = bounded(0.5, 0, 10)
    jitters: int = bounded(8, 1, 1000)
    spread: float = bounded(0.24, 0, 1)
    per_image: int = bounded(200, 3)

    @property
    def view(self) -> View:
        return View(self.blocks, self.side, self.margin)

    def train(
        self,
        looks: Looks,
        n_classes: int,
        outputs: int,
        gradient: network.Gradient,
        context: Context,
    ) -> dict[str, Any]:
        """The fields of an `Ensemble`."""
        some, _ = looks.decode(np.arange(0, len(looks), len(looks) // 1000 + 1))
        mean, spread = some.mean(axis=(0, 1)), some.std(axis=(0, 1))
        # A channel that hardly varies is mostly rounding, and is not blown up.
        gain = 1 / (spread + 0.2 * spread.mean() + 1e-6)
        tiled_mean, tiled_gain = (np.tile(values, (some.shape[1], 1)) for values in (mean, gain))

        def standardised(samples: Ints) -> tuple[Floats, Floats]:
            blocks, extras = looks.decode(samples)
            blocks -= tiled_mean
            blocks *= tiled_gain
            return blocks, extras

        growth, folds = max(n_classes / 2, 1), np.unique(looks.folds).tolist()
        hidden, steps = round(self.hidden * growth**0.5), round(self.steps * growth)
        plan = network.Plan(self.filters, hidden, outputs, steps, self.dropout, self.noise)

        def fit(fold: int) -> list[Floats]:
            samples = np.flatnonzero((looks.folds != fold) | (len(folds) == 1))
            weights = network.train(standardised, samples, gradient, plan, context.child(fold))
            block, bias, *rest = weights
            return [gain[:, None] * block, bias - (mean * gain) @ block, *rest]

        networks = context.map(fit, folds, f"Fitting {self.name}")
        layers = [np.stack(layer) for layer in zip(*networks, strict=True)]
        return {"layers": layers, "folds": folds, **attrs.asdict(self.view)}
