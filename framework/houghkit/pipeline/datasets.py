"""Loading a dataset through the format that recognises it."""

import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs

from houghkit.components.base import blame
from houghkit.components.format import Format
from houghkit.components.registry import registry
from houghkit.components.structuring import structure, unstructure
from houghkit.data import Dataset, Orientation
from houghkit.data.problems import list_problems
from houghkit.errors import ConfigError, DataError, HoughkitError

_log = logging.getLogger("houghkit")


class UnknownFormatError(DataError):
    """No format recognises a path, which may be a bare folder of images."""


def load_dataset(
    path: str | os.PathLike[str],
    split: str | None = None,
    images: str | os.PathLike[str] | None = None,
    format: str | Mapping[str, Any] | Format | None = None,
    *,
    orientation: Orientation = "auto",
) -> Dataset:
    """Read the labels at `path`, and the headers of their images.

    A bad file or object does not stop the reading: it is listed in the dataset's `problems`.

    Args:
        split: the part to read, where the data has several.
        images: the images' folder, where they are not found beside the labels.
        format: a format's name, config or instance; by default the one that recognises `path`.
        orientation: "upright" or "unrotated", the picture that the boxes were drawn on where
            EXIF turns it. The dataset is upright either way.
    """
    path = _existing(path, "the data")
    folder = None if images is None else _existing(images, "the images' folder")
    if folder and not folder.is_dir():
        raise DataError(f"{folder} must be the images' folder, and is a file")
    reader = recognise(path) if format is None else _build(format)
    if orientation != "auto":
        if "orientation" not in attrs.fields_dict(type(reader)):
            raise ConfigError(f"the {reader} offers no choice of orientation")
        reader = _build(unstructure(reader) | {"orientation": orientation})
    with blame(reader):
        data = reader.read(path, split, folder)
        if not isinstance(data, Dataset):
            raise TypeError(f"read returned a {type(data).__name__}, not a Dataset")
        data = data.cleaned()
    errors = [problem for problem in data.problems if problem.severity == "error"]
    if not data:
        found = list_problems(errors or data.problems)
        raise DataError(f"{path}, read as {reader.name}, has no usable labelled image{found}")
    if errors:
        _log.warning("%s was read only in part; errors: %d, first %s", path, len(errors), errors[0])
    return data


def _build(format: Any) -> Format:
    return structure(format, Format, "format")  # type: ignore[type-abstract]


def _existing(path: object, what: str) -> Path:
    if not isinstance(path, str | os.PathLike) or path == "":
        raise DataError(f"{what} must be given as a path, not {path!r:.60}")
    try:
        found = Path(os.path.expanduser(path))  # noqa: PTH111 (Path's raises on an unknown user)
        found.stat()
    except (OSError, ValueError) as error:
        raise DataError(f"cannot open {path}: {getattr(error, 'strerror', error)}") from error
    return found


def recognise(path: Path) -> Format:
    names = registry().names(Format.kind)
    readers, failures = [], []
    for name in names:
        try:
            reader = _build(name)
            with blame(reader):
                if reader.recognises(path):
                    readers.append(reader)
        except HoughkitError as error:  # one broken format must not hide the others
            failures.append(f"\n{error}")
    if len(readers) > 1:
        choices = ", ".join(reader.name for reader in readers)
        raise DataError(f"{path} holds several formats; choose one with --format: {choices}")
    if not readers:
        raise UnknownFormatError(
            f"{path} holds no labels in a known format; give the file or folder that does, or "
            f"name one with --format: {', '.join(names)}{''.join(dict.fromkeys(failures))}"
        )
    return readers[0]
