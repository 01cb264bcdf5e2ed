"""Reading any detector's results, to score them against a dataset."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from houghkit.data import parsing
from houghkit.data.dataset import Dataset, Sample
from houghkit.data.detections import Detections
from houghkit.data.folders import as_posix, bare_name, best_match, by_bare_name, shared_ending
from houghkit.data.orientation import TURNS, turn_boxes
from houghkit.data.problems import some_of
from houghkit.data.tables import read_table
from houghkit.errors import DataError

_log = logging.getLogger("houghkit")


class _Row(NamedTuple):
    image: str | Sample  # a file's name, or the sample that an id led to
    xyxy: tuple[float, ...]
    score: float
    label: str
    orientation: int = 1


def read_results(path: str | os.PathLike[str], data: Dataset) -> list[Detections]:
    """The detections in a COCO results file or a CSV file, for each sample of `data` in turn.

    A row's `file_name` and `category_name` count before its ids, which may be another set's.
    """
    path = Path(path)
    is_table = path.suffix.lower() in (".csv", ".tsv")
    by_image: dict[str | Sample, list[_Row]] = defaultdict(list)
    with parsing.naming(path):
        for row in _table_rows(path) if is_table else _coco_rows(path, data):
            by_image[row.image].append(row)
        given = [image for image in by_image if isinstance(image, str)]
        names = _match_names(given, data)
        if strangers := sorted(set(given).difference(names.values())):
            # Another split's images are files; any other name may be a misspelling.
            unknown = [name for name in strangers if not os.path.isfile(name)]  # noqa: PTH113
            if unknown or len(strangers) == len(by_image):
                raise DataError(f"the data has no image {some_of(unknown or strangers, 3)}")
            _log.warning("%s: not in the data, so not scored: %s", path, some_of(strangers, 3))
    return [
        _detections(by_image[sample] + by_image[names.get(sample.path, "")], sample)
        for sample in data
    ]


def _match_names(names: list[str], data: Dataset) -> dict[Path, str]:
    """What the file calls each image of the data."""
    index = by_bare_name(sample.path for sample in data)
    claims = defaultdict(list)
    for name in names:
        written = as_posix(name)
        if matches := index.get(bare_name(written.name)):
            image = best_match(written, matches)
            claims[image].append((shared_ending(written, image.absolute()), name))
    for image, rivals in claims.items():
        rivals.sort(reverse=True)
        if len(rivals) > 1 and rivals[0][0] == rivals[1][0]:
            raise DataError(f"both '{rivals[0][1]}' and '{rivals[1][1]}' could be {image}")
    return {image: rivals[0][1] for image, rivals in claims.items()}


def _detections(rows: list[_Row], sample: Sample) -> Detections:
    rows.sort(key=lambda row: -row.score)
    xyxy = np.array([row.xyxy for row in rows]).reshape(-1, 4)
    for orientation in {row.orientation for row in rows} - {1}:
        turned = [row.orientation == orientation for row in rows]
        xyxy[turned] = turn_boxes(xyxy[turned], orientation, sample.size)
    return Detections(xyxy, [row.score for row in rows], [row.label for row in rows])


def _not_inverted(corners: tuple[float, ...]) -> tuple[float, ...]:
    if corners[2] < corners[0] or corners[3] < corners[1]:
        raise DataError("its box has a negative width or height")
    return corners


def _table_rows(path: Path) -> Iterator[_Row]:
    table = read_table(path)
    for place, cells in table.rows():
        with parsing.naming(place):
            row = table.fields(cells)
            if not row["image"]:
                raise DataError("the image is missing")
            score = parsing.as_number(row["score"], "the score")
            corners = _not_inverted(table.corners(row))
            yield _Row(row["image"], corners, score, parsing.as_name(row["label"]))


def _coco_rows(path: Path, data: Dataset) -> Iterator[_Row]:
    entries = parsing.expect(parsing.read_json(path), list, "a COCO results file")
    # Where the data has no ids, detectors such as YOLO give the file's name without its suffix.
    samples: dict[int | str, list[Sample]] = defaultdict(list)
    for sample in data:
        own = sample.path.stem if sample.image_id is None else sample.image_id
        samples[_comparable(own, sample.image_id is None)].append(sample)
    by_stem = all(sample.image_id is None for sample in data)
    classes = {number: name for name, number in data.category_ids.items()}
    for number, entry in enumerate(entries, 1):
        with parsing.naming(f"detection {number}"):
            corners = _not_inverted(
                parsing.coco_corners(parsing.expect(entry, dict, "it").get("bbox"))
            )
            score = parsing.as_number(entry.get("score"), "'score'")
            label = _label(entry, classes, data)
            if entry.get("file_name"):
                name = parsing.expect(entry["file_name"], str, "'file_name'")
                orientation = parsing.as_id(entry.get("orientation", 1), "'orientation'")
                if not isinstance(orientation, int) or orientation not in TURNS:
                    raise DataError("'orientation' must be between 1 and 8")
                yield _Row(name, corners, score, label, orientation)
                continue
            key = _comparable(entry.get("image_id"), by_stem)
            if len(matches := samples[key]) != 1:
                raise DataError(
                    f"{len(matches) or 'no'} images of the data have its image_id, {key}; score "
                    "against the split and COCO file that it was made for, or give a 'file_name'"
                )
            yield _Row(matches[0], corners, score, label, matches[0].label_orientation)


def _comparable(image_id: object, is_stem: bool) -> int | str:
    key = parsing.as_id(image_id, "'image_id'")
    if is_stem and isinstance(key, str):
        return int(key) if key.isdecimal() and len(key) < 19 else bare_name(key)
    return key


def _label(entry: dict[str, object], classes: dict[int, str], data: Dataset) -> str:
    if "category_name" in entry:
        return parsing.as_name(entry["category_name"], "'category_name'")
    key = parsing.as_id(entry.get("category_id"), "'category_id'")
    if isinstance(key, int) and key in classes:
        return classes[key]
    if isinstance(key, str) and key in data.classes:
        return key
    known = some_of([f"{number} ({name})" for number, name in classes.items()]) or "none"
    raise DataError(
        f"no class has its category_id, {key}; the data's ids are: {known}. Score against the "
        "COCO file that it was made for, or give a 'category_name'"
    )
