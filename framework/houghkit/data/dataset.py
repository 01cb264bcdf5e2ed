"""Labelled images."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import attrs

from houghkit.data.arrays import Array
from houghkit.data.boxes import Boxes
from houghkit.data.images import load_image


@attrs.frozen(eq=False)
class Sample:
    """One image and its objects.

    Attributes:
        path: the image file; for an image held in memory, only its name.
        size: the upright image's (width, height).
        image_id: the id that the annotations give the image, if any.
        pixels: the image, where it is held in memory.
    """

    path: Path
    boxes: Boxes
    size: tuple[int, int]
    image_id: int | str | None = None
    pixels: Array | None = attrs.field(default=None, repr=False)

    def image(self) -> Array:
        """The pixels, as (h, w) or (h, w, channels), colour in RGB order."""
        return load_image(self.path) if self.pixels is None else self.pixels


@attrs.frozen(eq=False)
class Dataset:
    """Samples, and the names of their classes.

    Attributes:
        category_ids: the ids that the annotations give the classes, if any.
    """

    samples: tuple[Sample, ...] = attrs.field(repr=False)
    classes: tuple[str, ...]
    category_ids: Mapping[str, int] = attrs.field(factory=dict)

    def __len__(self) -> int:
        return len(self.samples)

    def __iter__(self) -> Iterator[Sample]:
        return iter(self.samples)
