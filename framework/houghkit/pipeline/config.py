"""Every setting of a detector.

Lengths are in pixels of a pyramid level. Limits on images hold for up to three classes, and grow
in step with more.
"""

import math
from typing import Literal

import attrs

from houghkit.components import Codebook, Evaluator, Features, Latent, Potential, Refiner, bounded
from houghkit.core.accumulator import MAX_SIGMA


@attrs.frozen
class ObjectsConfig:
    """The size that objects are scaled to.

    Attributes:
        measure: what `size` measures: the square root of the area, the longer side or the height.
        size: an object's size on the level where it is found.
        max_scale: images are searched at a larger scale only for a class of small objects.
        min_size: such a class first gets a smaller size, down to this.
        min_shorter_side: an object is scaled further where its shorter side would be below this.
        partly_labelled: whether the images may hold objects that have no box.
    """

    measure: Literal["root-area", "longer-side", "height"] = "root-area"
    size: float = bounded(48.0, 4, 1024)
    min_size: float = bounded(1024.0, 4, 1024)
    max_scale: float = bounded(1.0, 0.01, 16)
    min_shorter_side: float = bounded(0.0, 0, 1024)
    partly_labelled: bool = False


@attrs.frozen
class PyramidConfig:
    """The scales that are searched.

    Attributes:
        levels_per_octave: how many levels halve the scale.
        top: the scale of the largest level; 0 takes it from the smallest training boxes.
        max_top: the most that `top` is then.
        levels: how many levels; 0 takes it from the largest training boxes.
    """

    levels_per_octave: float = bounded(4.0, 0.5, 16)
    top: float = bounded(0.0, 0, 16)
    max_top: float = bounded(8.0, 0.01, 16)
    levels: int = bounded(0, 0, 128)


@attrs.frozen
class AugmentConfig:
    """Changed copies of the training images.

    Attributes:
        mirror: whether to add mirror images. Turn it off for text and signs.
        rotation: copies are turned by up to this many degrees either way.
        scale: copies are enlarged or reduced by up to this factor.
        stretch: copies have their aspect ratio changed by up to this factor.
        lighting: mirror images and copies have their gamma changed by up to this factor, and
            their brightness and colour by less.
        crowding: in those, the chance that an object is pasted again on either side of itself.
        copies: how many such copies each image gets; 0 for more the wider those ranges are.
        min_objects: more copies are made, up to 16, until there are this many objects.
        max_images: the most images to learn from, copies included.
    """

    mirror: bool = True
    rotation: float = bounded(0.0, 0, 180)
    scale: float = bounded(1.0, 1, 8)
    stretch: float = bounded(1.0, 1, 4)
    lighting: float = bounded(1.0, 1, 8)
    crowding: float = bounded(0.0, 0, 1)
    copies: int = bounded(0, 0, 256)
    min_objects: int = bounded(0, 0)
    max_images: int = bounded(100_000, 1)


@attrs.frozen
class PatchesConfig:
    """The voters, and how they are sampled. Each partition of a codebook gets its own draw.

    Attributes:
        size: a patch's side; rounded to cells of the feature map.
        stride: the distance between voters, and the accumulator's cell; rounded likewise.
        context: patches are taken this share of an object's width and height beyond its box.
        objects: the most objects of a class in one draw.
        positives: object patches in a draw, times the square root of the number of classes.
        negatives: background patches in a draw, times the same.
        background: "empty-images" takes it from images without the classes, where there are
            enough. Otherwise it is whatever lies outside the boxes.
        hard_rounds: how many times the codebook is fitted again, with its false alarms.
        memory: megabytes for the features of all sampled objects and background.
    """

    size: int = bounded(16, 1, 256)
    stride: int = bounded(1, 1, 64)
    context: float = bounded(0.0, 0, 2)
    objects: int = bounded(200, 1)
    positives: int = bounded(50_000, 1, 10_000_000)
    negatives: int = bounded(50_000, 1, 10_000_000)
    background: Literal["outside-boxes", "empty-images"] = "outside-boxes"
    hard_rounds: int = bounded(0, 0, 16)
    memory: int = bounded(500, 1)


