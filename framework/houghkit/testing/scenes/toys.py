"""The demo's objects, each in any colour and seen from the left, the right or the front."""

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
)

_GLASS, _STEEL, _AMBER = (196, 230, 248), (190, 194, 202), (255, 196, 56)


def car(rng: Generator) -> Figure:
    paint = hsv(rng.random())
    body = [(-36, 9), (-36, -4), (-32, -7), (-24, -19), (7, -19), (18, -7), (33, -4), (36, 1)]
    wheel = [oval(INK, 21, 10, 8), oval(_STEEL, 21, 10, 4)]
    right = [
        polygon(paint, *body, (36, 9)),
        polygon(_GLASS, (-27, -7), (-21, -16), (-10, -16), (-10, -7)),
        polygon(_GLASS, (-6, -7), (-6, -16), (5, -16), (13, -7)),
        oval(_AMBER, 32, 0, 2.8, 2.2),
        rectangle((220, 40, 40), -36, -3, -32, 2),
        *paired(*wheel),
    ]
    front = [
        *paired(rectangle(INK, 14, 12, 23, 22), oval(paint, 24, -9, 3.5, 2.5)),
        polygon(paint, (-25, 15), (-25, -1), (-21, -6), (-16, -22), (16, -22), (21, -6), (25, -1),
                (25, 15)),
        polygon(_GLASS, (-17, -6), (-13, -19), (13, -19), (17, -6)),
        *paired(oval(_AMBER, 17, 3, 4.5)),
        rectangle(INK, -9, 1, 9, 7),
        rectangle(_STEEL, -26, 11, 26, 15),
    ]  # fmt: skip
    return _any_view(rng, right, front)


def fish(rng: Generator) -> Figure:
    hue = rng.random()
    scales, fins = hsv(hue), hsv(hue + 0.09, 0.6, 1)
    right = [
        polygon(fins, (-14, 0), (-34, -15), (-29, 0), (-34, 15)),
        polygon(fins, (-10, -10), (-8, -22), (6, -20), (16, -11)),
        polygon(fins, (-4, 12), (-5, 21), (12, 13)),
        oval(scales, 7, 0, 26, 15),
        oval(WHITE, -7, 0, 2.5, 12),
        oval(WHITE, 8, 0, 3, 14.5),
        *_eye(22, -4, 4.2),
        polygon(INK, (33, 2), (26, 4), (31, 5)),
    ]
    front = [
        *paired(polygon(fins, (12, 0), (27, -5), (25, 12), (12, 8))),
        polygon(fins, (-5, -17), (0, -31), (5, -17)),
        *paired(polygon(fins, (3, 17), (11, 27), (11, 13))),
        oval(scales, 0, 0, 17, 21),
        *paired(*_eye(9, -6, 5)),
        oval(fins, 0, 9, 6, 5),
        oval(INK, 0, 9, 2.8, 2.2),
    ]
    return _any_view(rng, right, front)


def owl(rng: Generator) -> Figure:
    hue = rng.random()
    feathers, wing, belly = hsv(hue, 0.6, 0.85), hsv(hue, 0.75, 0.6), hsv(hue, 0.15, 1)
    right = [
        polygon(wing, (-8, 8), (-24, 27), (-2, 22)),
        rectangle(_AMBER, 0, 24, 12, 30),
        oval(feathers, 1, 6, 16, 21),
        oval(belly, 10, 9, 6, 13),
        polygon(wing, (-6, -21), (-7, -33), (5, -25)),
        polygon(_AMBER, (16, -17), (24, -10), (16, -8)),
        oval(feathers, 4, -14, 14, 13),
        polygon(wing, (-10, -3), (1, -2), (3, 9), (-4, 19), (-17, 22), (-15, 6)),
        *_eye(9, -15, 6.5),
    ]
    front = [
        *paired(rectangle(_AMBER, 4, 24, 12, 30), polygon(wing, (6, -24), (18, -33), (17, -17))),
        oval(feathers, 0, 6, 19, 21),
        oval(belly, 0, 11, 10, 13),
        *paired(oval(wing, 18, 7, 5, 14)),
        oval(feathers, 0, -14, 19, 13),
        *paired(*_eye(8, -15, 6.5)),
        polygon(_AMBER, (-3.5, -9), (3.5, -9), (0, -1)),
    ]
    return _any_view(rng, right, front)


def _eye(x: float, y: float, radius: float) -> list[Shape]:
    return [oval(WHITE, x, y, radius), oval(INK, x, y, 0.42 * radius)]


def _any_view(rng: Generator, right: list[Shape], front: list[Shape]) -> Figure:
    views = [Figure(mirrored(right), "Left"), Figure(right, "Right"), Figure(front, "Frontal")]
    return views[rng.integers(len(views))]
