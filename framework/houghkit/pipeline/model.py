"""Everything that training learns. Each stage of training fills in some of it."""

from typing import Any

import attrs
import numpy as np

from houghkit.components import FittedCodebook, FittedRefiner, Gate
from houghkit.core.table import VoteTable
from houghkit.data.arrays import Bools, Floats, Ints, Names
from houghkit.data.pixels import PixelFormat
from houghkit.pipeline.config import Config


@attrs.frozen
class Extent:
    """The size that a class's objects are scaled to, and its pyramid levels, `first` to `last`."""

    size: float
    first: int
    last: int


@attrs.frozen(eq=False)
class InstanceTable:
    """The training instances of a class, as columns.

    Attributes:
        sizes: (n, 2) float32 width and height, in level pixels.
        views: view labels; empty for none.
        examples: the training example, an image or a changed copy of one, that each is in.
        objects: which of that image's boxes each is.
        images: that image's place in the training data,
        files: and its file's name.
        mirrored: whether the copy is a mirror image.
    """

    sizes: Floats
    views: Names
    examples: Ints
    objects: Ints
    images: Ints
    files: Names
    mirrored: Bools


@attrs.frozen(eq=False)
class Votes:
    """A class's sampled patches, by entry: the arrays that `VoteTable` describes."""

    starts: Ints
    offsets: Ints
    instances: Ints
    weights: Floats


@attrs.frozen
class Calibration:
    """A score s becomes the probability 1 / (1 + exp(−slope × s − bias)).

    Attributes:
        threshold: the probability from which a detection is reported by default.
        figures: how the class did out of fold: objects, ap, precision, recall, count_error.
    """

    slope: float = 1.0
    bias: float = 0.0
    threshold: float = 0.0
    figures: dict[str, float] = attrs.field(factory=dict)


@attrs.frozen(eq=False)
class ClassModel:
    """What is learned for one class.

    Attributes:
        latent: W, (groups, instances) float32.
        record: what the latent learner noted.
        floor: the greedy loop stops at peaks this low, where the config says so.
    """

    name: str
    extent: Extent
    instances: InstanceTable
    votes: Votes
    latent: Floats
    record: dict[str, Any] = attrs.field(factory=dict)
    floor: float = 0.0
    calibration: Calibration = Calibration()


@attrs.frozen(eq=False)
class Head:
    """A codebook, and the classes that it serves.

    Attributes:
        labels: the classes' indices in the model.
        slots: how many entries the codebook assigns to a patch.
        digest: equal for equal codebooks, which lets models share their assignments.
        gates: one for each potential, with a column for each of `labels`.
        background: (n, 2) the image and entry of each background patch; empty after training.
    """

    labels: tuple[int, ...]
    codebook: FittedCodebook
    slots: int
    digest: str
    background: Ints
    gates: tuple[Gate, ...] = ()


@attrs.frozen(eq=False)
class Model:
    """Heads over one feature pyramid.

    Attributes:
        scales: each pyramid level's, the largest first.
        from_crops: whether the training objects filled their images, and so had no surroundings.
        suspects: (n, 6) example, class and box of likely unlabelled objects; empty after training.
    """

    config: Config
    pixels: PixelFormat
    scales: tuple[float, ...]
    from_crops: bool
    classes: tuple[ClassModel, ...]
    heads: tuple[Head, ...]
    suspects: Floats
    refiners: tuple[FittedRefiner, ...] = ()

    def vote_table(
        self, label: int, weights: Floats | None = None, latent: Floats | None = None
    ) -> VoteTable:
        """A class's table for the core, optionally with other entry weights or another W."""
        learned = self.classes[label]
        return VoteTable(
            learned.votes.starts,
            learned.votes.offsets,
            learned.votes.instances,
            learned.votes.weights if weights is None else weights,
            learned.latent if latent is None else latent,
            learned.instances.sizes / np.float32(self.config.grid.step),
            next(head.slots for head in self.heads if label in head.labels),
        )

    def with_classes(self, **columns: Any) -> "Model":
        """This model with some fields of its classes replaced; each argument has one per class."""
        classes = [
            attrs.evolve(learned, **{field: column[label] for field, column in columns.items()})
            for label, learned in enumerate(self.classes)
        ]
        return attrs.evolve(self, classes=tuple(classes))
