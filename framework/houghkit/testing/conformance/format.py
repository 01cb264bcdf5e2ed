"""The contract of a format."""

import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from houghkit.components import Format
from houghkit.data import Dataset, require_usable
from houghkit.errors import DataError
from houghkit.pipeline.datasets import load_dataset
from houghkit.pipeline.training import train
from houghkit.testing.conformance.subject import Subject, require, same, scenes, small_config
from houghkit.testing.scenes import write_dataset


def other_files(subject: Subject[Format]) -> None:
    """`recognises` sees every path that a user names. Return False, and do not raise, for a bare
    folder of images and for files of other kinds."""
    with tempfile.TemporaryDirectory(prefix="houghkit-") as scratch:
        write_dataset(scenes()[:1], Path(scratch) / "voc", "train")
        photos = (Path(scratch) / "voc" / "JPEGImages").rename(Path(scratch) / "photos")
        for name in ("notes.txt", "notes.json", "notes.xml"):
            (photos / name).write_bytes(b"\xff\0 no labels")
        for path in (photos, *photos.iterdir()):
            require(not subject.component.recognises(path), f"it claims '{path.name}'")


def empty_input(subject: Subject[Format]) -> None:
    """Do not recognise an empty folder. Asked to read one, return an empty Dataset or raise
    DataError."""
    with tempfile.TemporaryDirectory(prefix="houghkit-") as scratch:
        folder = Path(scratch) / "empty"
        folder.mkdir()
        require(not subject.component.recognises(folder), "it claims an empty folder")
        with suppress(DataError):
            load_dataset(folder, format=subject.component)
            require(False, "it finds images in an empty folder")


def shapes_and_ranges(subject: Subject[Format]) -> None:
    """Recognise the example, and read it without errors: boxes as x1, y1, x2, y2 in pixels, and
    each sample's size as (width, height). `DatasetBuilder` takes care of most of this."""
    assert subject.example
    data = _read(subject)
    require(subject.component.recognises(subject.example), "it does not recognise the example")
    require_usable(data)
    require(any(len(sample.boxes) for sample in data), "it reads no usable box")
    for sample in data[:8]:
        size = sample.image().shape[1::-1]
        require(same(sample.size, size), f"{sample.path} is {size}, not {sample.size}")


def determinism(subject: Subject[Format]) -> None:
    """Sort files and classes: a folder's listing and a set have no fixed order."""
    first, second = _read(subject), _read(subject)
    require(same(first, second), "two readings differ")


def end_to_end(subject: Subject[Format]) -> None:
    """A small detector must train on the example's first images with objects."""
    data = _read(subject)
    some = data[np.flatnonzero([not sample.boxes.ignore.all() for sample in data])[:6]]
    train(some, config=small_config(), progress=False).detect(some[0].image())


def _read(subject: Subject[Format]) -> Dataset:
    assert subject.example
    return load_dataset(subject.example, subject.split, format=subject.component)


RULES = (other_files, empty_input)
WITH_AN_EXAMPLE = (shapes_and_ranges, determinism, end_to_end)
