"""YOLO: a text file per image, with boxes in fractions of its sides."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

import attrs

from houghkit.data import Annotation, Dataset, DatasetBuilder, ImageFinder, parsing
from houghkit.data.folders import IMAGE_SUFFIXES, as_posix, bare_name, fold, walk
from houghkit.data.problems import some_of
from houghkit.data.splits import choose_split, split_among
from houghkit.errors import DataError
from houghkit_plugins.formats.base import (
    PhotoFormat,
    any_fits,
    around,
    files_of_split,
    home_of,
    image_name,
    label_files,
)
from houghkit_plugins.formats.yolo_settings import (
    SETTINGS_SUFFIXES,
    Settings,
    class_number,
    is_names_file,
    lists_images,
    locate,
)

_ROW = re.compile(r"^[ \t]*\d+(\.0*)?([ \t,;]+-?[\d.][\d.eE+-]*){4}", re.MULTILINE)
#: Further outside 0..1 than this, a value is no fraction of the image.
_OVERSHOOT = 1.0
_LABELS = ("labels", "Labels")


@attrs.frozen
class Yolo(PhotoFormat):
    """YOLO text files, with a data.yaml or a file of class names."""

    name: ClassVar[str] = "yolo"

    def recognises(self, path: Path) -> bool:
        if path.is_dir():
            return any_fits(path, {".txt"}, _has_rows, depth=3)
        if path.suffix.lower() == ".txt":
            return _has_rows(path) or lists_images(path)
        return path.suffix.lower() in (*SETTINGS_SUFFIXES, ".names")

    def read(self, path: Path, split: str | None, images: Path | None) -> Dataset:
        settings = Settings.find(path)
        builder = DatasetBuilder(self.orientation)
        reader = _Reader(settings, ImageFinder(home_of(path), images, split), builder)
        sources = [] if split == "all" else _sources(settings, split, path, images)
        for source in sources:
            reader.read_images(source)
        if not sources:
            single = path.suffix.lower() == ".txt" and not is_names_file(path)
            reader.read_labels(path if single else home_of(path), split)
        if not settings.names:
            builder.warn(path, "", "no data.yaml or classes.txt names the classes; using numbers")
        names = settings.names or {number: str(number) for number in sorted(reader.numbers)}
        return builder.build(names.values(), {name: number for number, name in names.items()})


def _has_rows(file: Path) -> bool:
    return _ROW.search(parsing.peek(file, 1024)) is not None


def _is_labels(file: Path) -> bool:
    return not (is_names_file(file) or lists_images(file) or _is_notes(file))


def _is_notes(file: Path) -> bool:
    return fold(file.name).startswith(("readme", "licen", "notes", "requirements"))


def _sources(settings: Settings, split: str | None, path: Path, images: Path | None) -> list[Path]:
    """The split's folders of images and lists of images; none if only label files can tell."""
    splits = settings.splits
    if not splits:
        return []
    same = split is None and len(set(map(tuple, splits.values()))) == 1
    written = choose_split(splits, next(iter(splits)) if same else split, path)
    found = [locate(source, settings.bases) for source in written]
    if images and not all(source and source.is_file() for source in found):
        return []
    if None in found:
        raise DataError(
            f"{path}: there is no {written[found.index(None)]:.200}; "
            "correct the path, or name the images' folder with --images"
        )
    return [source for source in found if source]


