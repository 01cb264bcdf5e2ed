"""Detections as files: COCO results, CSV, counts, and LabelMe files to correct."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

from houghkit.data import parsing
from houghkit.data.dataset import Sample
from houghkit.data.detections import Detections
from houghkit.data.files import atomic_write, output_paths
from houghkit.data.images import read_header
from houghkit.data.orientation import unturn_boxes
from houghkit.data.tables import write_table
from houghkit.errors import DataError, OutputError

#: Images, each with what was found in it.
Results: TypeAlias = Sequence[tuple[Sample | str | os.PathLike[str], Detections]]

_DECIMALS = 3
_DIGEST = "houghkitDigest"


def write_coco(
    path: Path,
    results: Results,
    classes: Sequence[str] = (),
    category_ids: Mapping[str, int] | None = None,
) -> None:
    """Write a COCO results list, whose rows also carry `file_name` and `category_name`.

    Images keep their ids if all have distinct ones, and otherwise count from 1. Of the model's
    `classes`, those that the data's `category_ids` lack are numbered after them.
    """
    image_ids: Sequence[Any] = [getattr(image, "image_id", None) for image, _ in results]
    if None in image_ids or len(set(image_ids)) < len(image_ids):
        image_ids = range(1, len(results) + 1)
    ids = dict(category_ids or {})
    unnumbered = [name for name in _all_classes(results, classes) if name not in ids]
    ids |= {name: i for i, name in enumerate(unnumbered, max(ids.values(), default=0) + 1)}
    with atomic_write(path) as file:
        file.write(b"[")
        separator = ""
        for image_id, (image, found) in zip(image_ids, results, strict=True):
            xyxy, about = found.xyxy, dict[str, Any](file_name=_path(image).as_posix())
            if isinstance(image, Sample) and image.label_orientation != 1:
                # Other scorers compare these boxes with the annotation file's.
                xyxy = unturn_boxes(xyxy, image.label_orientation, image.size)
                about["orientation"] = image.label_orientation
            for (x1, y1, x2, y2), score, label in _rows(
                Detections(xyxy, found.scores, found.labels)
            ):
                bbox = [x1, y1, round(x2 - x1, _DECIMALS), round(y2 - y1, _DECIMALS)]
                row = {"image_id": image_id, "category_id": ids[label], "bbox": bbox}
                row |= {"score": score, "category_name": label, **about}
                file.write(f"{separator}\n{json.dumps(row)}".encode())
                separator = ","
        file.write(b"\n]\n")


def write_csv(path: Path, results: Results) -> None:
    """Write a row per detection."""
    rows: Iterable[tuple[Any, ...]] = (
        (_path(image).as_posix(), label, score, *box)
        for image, found in results
        for box, score, label in _rows(found)
    )
    write_table(path, [("image", "label", "score", "xmin", "ymin", "xmax", "ymax"), *rows])


def write_counts(path: Path, results: Results, classes: Sequence[str] = ()) -> None:
    """Write a row per image, and a column per class, with zeros where nothing was found."""
    names = _all_classes(results, classes)
    first = "image"
    while first in names:
        first += "_file"
    rows: list[Sequence[str | int]] = [(first, *names)]
    for image, found in results:
        counts = Counter(found.labels.tolist())
        rows.append((_path(image).as_posix(), *(counts[name] for name in names)))
    write_table(path, rows)


def labelme_paths(folder: Path, images: Sequence[Path]) -> list[Path]:
    """Where `write_labelme` would write. It refuses to replace a file that a person has edited."""
    paths = output_paths(folder, images, ".json")
    for path in paths:
        if path.exists() and not _is_unedited(path):
            raise OutputError(
                f"{path} holds labels that houghkit did not write, or that were edited since; "
                "choose another folder"
            )
    return paths


def write_labelme(folder: Path, results: Results) -> list[Path]:
    """Write a LabelMe file for every image, even one without detections; return their paths."""
    images = [_path(image) for image, _ in results]
    if absent := next((image for image in images if not image.is_file()), None):
        raise OutputError(f"LabelMe files refer to image files, and {absent} is none")
    paths = labelme_paths(folder, images)
    for path, image, (_, found) in zip(paths, images, results, strict=True):
        width, height = read_header(image).size
        shapes: list[dict[str, Any]] = [
            {
                "label": label,
                "points": [box[:2], box[2:]],
                "group_id": None,
                "description": f"score {score:.3f}",
                "shape_type": "rectangle",
                "flags": {},
            }
            for box, score, label in _rows(found)
        ]
        link = image.parent.resolve() / image.name
        with suppress(ValueError):  # on Windows, no relative path leads to another drive
            link = Path(os.path.relpath(link, folder.resolve()))
        content: dict[str, Any] = {
            "version": "5.0.0",
            "flags": {},
            "shapes": shapes,
            "imagePath": link.as_posix(),
        }
        content |= {"imageData": None, "imageHeight": height, "imageWidth": width}
        with atomic_write(path) as file:
            file.write(json.dumps(content | {_DIGEST: _digest(content)}, indent=2).encode())
    return paths


def _digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]


def _is_unedited(path: Path) -> bool:
    try:
        content = parsing.expect(parsing.read_json(path), dict, "it")
    except DataError:
        return False
    return bool(content.pop(_DIGEST, None) == _digest(content))


def _path(image: Sample | str | os.PathLike[str]) -> Path:
    return image.path if isinstance(image, Sample) else Path(image)


def _rows(found: Detections) -> Iterable[tuple[list[float], float, str]]:
    boxes: Any = found.xyxy.round(_DECIMALS).tolist()
    return zip(boxes, found.scores.tolist(), found.labels.tolist(), strict=True)


def _all_classes(results: Results, classes: Sequence[str]) -> list[str]:
    seen = {label for _, found in results for label in found.labels.tolist()}
    return [*classes, *sorted(seen.difference(classes))]
