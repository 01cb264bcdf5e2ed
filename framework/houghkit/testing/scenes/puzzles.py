"""Figures that each pose one problem to a detector."""

from collections.abc import Iterable

import numpy as np
from numpy.random import Generator

from houghkit.testing.scenes.shapes import (
    INK,
    WHITE,
    Figure,
    Shape,
    hsv,
    mirrored,
    oval,
    paired,
    polygon,
    rectangle,
    shifted,
)

_VIEWS = ("Frontal", "Rear", "Top")
_PERIOD = 12


def totem(rng: Generator) -> Figure:
    """Three pairs of tiles in a square, in one of three symmetric views."""
    view = int(rng.integers(3))
    return Figure(_tiles([view] * 3), _VIEWS[view])


def ghost(rng: Generator) -> Figure:
    """A totem with one pair of tiles from each view, every tile where its view has it."""
    return Figure(_tiles(rng.permutation(3).tolist()))


def _tiles(view_of_row: Iterable[int]) -> list[Shape]:
    shapes = []
    for row, view in enumerate(view_of_row):
        # Every mark occurs in every row, so a patch cannot place the centre without the view.
        marks = [
            [oval(WHITE, 0, 0, 5.5), oval(INK, 0, 0, 2)],
            [polygon(WHITE, (-6, 5), (6, 5), (0, -6))],
            [rectangle(WHITE, -6, -5.5, 6, -2), rectangle(WHITE, -6, 2, 6, 5.5)],
        ]
        tile = [rectangle(hsv(view / 3, 0.9, 0.85), -8, -8, 8, 8), *marks[(view + row) % 3]]
        shapes += paired(*shifted(tile, (28, 28 * row)))
    return shapes


def frame(rng: Generator) -> Figure:
    """The corners of a lattice of 5 × 5 beads, and about a third of its other beads."""
    return _beads(at for at in np.ndindex(5, 5) if set(at) <= {0, 4} or rng.random() < 0.35)


def lattice(rng: Generator) -> Figure:
    """A field of the frame's beads, which holds a whole frame at every step."""
    return _beads(np.ndindex(*rng.integers(9, 12, size=2)))


def _beads(places: Iterable[tuple[int, ...]]) -> Figure:
    bead = [oval(hsv(0.14), 0, 0, 4.5), oval(INK, 0, 0, 1.5)]
    return Figure([shape for at in places for shape in shifted(bead, np.multiply(at, _PERIOD))])


def cell(rng: Generator) -> Figure:
    """A disc with a nucleus, 20 pixels wide."""
    hue = rng.uniform(0.88, 1)
    return Figure([oval(hsv(hue, 0.45, 1), 0, 0, 10), oval(hsv(hue - 0.15, 0.9, 0.5), 0, 0, 4)])


def pencil(rng: Generator) -> Figure:
    """Sixteen times as long as it is thick."""
    shapes = [
        rectangle(hsv(0.97, 0.4, 1), -80, -5, -70, 5),
        rectangle(WHITE, -70, -5, -63, 5),
        rectangle(hsv(rng.random()), -63, -5, 62, 5),
        polygon(hsv(0.1, 0.35, 1), (62, -5), (80, 0), (62, 5)),
        polygon(INK, (73, -2), (80, 0), (73, 2)),
    ]
    return Figure(mirrored(shapes), "Left") if rng.random() < 0.5 else Figure(shapes, "Right")


def house(rng: Generator) -> Figure:
    """A wide, a square or a tall building."""
    columns, floors = [(6, 1), (3, 2), (2, 5)][rng.integers(3)]
    width, height = 16 * columns + 4, 16 * floors + 4
    window = [rectangle(hsv(0.57, 0.7, 0.6), 5, 5, 15, 15)]
    shapes = [
        rectangle(hsv(rng.random(), 0.25, 1), 0, 0, width, height),
        polygon(hsv(0.02), (-3, 0), (8, -13), (width - 8, -13), (width + 3, 0)),
    ]
    for column, floor in np.ndindex(columns, floors):
        shapes += shifted(window, (16 * column, 16 * floor))
    return Figure(shapes)


def rocket(rng: Generator) -> Figure:
    """An upright figure whose box changes as it turns."""
    paint = hsv(rng.random())
    shapes = [
        *paired(polygon(paint, (8, 4), (19, 22), (19, 30), (6, 22))),
        polygon(WHITE, (-8, 24), (-12, 4), (-10, -14), (10, -14), (12, 4), (8, 24)),
        polygon(paint, (-10, -14), (-6, -24), (0, -31), (6, -24), (10, -14)),
        oval(hsv(0.57), 0, -2, 5.5),
    ]
    return Figure(shapes)


def right_sign(_: Generator) -> Figure:
    """A round sign whose arrow points right."""
    arrow = [(-17, -5), (0, -5), (0, -15), (19, 0), (0, 15), (0, 5), (-17, 5)]
    return Figure([oval(WHITE, 0, 0, 26), oval(hsv(0.6, 0.9), 0, 0, 23), polygon(WHITE, *arrow)])


def left_sign(rng: Generator) -> Figure:
    """The mirror image of `right_sign`."""
    return Figure(mirrored(right_sign(rng).shapes))
