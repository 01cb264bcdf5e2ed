"""EXIF orientations, from 1 (stored upright) to 8, applied to pixels, sizes and boxes."""

import numpy as np

from houghkit.data.arrays import Array, Floats

#: What makes the stored picture upright, in order: swap the axes, mirror x, mirror y.
TURNS = {
    1: (False, False, False),
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}


def turn_size(size: tuple[int, int], orientation: int) -> tuple[int, int]:
    return (size[1], size[0]) if TURNS[orientation][0] else size


def turn_pixels(pixels: Array, orientation: int) -> Array:
    swap, mirror_x, mirror_y = TURNS[orientation]
    pixels = pixels.swapaxes(0, 1) if swap else pixels
    return np.ascontiguousarray(pixels[:: -1 if mirror_y else 1, :: -1 if mirror_x else 1])


def turn_boxes(xyxy: Floats, orientation: int, upright_size: tuple[int, int]) -> Floats:
    """Boxes on the stored picture, moved to the upright one."""
    swap, *mirrors = TURNS[orientation]
    turned = xyxy[:, [1, 0, 3, 2]] if swap else xyxy.copy()
    for axis in np.flatnonzero(mirrors):
        turned[:, [axis, axis + 2]] = upright_size[axis] - turned[:, [axis + 2, axis]]
    return turned


def unturn_boxes(xyxy: Floats, orientation: int, upright_size: tuple[int, int]) -> Floats:
    """Boxes on the upright picture, moved to the stored one."""
    inverse = {6: 8, 8: 6}.get(orientation, orientation)
    return turn_boxes(xyxy, inverse, turn_size(upright_size, orientation))
