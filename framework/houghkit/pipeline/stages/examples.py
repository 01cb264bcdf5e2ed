"""The training images, and their changed copies."""

import itertools
import math
import re
from collections.abc import Sequence

import attrs
import numpy as np
from PIL import Image

from houghkit.components import Context, Truth
from houghkit.data import Dataset
from houghkit.data.arrays import Bytes, Floats, Names
from houghkit.pipeline.config import AugmentConfig, for_classes
from houghkit.pipeline.stages.retouching import Twin, random_tones, random_twins, with_twins

MOST_EXTRA_COPIES = 16
#: Unless the config says how many, there is a copy for every so many degrees and such a factor.
TURN, ZOOM = 15, 1.3

_OPPOSITE = {"left": "right", "right": "left"}


@attrs.frozen(eq=False)
class Example:
    """An image of a dataset, or a changed copy of it.

    Attributes:
        image: its place in the dataset.
        size: the copy's (width, height).
        truth, views: the copy's objects, in the order of the image's boxes, and then its twins.
        light: a factor and a seed for `random_tones`; None for the image's own light.
        twins: the boxes after any mirroring, and what is then pasted in.
        warp: the 2×2 map applied last, about the centre; None for none.
    """

    image: int
    size: tuple[int, int]
    truth: Truth
    views: Names
    mirrored: bool = False
    light: tuple[float, int] | None = None
    twins: tuple[Floats, list[Twin]] | None = None
    warp: Floats | None = None

    @property
    def is_original(self) -> bool:
        return not self.mirrored and self.warp is None

    @property
    def own_boxes(self) -> int:
        """How many of the first boxes are no twins."""
        return len(self.twins[0] if self.twins else self.truth.xyxy)

    def render(self, pixels: Bytes) -> Bytes:
        """The copy's pixels, from the image's."""
        if self.light:
            factor, seed = self.light
            tones = random_tones(factor, pixels.shape[2], np.random.default_rng(seed))
            pixels = np.dstack([table.take(pixels[..., i]) for i, table in enumerate(tones.T)])
        if self.mirrored:
            # Whole pixels move much faster than their bytes.
            whole = pixels.view(f"V{pixels.shape[2]}")
            pixels = np.ascontiguousarray(whole[:, ::-1]).view(np.uint8)
        if self.twins:
            pixels = with_twins(pixels, *self.twins)
        if self.warp is None:
            return pixels
        back = np.linalg.inv(self.warp)
        shift = np.array(pixels.shape[1::-1]) / 2 - back @ self.size / 2
        affine = np.column_stack([back, shift]).ravel().tolist()
        bands = [
            Image.fromarray(band).transform(
                self.size,
                Image.Transform.AFFINE,
                affine,
                Image.Resampling.BILINEAR,
                fillcolor=int(np.median(band[::8, ::8])),
            )
            for band in pixels.transpose(2, 0, 1)
        ]
        return np.dstack([np.asarray(band) for band in bands])

    def mirror(self) -> "Example":
        width = self.size[0]
        xyxy = self.truth.xyxy[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [width, 0, width, 0]
        views = np.array([mirror_view(view) for view in self.views], np.str_)
        truth = attrs.evolve(self.truth, xyxy=xyxy)
        return attrs.evolve(self, truth=truth, views=views, mirrored=True)

    def retouched(self, config: AugmentConfig, rng: np.random.Generator) -> "Example":
        """This in other light and with twins, as far as the config asks for them."""
        light = (config.lighting, int(rng.integers(2**31))) if config.lighting > 1 else None
        xyxy, objects = self.truth.xyxy, np.flatnonzero(~self.truth.ignore)
        twins = random_twins(xyxy, objects, self.size, config.crowding, rng)
        if not twins:
            return attrs.evolve(self, light=light)
        rows = np.append(np.arange(len(xyxy)), [twin.source for twin in twins])
        _, *columns = (column[rows] for column in attrs.astuple(self.truth, recurse=False))
        truth = Truth(np.vstack([xyxy, *(twin.box for twin in twins)]), *columns)
        return attrs.evolve(
            self, truth=truth, views=self.views[rows], light=light, twins=(xyxy, twins)
        )

    def warped(self, warp: Floats) -> "Example":
        """A box becomes that of the ellipse in it: its turned corners would make it too large."""
        size = np.ceil(np.abs(warp) @ self.size)
        low, high = self.truth.xyxy[:, :2], self.truth.xyxy[:, 2:]
        centres = (low + high - self.size) / 2 @ warp.T + size / 2
        radii = np.sqrt(((high - low) / 2) ** 2 @ (warp**2).T)
        truth = attrs.evolve(self.truth, xyxy=np.hstack([centres - radii, centres + radii]))
        return attrs.evolve(self, size=(int(size[0]), int(size[1])), truth=truth, warp=warp)


def mirror_view(view: str) -> str:
    """A view label with left and right exchanged, in the same letter case."""

    def opposite(found: re.Match[str]) -> str:
        word, other = found[0], _OPPOSITE[found[0].lower()]
        return other.upper() if word.isupper() else other.title() if word.istitle() else other

    return re.sub(r"(?<![a-z])(?:left|right)|Left|Right|(?<![A-Z])(?:LEFT|RIGHT)", opposite, view)


def originals(data: Dataset, classes: Sequence[str]) -> list[Example]:
    """Each image as it is, with its boxes of these classes."""
    indices, examples = {name: label for label, name in enumerate(classes)}, []
    for image, sample in enumerate(data):
        boxes = sample.boxes[np.isin(sample.boxes.labels, classes)]
        labels = np.array([indices[name] for name in boxes.labels], np.int32)
        truth = Truth(boxes.xyxy, labels, boxes.ignore, boxes.crowd)
        examples.append(Example(image, sample.size, truth, boxes.views))
    return examples


def augmented(images: list[Example], config: AugmentConfig, context: Context) -> list[Example]:
    """The images and their copies, in rounds that each show every image once.

    Later stages take only the first examples. Those are the originals, unless the config asks
    for more than slight changes: then each round holds every kind of copy.
    """
    rng = context.rng("augment")
    images = balanced_order(images, rng)
    rounds = [images, [image.mirror() for image in images]] if config.mirror else [images]
    wanted = config.copies or int(config.rotation // TURN + math.log(config.scale, ZOOM) // 1)
    warps: list[list[Floats | None]] = [[None] * len(images) for _ in rounds]
    if config.rotation or config.crowding or max(config.scale, config.stretch, config.lighting) > 1:
        objects = sum(int((~image.truth.ignore).sum()) for image in images)
        needed = min(math.ceil(config.min_objects / objects) - len(rounds), MOST_EXTRA_COPIES)
        plain = list(zip(*rounds, strict=True))
        for copy in range(max(wanted, needed)):
            rounds.append([kinds[(copy + kinds[0].image) % len(kinds)] for kinds in plain])
            warps.append([_random_warp(config, rng) for _ in images])

    def example(turn: int, i: int) -> Example:
        copy = (turn + i * bool(wanted)) % len(rounds)
        source, warp = rounds[copy][i], warps[copy][i]
        if copy:
            source = source.retouched(config, context.rng("retouch", copy, source.image))
        return source if warp is None else source.warped(warp)

    turns = itertools.product(range(len(rounds)), range(len(images)))
    n_classes = len({label for image in images for label in image.truth.labels})
    kept = itertools.islice(turns, for_classes(config.max_images, n_classes))
    return list(itertools.starmap(example, kept))


def balanced_order(images: list[Example], rng: np.random.Generator) -> list[Example]:
    """A random order in which classes take turns, so that any first few hold the rare ones too."""
    shuffled = [images[i] for i in rng.permutation(len(images))]
    seen: dict[int, int] = {}
    turns = []
    for image in shuffled:
        present = set(image.truth.labels[~image.truth.ignore].tolist()) or {-1}
        seen |= {label: seen.get(label, 0) + 1 for label in present}
        turns.append(min(seen[label] for label in present))
    return [shuffled[i] for i in np.argsort(turns, kind="stable")]


def _random_warp(config: AugmentConfig, rng: np.random.Generator) -> Floats:
    turn, zoom, stretch = rng.uniform(-1, 1, 3)
    cos, sin = (f(math.radians(turn * config.rotation)) for f in (math.cos, math.sin))
    sides = config.scale**zoom * config.stretch ** (np.array([0.5, -0.5]) * stretch)
    warp: Floats = np.array([[cos, -sin], [sin, cos]]) * sides
    return warp
