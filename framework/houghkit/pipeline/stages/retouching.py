"""Changes to a copy's pixels: other light, and objects pasted beside themselves."""

import attrs
import numpy as np
from PIL import Image

from houghkit.data import box_areas, box_intersections
from houghkit.data.arrays import Bytes, Floats, Ints

#: A twin lies this many of its object's shorter sides away,
DISTANCE = 0.55, 0.95
#: and shares at most this much of itself or of any other box.
MOST_COVER = 0.3
#: An image with more objects than this is crowded enough.
MOST_OBJECTS = 64
#: What is pasted reaches this share of its sides past the box, and fades over its outer part.
RIM, FADE = 0.08, 0.35


@attrs.frozen(eq=False)
class Twin:
    """A pasted object: the box that it repeats, its own, and whether it lies behind that one."""

    source: int
    box: Floats
    behind: bool


def random_tones(factor: float, bands: int, rng: np.random.Generator) -> Bytes:
    """(256, bands) new values: a gamma of up to `factor`, and smaller changes of gain and hue."""
    gamma = factor ** rng.uniform(-1, 1)
    gains = factor ** (rng.uniform(-0.5, 0.2) + rng.uniform(-0.25, 0.25, bands))
    shares = gains * np.linspace(0, 1, 256)[:, None] ** gamma
    tones: Bytes = np.rint(255 * shares.clip(0, 1)).astype(np.uint8)
    return tones


def random_twins(
    xyxy: Floats, objects: Ints, size: tuple[int, int], chance: float, rng: np.random.Generator
) -> list[Twin]:
    """Twins along either long side of some of the boxes, where an image of this size has room."""
    twins = []
    for source in objects.tolist() if len(xyxy) <= MOST_OBJECTS else ():
        low, high = xyxy[source].reshape(2, 2)
        for side in np.array([-1, 1])[rng.random(2) < chance]:
            shift = rng.uniform(-RIM, RIM, 2)
            shift[np.argmin(high - low)] = side * rng.uniform(*DISTANCE)
            centre = (low + high) / 2 + shift * (high - low)
            radii = (high - low) / 2 * np.exp(rng.uniform(-0.12, 0.12))
            box = np.append(centre - radii, centre + radii)
            smaller = np.minimum(box_areas(xyxy), 4 * radii.prod())
            covered = box_intersections(box[None], xyxy)[0] > MOST_COVER * smaller
            covered[source] = False
            if not covered.any() and (box[:2] >= 0).all() and (box[2:] <= size).all():
                twins.append(Twin(source, box, behind=bool(rng.random() < 0.5)))
                xyxy = np.vstack([xyxy, box])
    return twins


def with_twins(pixels: Bytes, xyxy: Floats, twins: list[Twin]) -> Bytes:
    """The pixels with each twin pasted in. `xyxy` holds the boxes that they repeat."""
    bands = [Image.fromarray(band) for band in pixels.transpose(2, 0, 1)]
    canvases = [band.copy() for band in bands]
    for twin in twins:
        source = _with_rim(xyxy[twin.source])
        for left, top, right, bottom in [_with_rim(twin.box)] + [source] * twin.behind:
            size = max(right - left, 1), max(bottom - top, 1)
            mask = _oval(*size)
            for band, canvas in zip(bands, canvases, strict=True):
                canvas.paste(band.crop(source).resize(size), (left, top), mask)
    return np.dstack([np.asarray(canvas) for canvas in canvases])


def _with_rim(box: Floats) -> tuple[int, int, int, int]:
    rim = RIM * (box[2:] - box[:2])
    left, top, right, bottom = np.append(np.floor(box[:2] - rim), np.ceil(box[2:] + rim))
    return int(left), int(top), int(right), int(bottom)


def _oval(width: int, height: int) -> Image.Image:
    """A soft mask, blunter at its ends than an ellipse."""
    y, x = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    radii = np.hypot(x**2, y) if width > height else np.hypot(x, y**2)
    return Image.fromarray((255 * ((1 - radii) / FADE).clip(0, 1)).astype(np.uint8))
