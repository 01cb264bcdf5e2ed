"""A YOLO dataset's class names and splits: from data.yaml, Darknet's .data, or files' names."""

import os
import re
from pathlib import Path
from typing import Any

import attrs

from houghkit.data import parsing
from houghkit.data.folders import IMAGE_SUFFIXES, above, as_posix, child, fold, walk
from houghkit.data.splits import split_among
from houghkit.errors import DataError
from houghkit_plugins.formats.base import home_of

SETTINGS_SUFFIXES = {".yaml", ".yml", ".data"}
_NAMES_FILES = ("classes.txt", "names.txt", "labels.txt", "_darknet.labels", "class_names.txt")


@attrs.frozen
class Settings:
    """What is known of a dataset before its labels are read.

    Attributes:
        names: class number -> name; empty where no file gives them.
        splits: split -> its folders of images, and files that list images, as written.
        bases: the folders that those may be relative to.
        keypoints: whether a row's box is followed by points on the object.
    """

    names: dict[int, str]
    splits: dict[str, list[str]]
    bases: list[Path]
    keypoints: bool

    @classmethod
    def find(cls, path: Path) -> "Settings":
        home = home_of(path)
        # A split's folder may be given, with the names one or two folders above it.
        folders = [home, above(home), above(above(home))]
        given = path.is_file() and path.suffix.lower() in SETTINGS_SUFFIXES
        file = path if given else next(filter(None, map(_settings_in, _nearest(folders))), None)
        with parsing.naming(file or path):
            values = _read_settings(file) if file else {}
            base = file.parent if file else home
            names = _names(values, base, folders)
            splits = _splits(values) if base == home else {}
            root = locate(parsing.expect(values.get("path", ""), str, "'path'"), [base])
        if not splits:
            splits = {f.stem: [f.name] for f in walk(home, {".txt"}) if _is_split_list(f)}
        if path.is_file() and path.suffix.lower() == ".txt":
            splits = {path.stem: [path.name]} if lists_images(path) else {}
        return cls(names, splits, [base, home, *filter(None, [root])][::-1], "kpt_shape" in values)


def locate(written: str, bases: list[Path]) -> Path | None:
    """The file or folder that a path, perhaps from another machine, ends in."""
    parts = as_posix(written).parts[-32:]
    tails = [parts[start:] for start in range(len(parts))] or [()]
    # Exporters write ../train/images for what lies beside data.yaml: try that first.
    if len(tails) > 2 and parts[0] == "..":
        tails[:2] = tails[1::-1]
    return next(filter(None, (_descend(base, tail) for tail in tails for base in bases)), None)


def _descend(folder: Path, parts: tuple[str, ...]) -> Path | None:
    for part in parts:
        exact = os.path.exists(folder / part)  # noqa: PTH110 (Path.exists raises on a long name)
        if not (found := folder / part if exact else child(folder, part)):
            return None
        folder = found
    return folder


def is_names_file(file: Path) -> bool:
    return file.suffix.lower() == ".names" or fold(file.name) in _NAMES_FILES


def lists_images(file: Path) -> bool:
    lines = parsing.peek(file, 4096).lower().splitlines()
    return any(line.strip(' \t"').endswith(tuple(IMAGE_SUFFIXES)) for line in lines)


def _is_split_list(file: Path) -> bool:
    return bool(split_among([file.stem])) and lists_images(file)


def _nearest(folders: list[Path]) -> list[Path]:
    """The folders up to the first that names the classes."""
    return folders[: next((i for i, f in enumerate(folders, 1) if _names_file(f)), len(folders))]


def _names_file(folder: Path) -> Path | None:
    places = [folder, *filter(None, [child(folder, "labels"), child(folder, "train")])]
    files = (file for place in places for file in walk(place, {".names", ".txt", ".labels"}))
    return next(filter(is_names_file, files), None)


def _settings_in(folder: Path) -> Path | None:
    files = [
        file
        for file in walk(folder, SETTINGS_SUFFIXES)
        if re.search(r"""^\W*names["']?\s*[:=]""", parsing.peek(file), re.MULTILINE | re.I)
    ]
    files = [file for file in files if fold(file.stem) in ("data", "dataset")] or files
    if len(files) > 1:
        raise DataError(f"both {files[0]} and {files[1]} describe a dataset; give one as the data")
    return files[0] if files else None


def _read_settings(file: Path) -> dict[str, Any]:
    if file.suffix.lower() == ".data":
        pairs = (line.partition("=") for _, line in parsing.read_lines(file))
        return {key.strip().lower(): value.strip() for key, _, value in pairs}
    values = parsing.expect(parsing.read_yaml(file), dict, "its content")
    return {key.lower(): value for key, value in values.items() if value not in ("", "null", "~")}


def _splits(values: dict[str, Any]) -> dict[str, list[str]]:
    return {
        key: [parsing.expect(v, str, f"'{key}'") for v in (it if isinstance(it, list) else [it])]
        for key, it in values.items()
        if split_among([key]) and it
    }


def _names(values: dict[str, Any], base: Path, folders: list[Path]) -> dict[int, str]:
    given = values.get("names")
    if given is None or isinstance(given, str):
        file = (
            locate(given, [base]) if given else next(filter(None, map(_names_file, folders)), None)
        )
        if given and not file:
            raise DataError(f"'names' must be a list, or name a file; there is no {given:.200}")
        with parsing.naming(file):
            given = [line for _, line in parsing.read_lines(file)] if file else []
    pairs = given.items() if isinstance(given, dict) else enumerate(given)
    names = {class_number(key): parsing.as_name(name) for key, name in pairs}
    count = values.get("nc", values.get("classes"))
    if names and isinstance(count, str) and count.isdecimal() and count != str(len(names)):
        raise DataError(f"it counts {count} classes, and there are {len(names)} names")
    return dict(sorted(names.items()))


def class_number(value: object) -> int:
    number = parsing.as_number(value, "the class")
    if number < 0 or not number.is_integer():
        raise DataError(f"the class must be a whole number from 0, not {parsing.shown(value)}")
    return int(number)
