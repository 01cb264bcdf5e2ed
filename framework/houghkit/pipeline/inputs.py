"""From the paths that a user names to images and datasets."""

import logging
import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import attrs

from houghkit.components import Context
from houghkit.data import Dataset, Problem, list_images, parsing
from houghkit.data.checks import Mapper
from houghkit.data.folders import IMAGE_SUFFIXES, walk
from houghkit.data.tables import Table
from houghkit.errors import DataError, OutputError
from houghkit.pipeline.batch import Source, path_of
from houghkit.pipeline.datasets import UnknownFormatError, load_dataset, recognise

_log = logging.getLogger("houghkit")


@attrs.frozen
class Inputs:
    """Images to search.

    Attributes:
        category_ids: the data's own, where all the datasets agree on them.
        errors: why some of a dataset's images may be missing.
    """

    images: list[Source]
    category_ids: Mapping[str, int] = attrs.field(factory=dict)
    errors: list[Problem] = attrs.field(factory=list)


def gather_images(
    paths: Iterable[Path], reading: Mapping[str, Any], skip: Collection[Path] = ()
) -> Inputs:
    """The images that files, folders and datasets hold, each once.

    Args:
        reading: the keywords of `load_dataset`.
        skip: files in the folders that are no inputs, such as earlier drawings.
    """
    parts = [_gather(path, reading) for path in paths]
    skipped = set(map(_place, skip))
    images: dict[Path, Source] = {}
    for image in (image for part in parts for image in part.images):
        if (place := _place(path_of(image))) not in skipped:
            images.setdefault(place, image)
    numberings = [part.category_ids for part in parts if part.category_ids] or [{}]
    ids = numberings[0] if all(other == numberings[0] for other in numberings) else {}
    return Inputs(list(images.values()), ids, [error for part in parts for error in part.errors])


def _place(file: Path) -> Path:
    """Alike for any spelling of a path. A link to an image stays an image of its own."""
    return file.parent.resolve() / file.name


def _gather(path: Path, reading: Mapping[str, Any]) -> Inputs:
    if path.is_file() and path.suffix.lower() in IMAGE_SUFFIXES:
        return Inputs([path])
    chosen = any(reading.get(key) for key in ("split", "images"))
    try:
        data = load_dataset(path, **reading)
    except UnknownFormatError:
        if chosen:
            raise
        return Inputs(list(list_images(path)) if path.is_dir() else [path])
    errors = [problem for problem in data.problems if problem.severity == "error"]
    images: list[Source] = list(data)
    if path.is_dir() and not chosen:  # a few label files must not hide the folder's other images
        files = {_place(file): file for file in walk(path, IMAGE_SUFFIXES, 100)}
        images = [attrs.evolve(s, path=files.get(_place(s.path), s.path)) for s in data]
        known = {file.resolve() for file in (*map(path_of, data), *(e.file for e in errors))}
        others = [file for file in files.values() if file.resolve() not in known]
        if all(sample.image_id is None for sample in data):
            images += others
        elif others:  # they have no ids, so results with them would not match the labels
            _log.warning(
                "%s: images that its labels do not list are left out: %d", path, len(others)
            )
    return Inputs(images, data.category_ids, errors)


def load_validation(
    name: str, images: Path | None, training: Dataset, path: Path, reading: Mapping[str, Any]
) -> Dataset:
    """The dataset at the path `name`, or else that split of the training data at `path`."""
    if os.path.exists(name):  # noqa: PTH110 (Path's raises on a long name)
        data = load_dataset(name, **{**reading, "split": None, "images": images})
    else:
        try:
            data = load_dataset(
                path, **{**reading, "split": name, "images": images or reading.get("images")}
            )
        except DataError as error:
            raise DataError(f"the validation data '{name}' is no path, and {error}") from error
    require_held_out(data, training)
    return data


def require_held_out(data: Dataset, training: Dataset) -> None:
    trained_on = {sample.path.resolve() for sample in training}
    if shared := [sample.path for sample in data if sample.path.resolve() in trained_on]:
        raise DataError(
            f"{len(shared)} of the validation images, such as {shared[0]}, are training images "
            "too, which would set the thresholds too high; choose splits that share none"
        )


def image_mapper(context: Context) -> Mapper:
    """For deep checks of a dataset: decodes its images on the context's threads."""
    return lambda task, samples: context.stream(task, samples, "Checking images")


def check_not_labels(output: Path) -> None:
    """Refuse an output that would replace a file of labels."""
    if output.is_file() and _holds_labels(output):
        raise OutputError(f"{output} holds labels, and is not overwritten; choose another name")


def _holds_labels(file: Path) -> bool:
    try:
        if file.suffix.lower() in (".csv", ".tsv"):  # results, too, can be read as labels
            return "score" not in Table.parse(parsing.peek(file)).columns
        recognise(file)
    except DataError:
        return False
    return True