@attrs.define
class _Reader:
    settings: Settings
    finder: ImageFinder
    builder: DatasetBuilder
    numbers: set[int] = attrs.field(factory=set)
    _listings: dict[Path, dict[str, Path]] = attrs.field(factory=dict)

    def read_labels(self, path: Path, split: str | None) -> None:
        """Read the label files at `path`, and find their images."""
        files = [file for file in label_files(path, {".txt"}, depth=4) if _is_labels(file)]
        for file in files_of_split(path, files, split):
            with self.builder.reading(file):
                objects = self._objects(file)
                try:
                    image = self.finder.find(image_name(file, path), beside=file.parent)
                except DataError:
                    if objects or not split_among([file.stem]):
                        raise
                    continue  # an empty list of a split's images
                self.builder.add(file, image, objects, relative=True)
        if path.is_dir():
            self.builder.name_unlabelled_images()

    def read_images(self, source: Path) -> None:
        """Read the images in a folder or a list, and find their label files."""
        if source.is_dir():
            pairs = [(i, self._labels_of(i)) for i in walk(source, IMAGE_SUFFIXES, depth=4)]
            used = {file for _, file in pairs}
            for folder in sorted({file.parent for file in used if file}):
                for file in self._listing(folder).values():
                    if file not in used and _is_labels(file):
                        with self.builder.reading(file):
                            raise DataError(f"there is no image '{file.stem}' in {source}")
        else:
            pairs = list(dict(self._listed(source)).items())
        if pairs and not any(file for _, file in pairs):
            raise DataError(f"no image of {source} has a label file beside it, or under labels/")
        for image, labels in pairs:
            with self.builder.reading(labels or source):
                objects = self._objects(labels) if labels else []
                self.builder.add(labels or source, image, objects, relative=True)
        if bare := [image.name for image, file in pairs if not file]:
            message = f"taken as empty for having no label file, as YOLO does: {some_of(bare)}"
            self.builder.warn(source, "", message)

    def _listed(self, listing: Path) -> Iterator[tuple[Path, Path | None]]:
        with parsing.naming(listing):
            lines = parsing.read_lines(listing)
        for number, line in lines:
            with self.builder.reading(listing, f"line {number}"):
                name = line.strip('"')
                image = self.finder.find(name, beside=listing.parent)
                # The images may have been moved away from where the list and the labels are.
                parts = as_posix(name).parts[-32:]
                places = (listing.parent.joinpath(*parts[i:]) for i in range(len(parts)))
                yield image, next(filter(None, map(self._labels_of, (image, *places))), None)

    def _labels_of(self, image: Path) -> Path | None:
        parts = image.parent.parts
        swaps = [i for i, part in enumerate(parts) if fold(part) in ("images", "jpegimages")]
        folders = [Path(*parts[:i], n, *parts[i + 1 :]) for i in swaps[-1:] for n in _LABELS]
        for folder in (*folders, image.parent, image.parent / "labels"):
            if file := self._listing(folder).get(bare_name(image.name)):
                return file
        return None

    def _listing(self, folder: Path) -> dict[str, Path]:
        if folder not in self._listings:
            self._listings[folder] = {fold(file.stem): file for file in walk(folder, {".txt"})}
        return self._listings[folder]

    def _objects(self, file: Path) -> list[Annotation]:
        objects = []
        for number, line in parsing.read_lines(file):
            with self.builder.reading(file, f"line {number}"):
                objects.append(self._read_row(line, f"line {number}"))
        return objects

    def _read_row(self, line: str, place: str) -> Annotation:
        # A comma between two digits is a decimal point, unless nothing else parts the values.
        cells = [cell.strip(",") for cell in line.replace(";", " ").split()]
        first, *rest = cells if len(cells) > 1 else line.split(",")
        number = class_number(first)
        names = self.settings.names
        if names and number not in names:
            raise DataError(f"class {number} has no name; they run from 0 to {max(names)}")
        rest = rest[:4] if self.settings.keypoints else rest
        values = [parsing.as_number(cell, "a coordinate") for cell in rest]
        if len(values) != 4 and (len(values) < 6 or len(values) % 2):
            raise DataError(
                "a row is a class and then x, y, width and height, or three or more points; "
                f"this one has {len(values)} values after the class"
            )
        if not all(-_OVERSHOOT <= value <= 1 + _OVERSHOOT for value in values):
            raise DataError("its values must be fractions of the image's sides, in 0..1")
        self.numbers.add(number)
        label = names.get(number, str(number))
        if len(values) > 4:
            return Annotation(place, around(values), label)
        x, y, width, height = values
        return Annotation(
            place, (x - width / 2, y - height / 2, x + width / 2, y + height / 2), label
        )
