"""Labelled images."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, SupportsIndex, overload

import attrs
import numpy as np
from numpy.typing import ArrayLike

from houghkit.data.arrays import Array
from houghkit.data.boxes import Boxes
from houghkit.data.cleaning import clean_boxes
from houghkit.data.images import load_image
from houghkit.data.pixels import as_image
from houghkit.data.problems import Problem
from houghkit.errors import DataError


@attrs.frozen(eq=False)
class Sample:
    """One image and its objects.

    Attributes:
        path: the image file; for an image held in memory, only its name.
        size: the upright image's (width, height).
        image_id: the id that the annotations give the image, if any.
        pixels: the image, where it is held in memory.
        label_orientation: the EXIF orientation by which the boxes were turned upright, where
            the annotations describe the unrotated image; otherwise 1.
        content: the image file's bytes, where the annotations embed them and no file exists.
    """

    path: Path = attrs.field(converter=Path)
    boxes: Boxes
    size: tuple[int, int]
    image_id: int | str | None = None
    pixels: Array | None = attrs.field(default=None, repr=False)
    label_orientation: int = attrs.field(default=1, repr=False)
    content: bytes | None = attrs.field(default=None, repr=False)

    def image(self) -> Array:
        """The pixels, as (h, w) or (h, w, channels), colour in RGB order."""
        return load_image(self.path, self.content) if self.pixels is None else self.pixels


@attrs.frozen(eq=False)
class Dataset:
    """Samples, and the names of their classes.

    Attributes:
        category_ids: the ids that the annotations give the classes, if any.
        problems: what was found wrong on loading. Whatever has an error may be missing here.
        clip: whether boxes end at the image's edge; False where scoring needs them whole.
    """

    samples: tuple[Sample, ...] = attrs.field(repr=lambda samples: f"<{len(samples)}>")
    classes: tuple[str, ...]
    category_ids: Mapping[str, int] = attrs.field(factory=dict, repr=False)
    problems: tuple[Problem, ...] = attrs.field(default=(), repr=lambda found: f"<{len(found)}>")
    clip: bool = attrs.field(default=True, repr=False)

    @classmethod
    def from_arrays(
        cls,
        images: Iterable[ArrayLike],
        boxes: Iterable[ArrayLike],
        labels: str | Iterable[ArrayLike] = "object",
        *,
        ignore: Iterable[ArrayLike] | None = None,
        views: Iterable[ArrayLike] | None = None,
        names: Iterable[str] | None = None,
    ) -> "Dataset":
        """A dataset held in memory. Each argument has one item per image.

        Args:
            images: (h, w) or (h, w, channels) arrays.
            boxes: (n, 4) corners x1, y1, x2, y2 in pixels; empty for an image with no objects.
            labels: (n,) class names, or one name for all of an image's or the dataset's objects.
            ignore, views: (n,) columns, as in `Boxes`.
            names: what messages and results call the images.
        """
        arrays = [np.asarray(image) for image in images]
        given: dict[str, Iterable[Any] | None] = {
            "boxes": boxes,
            "labels": [labels] * len(arrays) if isinstance(labels, str) else labels,
            "ignore": ignore,
            "views": views,
            "names": (f"image-{i}" for i in range(len(arrays))) if names is None else names,
        }
        columns = {key: list(column) for key, column in given.items() if column is not None}
        for key, column in columns.items():
            if len(column) != len(arrays):
                raise DataError(f"there are {len(arrays)} images, but {key} for {len(column)}")
        samples = [
            _in_memory(pixels, **{key: column[i] for key, column in columns.items()})
            for i, pixels in enumerate(arrays)
        ]
        return cls(tuple(samples), ()).cleaned()

    def __len__(self) -> int:
        return len(self.samples)

    def __iter__(self) -> Iterator[Sample]:
        return iter(self.samples)

    @overload
    def __getitem__(self, rows: slice | Sequence[int] | Array) -> "Dataset": ...  # type: ignore[overload-overlap]
    @overload
    def __getitem__(self, rows: SupportsIndex) -> Sample: ...
    def __getitem__(self, rows: Any) -> "Sample | Dataset":
        """One sample, or the dataset that a slice, a mask or a list of indices selects."""
        if isinstance(rows, int | np.integer):
            return self.samples[rows]
        chosen = np.arange(len(self))[rows if isinstance(rows, slice) else list(rows)]
        return attrs.evolve(self, samples=tuple(self.samples[row] for row in chosen))

    def select_classes(self, names: str | Iterable[str]) -> "Dataset":
        """Every image, with only the objects of these classes."""
        classes = (names,) if isinstance(names, str) else tuple(dict.fromkeys(names))
        unknown = [f"'{name}'" for name in classes if name not in self.classes]
        if unknown or not classes:
            raise DataError(
                f"the data has no class {', '.join(unknown) or 'selected'}; "
                f"the choices are: {', '.join(self.classes)}"
            )
        samples = tuple(
            attrs.evolve(sample, boxes=sample.boxes[np.isin(sample.boxes.labels, classes)])
            for sample in self
        )
        return attrs.evolve(self, samples=samples, classes=classes)

    def cleaned(self) -> "Dataset":
        """This dataset with its boxes clipped or skipped, and every label among its classes."""
        samples, problems, labels = [], list(self.problems), set()
        for sample in self:
            boxes, found = clean_boxes(sample.boxes, sample.size, sample.path, clip=self.clip)
            samples.append(sample if boxes is sample.boxes else attrs.evolve(sample, boxes=boxes))
            problems += found
            labels.update(boxes.labels.tolist())
        classes = (*self.classes, *sorted(labels.difference(self.classes)))
        return attrs.evolve(self, samples=tuple(samples), classes=classes, problems=tuple(problems))


def _in_memory(pixels: Array, names: str, boxes: Any, labels: Any, **columns: Any) -> Sample:
    try:
        height, width, _ = as_image(pixels).shape
        xyxy = np.asarray(boxes, dtype=np.float64)
        if xyxy.size and xyxy.shape[-1:] != (4,):
            raise DataError(f"its boxes must have shape (n, 4), not {xyxy.shape}")
        labels = [labels] * (xyxy.size // 4) if isinstance(labels, str) else labels
        return Sample(Path(names), Boxes(xyxy, labels, **columns), (width, height), pixels=pixels)
    except (ValueError, TypeError) as error:
        raise DataError(f"{names}: {error}") from error
