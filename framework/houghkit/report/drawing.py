"""Detections drawn on their image."""

import colorsys
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from houghkit.data import Detections, load_image
from houghkit.data.arrays import Array

_GOLDEN_SECTION = 0.381966
#: Labels stop once they cover this share of the picture.
_MOST_COVERED = 0.15


def class_colour(label: str, classes: Sequence[str] = ()) -> tuple[int, ...]:
    """A light colour that is the same in every picture; those of `classes` lie far apart."""
    step = list(classes).index(label) if label in classes else zlib.crc32(label.encode())
    rgb = colorsys.hls_to_rgb((0.14 + step * _GOLDEN_SECTION) % 1, 0.66, 1)
    return tuple(round(255 * part) for part in rgb)


def displayable(image: Array | str | Path | Image.Image) -> Image.Image:
    """An 8-bit RGB copy: the first three bands or else the first, stretched if it is not 8-bit."""
    if isinstance(image, Image.Image) and image.mode[0] not in "IF":
        return image.convert("RGB")
    pixels = load_image(Path(image)) if isinstance(image, str | Path) else np.asarray(image)
    pixels = np.atleast_3d(pixels)
    pixels = pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., 0]
    if pixels.dtype != np.uint8:
        pixels = _stretched(pixels.astype(np.float32))
    return Image.fromarray(pixels).convert("RGB")


def _stretched(values: Array) -> Array:
    finite = values[np.isfinite(values)]
    if not finite.size:
        return np.zeros(values.shape, dtype=np.uint8)
    # A few hot pixels must not darken the rest, unless they are all there is to see.
    low, high = np.percentile(finite, [0.1, 99.9])
    if low == high:
        low, high = finite.min(), finite.max()
    shares = (np.nan_to_num(values, nan=low).clip(low, high) - low) / (high - low or 1)
    return np.asarray(np.rint(255 * shares), dtype=np.uint8)


def draw(
    image: Array | str | Path | Image.Image, detections: Detections, classes: Sequence[str] = ()
) -> Image.Image:
    """An RGB picture of the image's size, with each detection's box, class and score.

    Where labels would hide each other or the picture, the best detections keep theirs.
    Pass the detector's `classes` to give them well separated colours.
    """
    picture = displayable(image)
    if not len(detections):
        return picture
    # Lines and letters grow with the picture, but not so far as to dwarf small objects.
    typical_side = np.median(np.max(detections.xyxy[:, 2:] - detections.xyxy[:, :2], axis=1))
    unit = max(min(np.sqrt(picture.width * picture.height) / 400, typical_side / 40), 1)
    pen = ImageDraw.Draw(picture)
    ranked = list(detections[np.argsort(-detections.scores, kind="stable")])
    for found in reversed(ranked):
        x1, y1, x2, y2 = (round(corner) for corner in found.xyxy)
        width = max(min(round(2 * unit), min(x2 - x1, y2 - y1) // 12), 1)
        x2, y2 = max(x2 - 1, x1), max(y2 - 1, y1)
        pen.rectangle((x1 - 1, y1 - 1, x2 + 1, y2 + 1), outline="black")
        pen.rectangle((x1, y1, x2, y2), outline=class_colour(found.label, classes), width=width)

    font, pad = ImageFont.load_default(round(11 * unit)), round(2 * unit)
    height = round(font.getbbox("Ag")[3]) + pad
    covered, room = np.zeros(picture.size, np.bool_), _MOST_COVERED * picture.width * picture.height
    for found in ranked:
        text = " ".join([*found.label.split(), f"{found.score:.2f}"])
        width = round(font.getlength(text)) + 2 * pad
        x = max(min(round(found.xyxy[0]), picture.width - width), 0)
        y = max(min(round(found.xyxy[1]), picture.height) - height, 0)
        if room > 0 and not covered[x : x + width, y : y + height].any():
            covered[x : x + width, y : y + height] = True
            room -= width * height
            pen.rectangle((x, y, x + width - 1, y + height - 1), class_colour(found.label, classes))
            pen.text((x + pad, y), text, "black", font)
    return picture
