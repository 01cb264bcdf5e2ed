"""The UIUC image database for car detection."""

import re
from pathlib import Path
from typing import ClassVar

import attrs

from houghkit.components import Format
from houghkit.data import Annotation, Dataset, DatasetBuilder, ImageFinder, parsing
from houghkit.data.folders import IMAGE_SUFFIXES, child, walk
from houghkit.data.splits import choose_split
from houghkit.errors import DataError

_CLASS = "car"
_WIDTH, _HEIGHT = 100, 40
#: split -> its images' folder, and its list of true windows.
_SPLITS = {
    "train": ("TrainImages", None),
    "test": ("TestImages", "trueLocations.txt"),
    "test-scale": ("TestImages_Scale", "trueLocations_Scale.txt"),
}
_WINDOW = re.compile(r"\((-?\d{1,9}),(-?\d{1,9})(?:,(\d{1,9}))?\)")


@attrs.frozen
class Uiuc(Format):
    """The UIUC cars: training crops, and test images with their true windows."""

    name: ClassVar[str] = "uiuc"

    def recognises(self, path: Path) -> bool:
        crops = child(path, "TrainImages")
        lists = (listing for _, listing in _SPLITS.values() if listing)
        return bool(child(path, *lists) or (crops and child(crops, "pos-0.pgm")))

    def read(self, path: Path, split: str | None, images: Path | None) -> Dataset:
        present = {
            name: (child(path, folder) or path / folder, listing and child(path, listing))
            for name, (folder, listing) in _SPLITS.items()
            if child(path, listing or folder)
        }
        if not present:
            raise DataError(f"{path} has neither TrainImages nor trueLocations.txt")
        folder, listing = choose_split(present, split, path)
        # Scoring compares top-left corners and widths, so windows keep what sticks out.
        builder = DatasetBuilder(clip=False)
        if listing:
            _read_windows(listing, ImageFinder(path, images or folder), builder)
        else:
            _read_crops(images or folder, builder)
        builder.name_unlabelled_images()
        return builder.build([_CLASS])


def _read_crops(folder: Path, builder: DatasetBuilder) -> None:
    whole = Annotation("", (0, 0, 1, 1), _CLASS)
    for image in walk(folder, IMAGE_SUFFIXES):
        if (kind := image.name[:3].lower()) in ("pos", "neg"):
            with builder.reading(image):
                builder.add(image, image, [whole] if kind == "pos" else [], relative=True)


def _read_windows(listing: Path, finder: ImageFinder, builder: DatasetBuilder) -> None:
    with parsing.naming(listing):
        lines = parsing.read_lines(listing)
    for number, line in lines:
        with builder.reading(listing, place := f"line {number}"):
            index, colon, windows = "".join(line.split()).partition(":")
            if not (colon and re.fullmatch(r"\d{1,9}", index)) or _WINDOW.sub("", windows):
                raise DataError("it must read 'n: (row,column) ...' or 'n: (row,column,width) ...'")
            objects = []
            for row, column, given in _WINDOW.findall(windows):
                x, y, width = int(column), int(row), int(given or _WIDTH)
                corners = (x, y, x + width, y + width * _HEIGHT / _WIDTH)
                objects.append(Annotation(place, corners, _CLASS))
            builder.add(listing, finder.find(f"test-{index}"), objects, image_id=int(index))
