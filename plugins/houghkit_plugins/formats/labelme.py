"""LabelMe: a JSON file per image."""

import base64
import math
import re
from pathlib import Path
from typing import Any, ClassVar

import attrs

from houghkit.data import Annotation, Dataset, DatasetBuilder, ImageFinder, parsing
from houghkit.data.folders import as_posix
from houghkit.data.parsing import expect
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

_WITHOUT_AREA = ("point", "points", "line", "linestrip")
_RESERVED_LABELS = ("__ignore__", "_background_")


@attrs.frozen
class LabelMe(PhotoFormat):
    """LabelMe JSON files: rectangles, and the boxes around polygons and circles."""

    name: ClassVar[str] = "labelme"

    def recognises(self, path: Path) -> bool:
        return any_fits(path, {".json"}, _is_labelme, depth=2)

    def read(self, path: Path, split: str | None, images: Path | None) -> Dataset:
        builder = DatasetBuilder(self.orientation)
        finder = ImageFinder(home_of(path), images, split)
        for file in files_of_split(path, label_files(path, {".json"}, depth=4), split):
            with builder.reading(file):
                content = parsing.read_json(file)
                if _is_labelme(file) or (isinstance(content, dict) and "shapes" in content):
                    _read_file(file, image_name(file, path), content, finder, builder)
                else:
                    builder.warn(file, "", "it is not a LabelMe file, and was left out")
        if path.is_dir():
            builder.name_unlabelled_images()
        return builder.build()


def _is_labelme(file: Path) -> bool:
    return re.search(r'"(shapes|imagePath)"\s*:', parsing.peek(file)) is not None


def _read_file(
    file: Path, own_name: str, content: Any, finder: ImageFinder, builder: DatasetBuilder
) -> None:
    shapes = expect(expect(content, dict, "it").get("shapes"), list, "'shapes'")
    objects = _read_shapes(shapes, file, builder)
    named = expect(content.get("imagePath") or "", str, "'imagePath'")
    size = parsing.as_size(content.get("imageWidth"), content.get("imageHeight"))
    embedded = None
    try:
        image = finder.find(named, own_name, beside=file.parent)
    except DataError:
        if not content.get("imageData"):
            raise
        image = file.with_suffix(as_posix(named).suffix[:8].rstrip(".") or ".png")
        try:
            embedded = base64.b64decode(content["imageData"])
        except (ValueError, TypeError) as error:
            raise DataError("its image is not found, and 'imageData' is not base64") from error
    builder.add(file, image, objects, size, content=embedded)


def _read_shapes(shapes: list[Any], file: Path, builder: DatasetBuilder) -> list[Annotation]:
    objects: dict[object, Annotation] = {}
    for number, shape in enumerate(shapes, 1):
        with builder.reading(file, place := f"shape {number}"):
            label = parsing.as_name(expect(shape, dict, "it").get("label"), "'label'")
            kind = expect(shape.get("shape_type") or "polygon", str, "'shape_type'").lower()
            if kind in _WITHOUT_AREA or label in _RESERVED_LABELS:
                builder.warn(file, place, f"the {kind} '{label}' is no object; it was skipped")
                continue
            corners = _corners(kind, expect(shape.get("points"), list, "'points'"))
            flags = expect(shape.get("flags") or {}, dict, "'flags'")
            marks = (flags.get("difficult"), flags.get("ignore"), shape.get("difficult"))
            ignore = any(parsing.as_flag(mark, "a flag") for mark in marks)
            # The polygons of one group and label are the visible parts of one object.
            group = shape.get("group_id") if kind == "polygon" else None
            key = number if group is None else (label, parsing.as_id(group, "'group_id'"))
            if key in objects:
                corners = around([*corners, *objects[key].xyxy])
            objects[key] = Annotation(place, corners, label, ignore)
    return list(objects.values())


def _corners(kind: str, points: list[Any]) -> tuple[float, ...]:
    if any(len(expect(point, list, "a point")) != 2 for point in points):
        raise DataError("a point must be [x, y]")
    values = [parsing.as_number(value, "a coordinate") for point in points for value in point]
    if kind != "circle":
        return around(values)  # a rectangle may be dragged from any corner
    if len(points) != 2:
        raise DataError("a circle needs two points: its centre, and one on its edge")
    x, y, radius = values[0], values[1], math.dist(values[:2], values[2:])
    return x - radius, y - radius, x + radius, y + radius
