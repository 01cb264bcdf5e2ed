"""Figures made of filled polygons, and their anti-aliased painting."""

import colorsys
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import attrs
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from houghkit.data.arrays import Floats

Colour: TypeAlias = tuple[int, ...]

INK, WHITE = (28, 28, 36), (248, 248, 244)

_OVERSAMPLING = 3
_ANGLES = np.linspace(0, 2 * np.pi, 28, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


class Shape(NamedTuple):
    colour: Colour
    points: Floats


def hsv(hue: float, saturation: float = 0.8, value: float = 0.92) -> Colour:
    return tuple(round(255 * part) for part in colorsys.hsv_to_rgb(hue % 1, saturation, value))


def polygon(colour: Colour, *corners: tuple[float, float]) -> Shape:
    return Shape(colour, np.array(corners, dtype=np.float64))


def rectangle(colour: Colour, x1: float, y1: float, x2: float, y2: float) -> Shape:
    return polygon(colour, (x1, y1), (x2, y1), (x2, y2), (x1, y2))


def oval(colour: Colour, x: float, y: float, x_radius: float, y_radius: float = 0) -> Shape:
    return Shape(colour, _CIRCLE * (x_radius, y_radius or x_radius) + (x, y))


def shifted(shapes: Sequence[Shape], offset: ArrayLike) -> list[Shape]:
    return [Shape(colour, points + np.asarray(offset)) for colour, points in shapes]


def mirrored(shapes: Sequence[Shape]) -> list[Shape]:
    return [Shape(colour, points * (-1, 1)) for colour, points in shapes]


def paired(*shapes: Shape) -> list[Shape]:
    """The shapes and their mirror images."""
    return [*shapes, *mirrored(shapes)]


@attrs.frozen(eq=False)
class Figure:
    """Shapes in pixels, from the back to the front, and the name of the view that they show."""

    shapes: Sequence[Shape]
    view: str = ""

    @property
    def box(self) -> Floats:
        points = np.concatenate([shape.points for shape in self.shapes])
        return np.concatenate([points.min(axis=0), points.max(axis=0)])

    def transformed(self, scale: float, degrees: float = 0) -> "Figure":
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        matrix = scale * np.array([[cos, sin], [-sin, cos]])
        return Figure([Shape(colour, points @ matrix) for colour, points in self.shapes], self.view)

    def paint(self, canvas: Image.Image, outline: float) -> None:
        """Paint the shapes, each with a darker rim that is `outline` pixels wide."""
        box = self.box
        corner = np.floor(box[:2] - outline).astype(int)
        size = np.ceil(box[2:] + outline).astype(int) - corner
        sprite = Image.new("RGBA", tuple((size * _OVERSAMPLING).tolist()))
        pen, width = ImageDraw.Draw(sprite), max(round(outline * _OVERSAMPLING), 1)
        for colour, points in self.shapes:
            path = ((points - corner) * _OVERSAMPLING).ravel().tolist()
            pen.polygon(path, colour)
            pen.line(path + path[:2], tuple(part // 3 for part in colour), width)
        sprite = sprite.reduce(_OVERSAMPLING)
        canvas.paste(sprite, tuple(corner.tolist()), sprite)


#: Invents one figure, anywhere in the plane.
Designer: TypeAlias = Callable[[np.random.Generator], Figure]
