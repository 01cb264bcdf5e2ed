"""COCO: a JSON file per split."""

import re
from pathlib import Path
from typing import Any, ClassVar

import attrs

from houghkit.data import Annotation, Dataset, DatasetBuilder, ImageFinder, parsing
from houghkit.data.parsing import as_id, expect
from houghkit.errors import DataError
from houghkit_plugins.formats.base import PhotoFormat, any_fits, around, file_of_split, label_files

Id = int | str


@attrs.frozen
class Coco(PhotoFormat):
    """COCO JSON: one file, or a folder with a file per split."""

    name: ClassVar[str] = "coco"

    def recognises(self, path: Path) -> bool:
        return any_fits(path, {".json"}, _is_coco)

    def read(self, path: Path, split: str | None, images: Path | None) -> Dataset:
        files = [f for f in label_files(path, {".json"}, depth=1) if f == path or _is_coco(f)]
        split, file = file_of_split(path, files, split)
        with parsing.naming(file):
            content = expect(parsing.read_json(file), dict, "a COCO dataset")
            entries = expect(content.get("images"), list, "'images'")
            categories = expect(content.get("categories", []), list, "'categories'")
            annotations = expect(content.get("annotations", []), list, "'annotations'")
        builder = DatasetBuilder(self.orientation)
        if not annotations:
            builder.warn(file, "", "it has no annotations; every image was taken as empty")
        names = _by_id(categories, "category", file, builder)
        for key, category in list(names.items()):
            del names[key]
            with builder.reading(file, f"category {key}"):
                names[key] = parsing.as_name(category.get("name"), "'name'")
        listed = _by_id(entries, "image", file, builder)
        objects = _read_objects(annotations, listed, names, file, builder)
        every = [found for group in objects.values() for found in group]
        if every and all(found.crowd for found in every):
            # Some tools set the flag on whatever was drawn as a mask.
            builder.warn(file, "", "every object is marked iscrowd; all were taken as single ones")
            for group in objects.values():
                group[:] = [found._replace(ignore=False, crowd=False) for found in group]

        finder = ImageFinder(file.parent, images, split)
        for key, entry in listed.items():
            with builder.reading(file, f"image {key}"):
                name = expect(entry.get("file_name", entry.get("coco_url")), str, "'file_name'")
                size = parsing.as_size(entry.get("width"), entry.get("height"))
                own_id = entry["id"] if isinstance(entry["id"], str) else key
                builder.add(file, finder.find(name), objects[key], size, own_id)

        used = {found.label for found in every}
        parents = {str(c.get("supercategory")) for c in categories if isinstance(c, dict)}
        classes = [name for name in names.values() if name in used or name not in parents]
        # Where a dummy parent shares its child's name, the id in use is the one to keep.
        in_use = {str(a.get("category_id")) for a in annotations if isinstance(a, dict)}
        ranked = sorted(names, key=lambda key: str(key) in in_use)
        return builder.build(classes, {names[key]: key for key in ranked if isinstance(key, int)})


def _is_coco(file: Path) -> bool:
    text = parsing.peek(file)
    keys = re.search(r'"(images|categories)"\s*:\s*\[|"(file_name|category_id)"\s*:', text)
    return keys is not None and not text.lstrip().startswith("[")  # a list holds results


def _by_id(entries: list[Any], what: str, file: Path, builder: DatasetBuilder) -> dict[Id, Any]:
    found: dict[Id, Any] = {}
    for number, entry in enumerate(entries, 1):
        with builder.reading(file, f"{what} number {number}"):
            key = as_id(expect(entry, dict, "it").get("id"), "'id'")
            if found.setdefault(key, entry) != entry:
                raise DataError(f"another {what} has the same id, {key}")
    return found


def _read_objects(
    annotations: list[Any],
    images: dict[Id, Any],
    names: dict[Id, str],
    file: Path,
    builder: DatasetBuilder,
) -> dict[Id, list[Annotation]]:
    objects: dict[Id, list[Annotation]] = {key: [] for key in images}
    for number, entry in enumerate(annotations, 1):
        has_id = isinstance(entry, dict) and "id" in entry
        place = f"annotation {parsing.shown(entry['id']) if has_id else f'number {number}'}"
        with builder.reading(file, place):
            image = as_id(expect(entry, dict, "it").get("image_id"), "'image_id'")
            category = as_id(entry.get("category_id"), "'category_id'")
            if image not in images:
                raise DataError(f"no image has its image_id, {image}")
            if category not in names:
                raise DataError(f"no category has its category_id, {category}")
            extras = entry.get("attributes")
            fields = extras | entry if isinstance(extras, dict) else entry
            crowd, *ignored = (
                parsing.as_flag(fields.get(key), f"'{key}'")
                for key in ("iscrowd", "ignore", "difficult")
            )
            view = parsing.as_view(fields.get("view", fields.get("pose")))
            ignore = crowd or any(ignored)
            objects[image].append(
                Annotation(place, _corners(entry), names[category], ignore, crowd, view)
            )
    return objects


def _corners(entry: dict[str, Any]) -> tuple[float, ...]:
    """The object's box or, if it has none, the box around its polygons."""
    polygons = entry.get("segmentation")
    if entry.get("bbox") or not isinstance(polygons, list) or not polygons:
        return parsing.coco_corners(entry.get("bbox"))
    return around(
        [
            parsing.as_number(value, "a polygon's coordinate")
            for polygon in polygons
            for value in expect(polygon, list, "a polygon")
        ]
    )
