"""Laying figures out on photographs."""

import functools
from collections.abc import Mapping
from pathlib import Path

import attrs
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageEnhance, ImageOps

from houghkit.data import Boxes, Sample
from houghkit.data.arrays import Bools, Floats
from houghkit.testing.scenes.shapes import Designer, Figure, shifted

# All of these ship in scikit-image's wheel. The grey ones get a tint.
_PHOTOGRAPHS = {
    "coffee": None,
    "chelsea": None,
    "rocket": None,
    "grass": "#5f9a3c",
    "brick": "#b5654a",
    "gravel": "#9c9482",
}
_ATTEMPTS = 100
_MARGIN = 2
_OUTLINE = 0.9


@attrs.frozen
class Recipe:
    """What a set of scenes holds. A pair is a range, with both its ends.

    Attributes:
        objects: the designer of each class.
        count: objects in a scene; one that finds no room is left out.
        scale: factors on the size at which a figure was designed.
        rotation: the most degrees that a figure turns either way.
        overlap: the share of a box that may lie on earlier ones. Above 0, figures huddle.
        decoy: the designer of figures that get no box.
        decoys: how many of those a scene has.
        size: a scene's width and height, before magnification.
        contrast: of the photograph, from 0 for flat grey to 1.
        magnification: enlarges the same scenes.
        labelled: the chance that an object gets its box; the pixels stay the same.
    """

    objects: Mapping[str, Designer]
    count: tuple[int, int] = (2, 4)
    scale: tuple[float, float] = (0.85, 1.15)
    rotation: float = 0
    overlap: float = 0
    decoy: Designer | None = None
    decoys: tuple[int, int] = (1, 2)
    size: tuple[int, int] = (320, 240)
    contrast: float = 0.7
    magnification: float = 1
    labelled: float = 1

    def sample(self, name: str, rng: Generator) -> Sample:
        """One scene, held in memory."""
        canvas = self._background(rng)
        boxes, labels, views = [], [], []
        for label, placed, scale in self._arrange(rng):
            figure = placed.transformed(self.magnification)
            figure.paint(canvas, _OUTLINE * scale * self.magnification)
            if label and rng.random() < self.labelled:
                boxes.append(figure.box)
                labels.append(label)
                views.append(figure.view)
        truth = Boxes(boxes, labels, views=views)
        return Sample(Path(name), truth, canvas.size, pixels=np.array(canvas))

    def _background(self, rng: Generator) -> Image.Image:
        photograph = _photograph(str(rng.choice(list(_PHOTOGRAPHS))))
        size = np.array(self.size)
        crop = size * min(photograph.size / size) * rng.uniform(0.55, 0.99)
        left, top = rng.random(2) * (photograph.size - crop)
        width, height = np.ceil(size * self.magnification).astype(int).tolist()
        region = (left, top, left + crop[0], top + crop[1])
        canvas = photograph.resize((width, height), Image.Resampling.BILINEAR, region)
        return ImageEnhance.Contrast(canvas).enhance(self.contrast)

    def _arrange(self, rng: Generator) -> list[tuple[str, Figure, float]]:
        """Each figure in its place, with its class ("" for a decoy) and its scale."""
        labels = rng.choice(list(self.objects), rng.integers(*self.count, endpoint=True))
        cast = [(label, self.objects[label]) for label in labels.tolist()]
        if self.decoy:
            cast = [("", self.decoy)] * int(rng.integers(*self.decoys, endpoint=True)) + cast
        taken = np.zeros(self.size, dtype=np.bool_)
        arranged, corners = [], list[Floats]()
        for label, design in cast:
            scale = rng.uniform(*self.scale)
            figure = design(rng).transformed(scale, self.rotation * rng.uniform(-1, 1))
            box = figure.box
            corner = self._claim_room(box[2:] - box[:2], taken, corners, rng)
            if corner is not None:
                corners.append(corner)
                placed = Figure(shifted(figure.shapes, corner - box[:2]), figure.view)
                arranged.append((label, placed, scale))
        return arranged

    def _claim_room(
        self, extent: Floats, taken: Bools, corners: list[Floats], rng: Generator
    ) -> Floats | None:
        """A free top-left corner for a box, whose pixels are then marked in `taken[x, y]`."""
        last = np.array(self.size) - extent - _MARGIN
        for _ in range(_ATTEMPTS):
            corner: Floats = _MARGIN + rng.random(2) * (last - _MARGIN)
            if self.overlap and corners and rng.random() < 0.9:
                angle, reach = rng.uniform(0, 2 * np.pi), rng.uniform(1 - self.overlap, 1)
                step = reach * extent * (np.cos(angle), np.sin(angle))
                corner = corners[rng.integers(len(corners))] + step
            if corner.min() < _MARGIN or (corner > last).any():
                continue
            (x1, y1), (x2, y2) = corner.astype(int), np.ceil(corner + extent).astype(int)
            room = taken[x1:x2, y1:y2]
            if np.count_nonzero(room) <= self.overlap * room.size:
                room[:] = True
                return corner
        return None


@functools.cache
def _photograph(name: str) -> Image.Image:
    from skimage import data

    photograph, tint = Image.fromarray(getattr(data, name)()), _PHOTOGRAPHS[name]
    return ImageOps.colorize(photograph, "black", "white", tint) if tint else photograph
