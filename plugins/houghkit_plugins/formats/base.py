"""What the formats for labelled photographs share."""

from abc import ABC
from collections.abc import Callable, Collection
from pathlib import Path

import attrs

from houghkit.components import Format
from houghkit.data import Orientation
from houghkit.data.folders import fold, walk
from houghkit.data.splits import choose_split, split_among
from houghkit.errors import DataError


@attrs.frozen
class PhotoFormat(Format, ABC):
    """A format for images that EXIF may turn; `orientation` says which picture was labelled."""

    orientation: Orientation = "auto"


def label_files(path: Path, suffixes: Collection[str], depth: int) -> list[Path]:
    """The file itself, or those of a folder."""
    return list(walk(path, suffixes, depth)) if path.is_dir() else [path]


def any_fits(
    path: Path, suffixes: Collection[str], fits: Callable[[Path], bool], depth: int = 1
) -> bool:
    """Whether the file, or one of the first in each folder down to `depth`, fits."""
    if not path.is_dir():
        return path.suffix.lower() in suffixes and fits(path)
    tried: dict[Path, int] = {}
    for file in walk(path, suffixes, depth):
        tried[file.parent] = tried.get(file.parent, 0) + 1
        if tried[file.parent] <= 20 and fits(file):
            return True
    return False


def files_of_split(path: Path, files: list[Path], split: str | None) -> list[Path]:
    """The split's files, where each of `files` describes one image and a split is a folder."""
    splits: dict[str, list[Path]] = {}
    for file in files:
        splits.setdefault(split_among(file.relative_to(path).parts[:-1]), []).append(file)
    if "" in splits and len(splits) > 1:
        splits["other"] = splits.pop("")
    return files if split == "all" or not files else choose_split(splits, split, path)


def file_of_split(path: Path, files: list[Path], split: str | None) -> tuple[str, Path]:
    """The split's name and its file, where each of `files` describes a whole split.

    `train.json`, `instances_train.json`, `train_labels.csv` and `train/_annotations.json` are
    all the split "train".
    """
    if not files:
        raise DataError(f"{path} holds no annotation file of this format")
    names = [_split_name(file) for file in files]
    splits = {
        name if names.count(name) == 1 else file.relative_to(path).as_posix(): (name, file)
        for name, file in zip(names, files, strict=True)
    }
    return choose_split(splits, split, path)


def _split_name(file: Path) -> str:
    filler = ("", "instances", "annotations", "annotation", "labels", "coco")
    words = [word for word in file.stem.replace(".", "_").split("_") if fold(word) not in filler]
    folder = file.absolute().parent.name
    return "_".join(words) or (file.stem if fold(folder) in filler else folder)


def home_of(path: Path) -> Path:
    return path if path.is_dir() else path.parent


def image_name(file: Path, path: Path) -> str:
    """The name that a label file under `path` suggests for its image."""
    return file.relative_to(home_of(path)).with_suffix("").as_posix()


def around(values: list[float]) -> tuple[float, float, float, float]:
    """The corners of the box around the points x, y, x, y, ..."""
    if not values or len(values) % 2:
        raise DataError(f"an outline needs pairs of x and y, and has {len(values)} numbers")
    xs, ys = values[::2], values[1::2]
    return min(xs), min(ys), max(xs), max(ys)
