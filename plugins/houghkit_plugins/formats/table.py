"""A table with a row per object."""

from pathlib import Path
from typing import ClassVar

import attrs

from houghkit.data import Annotation, Dataset, DatasetBuilder, ImageFinder, parsing
from houghkit.data.splits import choose_split
from houghkit.data.tables import Table, read_table
from houghkit.errors import DataError
from houghkit_plugins.formats.base import PhotoFormat, file_of_split, label_files

_SUFFIXES = {".csv", ".tsv"}
#: Coordinates that all stay below this are fractions of the image's sides.
_FRACTION = 1.5

Rows = list[tuple[str, dict[str, str]]]


@attrs.frozen
class Csv(PhotoFormat):
    """A CSV table with a row per object: its image, class and box."""

    name: ClassVar[str] = "csv"

    def recognises(self, path: Path) -> bool:
        if path.is_dir():
            return bool(_tables(path))
        return path.suffix.lower() in _SUFFIXES or (path.suffix == ".txt" and _has_labels(path))

    def read(self, path: Path, split: str | None, images: Path | None) -> Dataset:
        builder = DatasetBuilder(self.orientation)
        files = _tables(path) or label_files(path, _SUFFIXES, depth=0)
        file = files[0] if len(files) == 1 else file_of_split(path, files, split)[1]
        splits: dict[str, Rows] = {}
        with parsing.naming(file):
            table = read_table(file)
            for place, cells in table.rows():
                with builder.reading(file, place):
                    row = table.fields(cells)
                    splits.setdefault(row["split"].lower(), []).append((place, row))
        if len(files) == 1 and any(splits):
            splits = {name or "other": rows for name, rows in splits.items()}
            rows = choose_split({"all": _joined(splits)} if split == "all" else splits, split, file)
        else:
            split, rows = file_of_split(path, files, split)[0], _joined(splits)
        if "label" not in table.columns:
            builder.warn(file, "", "no column is called 'label' or 'class'; all are 'object'")
        _add_images(table, rows, file, ImageFinder(file.parent, images, split), builder)
        if len(files) == 1 and len(splits) == 1:
            builder.name_unlabelled_images()
        return builder.build()


def _joined(splits: dict[str, Rows]) -> Rows:
    return [row for rows in splits.values() for row in rows]


def _tables(path: Path) -> list[Path]:
    return [f for f in label_files(path, _SUFFIXES, depth=1) if f == path or _has_labels(f)]


def _has_labels(file: Path) -> bool:
    """Whether it is a table of boxes, other than a detector's results."""
    try:
        table = Table.parse(parsing.peek(file))
    except DataError:
        return False
    # Open Images gives every true box a confidence of 1.
    return "score" not in table.columns or "crowd" in table.columns


def _add_images(
    table: Table, rows: Rows, file: Path, finder: ImageFinder, builder: DatasetBuilder
) -> None:
    by_name: dict[str, Rows] = {}
    for place, row in rows:
        by_name.setdefault(row["image"], []).append((place, row))
    objects: dict[Path, list[Annotation]] = {}
    sizes = {}
    for name, own_rows in by_name.items():
        found = []
        for place, row in own_rows:
            # A row with nothing but its image says that the image has no objects.
            if any(row[key] for key in ("label", *table.layout)):
                with builder.reading(file, place):
                    found.append(_read_row(table, row, place))
        place, first = own_rows[0]
        with builder.reading(file, place):
            image = finder.find(name)
            objects.setdefault(image, []).extend(found)
            sizes[image] = parsing.as_size(first["image_width"], first["image_height"])
    relative = all(max(a.xyxy) < _FRACTION for found in objects.values() for a in found)
    for image, found in objects.items():
        with builder.reading(file):
            builder.add(file, image, found, sizes[image], relative=relative)


def _read_row(table: Table, row: dict[str, str], place: str) -> Annotation:
    crowd = parsing.as_flag(row["crowd"], "the crowd flag")
    return Annotation(
        place,
        table.corners(row),
        parsing.as_name(row["label"]) if "label" in table.columns else "object",
        ignore=parsing.as_flag(row["ignore"], "the ignore flag") or crowd,
        crowd=crowd,
        view=parsing.as_view(row["view"]),
    )