@attrs.frozen
class VotingConfig:
    """Voting and the greedy loop.

    Attributes:
        gate: only entries whose class probability is above this vote.
        sigma: of the Gaussian that smooths the votes.
        size_bias: votes are multiplied by this power of the size of the objects on their level.
        support: a patch supports a peak if it adds more than this,
        relative_support: and more than this share of the peak.
        removal: the share of their votes that supporting patches lose.
        count: hypotheses for each class and image.
        stop: "count" stops at exactly that. "floor" takes `count` / √classes, then goes on down
            to a score learned in training, so that a crowd is never cut short.
        max_overlap: of two detections of a class that overlap more, the worse is dropped.
    """

    gate: float = bounded(0.5, 0, 1)
    sigma: float = bounded(1.25, 0.1, 256)
    size_bias: float = bounded(0.0, -0.5, 0.5)
    support: float = bounded(0.0, 0)
    relative_support: float = bounded(0.0, 0, 1)
    removal: float = bounded(1.0, 0, 1)
    count: int = bounded(40, 1, 1_000_000)
    stop: Literal["count", "floor"] = "count"
    max_overlap: float = bounded(1.0, 0, 1)

    def share(self, n_classes: int) -> int:
        """The hypotheses that each class gets, however low their scores."""
        return self.count if self.stop == "count" else math.ceil(self.count / math.sqrt(n_classes))


@attrs.frozen
class HypothesesConfig:
    """The hypotheses that a latent learner learns from.

    Attributes:
        images: the most images to search.
        count: hypotheses for each class and image.
        positive: a hypothesis that overlaps an object by more than this is positive,
        negative: and one that overlaps every object by less than this is negative.
        max_negatives: of each class's negatives, only so many of the highest are kept.
        rescalings: each object and its mirror image give further positives at so many scales.
        self_votes: whether a training image's own objects may vote on it.
    """

    images: int = bounded(300, 1)
    count: int = bounded(100, 1, 1_000_000)
    positive: float = bounded(0.6, 0, 1)
    negative: float = bounded(0.3, 0, 1)
    max_negatives: int = bounded(20_000, 1)
    rescalings: int = bounded(3, 0, 64)
    self_votes: bool = False


@attrs.frozen
class Config:
    """A detector's components and settings.

    Attributes:
        shared_codebook: whether all classes share one codebook, or each has its own.
        refining_images: the most images, copies included, that the refiners learn from.
        calibration_images: the most images that scores and thresholds are learned from.
        cache: megabytes of disk for costly features during training.
    """

    features: Features
    codebook: Codebook
    latent: Latent
    potentials: tuple[Potential, ...] = ()
    refiners: tuple[Refiner, ...] = ()
    evaluators: tuple[Evaluator, ...] = ()
    objects: ObjectsConfig = ObjectsConfig()
    pyramid: PyramidConfig = PyramidConfig()
    augment: AugmentConfig = AugmentConfig()
    patches: PatchesConfig = PatchesConfig()
    voting: VotingConfig = VotingConfig()
    hypotheses: HypothesesConfig = HypothesesConfig()
    shared_codebook: bool = True
    refining_images: int = bounded(300, 1)
    calibration_images: int = bounded(150, 1)
    cache: int = bounded(8000, 0)

    def __attrs_post_init__(self) -> None:
        if self.voting.sigma > MAX_SIGMA * self.grid.step:
            raise ValueError(f"voting.sigma must be at most {MAX_SIGMA} times patches.stride")

    @property
    def grid(self) -> "Grid":
        cell = self.features.stride
        patch, step = (
            cell * max(1, round(n / cell)) for n in (self.patches.size, self.patches.stride)
        )
        return Grid(cell, patch, step)


def for_classes(images: int, n_classes: int) -> int:
    """A limit on images, which holds for up to three classes and grows in step with more."""
    return images * max(n_classes, 3) // 3


@attrs.frozen
class Grid:
    """Where a level's voters are: voter (r, c) is centred on ((c + ½) × step, (r + ½) × step).

    Attributes:
        cell: the side of a feature map's cell, of which the other two are multiples.
        patch: a patch's side.
        step: the distance between voters.
    """

    cell: int
    patch: int
    step: int

    @property
    def padding(self) -> float:
        """How far the first patch, and with it the feature map, starts before the level."""
        return (self.patch - self.step) / 2

    def cells(self, voters: int) -> int:
        """How many cells of a feature map a line of voters covers."""
        return ((voters - 1) * self.step + self.patch) // self.cell
