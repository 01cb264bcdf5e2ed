"""Collects a dataset, and its problems, as a format reads annotation files."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

import attrs

from houghkit.data.boxes import Boxes
from houghkit.data.cleaning import clean_boxes
from houghkit.data.dataset import Dataset, Sample
from houghkit.data.folders import IMAGE_SUFFIXES, walk
from houghkit.data.images import Header, ImageError, read_header
from houghkit.data.orientation import turn_boxes, turn_size
from houghkit.data.problems import Problem, some_of
from houghkit.errors import DataError

#: The picture that labels were drawn on, where EXIF turns it. With "auto" it is the upright
#: one, and a declared size that says otherwise is an error.
Orientation: TypeAlias = Literal["auto", "upright", "unrotated"]


class Annotation(NamedTuple):
    """One object: where it stands in its file (such as "line 3"), then a row of `Boxes`."""

    place: str
    xyxy: Sequence[float]
    label: str
    ignore: bool = False
    crowd: bool = False
    view: str = ""


@attrs.define
class DatasetBuilder:
    """Reads images' headers, cleans their boxes, and keeps every problem for the dataset."""

    orientation: Orientation = "auto"
    clip: bool = True
    problems: list[Problem] = attrs.field(factory=list, init=False)
    _samples: dict[Path, Sample] = attrs.field(factory=dict, init=False)
    _sources: dict[Path, Path] = attrs.field(factory=dict, init=False)

    def warn(self, file: Path, place: str, message: str) -> None:
        self.problems.append(Problem(file, place, message, "warning"))

    @contextmanager
    def reading(self, file: Path, place: str = "") -> Iterator[None]:
        """Note a `DataError` from the block as an error of this file or object, and go on."""
        try:
            yield
        except ImageError as error:
            self.problems.append(Problem(error.path, "", error.reason, "error"))
        except DataError as error:
            self.problems.append(Problem(file, place, str(error), "error"))

    def add(
        self,
        file: Path,
        image: Path,
        objects: Sequence[Annotation],
        declared_size: tuple[int, int] | None = None,
        image_id: int | str | None = None,
        relative: bool = False,
        content: bytes | None = None,
    ) -> None:
        """Add an image, with the objects and the (width, height) that `file` gives it.

        Corners are in pixels or, if `relative`, in fractions of the image's sides. `content` is
        an image embedded in `file`.
        """
        if image in self._sources:
            raise DataError(f"{image} is already labelled, in {self._sources[image].name}")
        self._sources[image] = file
        header = read_header(image, content)
        orientation = self._label_orientation(file, image, header, declared_size)
        places, *columns = zip(*objects, strict=True) if objects else [()] * 6
        boxes = Boxes(*columns)
        size = turn_size(header.size, orientation)
        if relative:
            boxes = attrs.evolve(boxes, xyxy=boxes.xyxy * (size * 2))
        boxes, problems = clean_boxes(boxes, size, file, places, self.clip)
        self.problems += problems
        if orientation != 1:
            boxes = attrs.evolve(boxes, xyxy=turn_boxes(boxes.xyxy, orientation, header.size))
        self._samples[image] = Sample(
            image, boxes, header.size, image_id, None, orientation, content
        )

    def name_unlabelled_images(self) -> None:
        """Warn of the images that lie beside labelled ones, and that no annotation mentions."""
        for folder in sorted({image.parent for image in self._sources}):
            if left := [p.name for p in walk(folder, IMAGE_SUFFIXES) if p not in self._sources]:
                names = some_of(left)
                self.warn(folder, "", f"left out for having no labels, not assumed empty: {names}")

    def build(
        self, classes: Iterable[str] = (), category_ids: Mapping[str, int] | None = None
    ) -> Dataset:
        """The dataset. `load_dataset` appends, by name, the labels that `classes` lacks."""
        samples, problems = tuple(self._samples.values()), tuple(self.problems)
        return Dataset(
            samples, tuple(dict.fromkeys(classes)), category_ids or {}, problems, self.clip
        )

    def _label_orientation(
        self, file: Path, image: Path, header: Header, declared: tuple[int, int] | None
    ) -> int:
        stored = turn_size(header.size, header.orientation)
        if declared and declared not in (header.size, stored):
            self.warn(
                file,
                "",
                f"it gives {image.name} as {declared[0]} × {declared[1]} pixels, but the image is "
                f"{header.size[0]} × {header.size[1]}; the boxes were taken as written",
            )
        elif declared and stored != header.size:
            if declared == header.size:
                return 1
            if self.orientation == "auto":
                message = (
                    f"the size it gives {image.name}, {declared[0]} × {declared[1]}, fits only the "
                    "unrotated image, before its EXIF orientation is applied; say which picture "
                    "the boxes were drawn on with --orientation unrotated or --orientation upright"
                )
                self.problems.append(Problem(file, "", message, "error"))
        return header.orientation if self.orientation == "unrotated" else 1
