"""Where outputs go, and writing them so that a failure leaves no half-written file."""

import os
import re
import secrets
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from houghkit.data.folders import fold
from houghkit.errors import OutputError


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only once it is whole and on disk."""
    draft = path.parent / f".houghkit-{secrets.token_hex(8)}.part"
    with _writing(path):
        _check_replaceable(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def check_writable(
    path: str | os.PathLike[str], *, folder: bool = False, inputs: Iterable[Path] = ()
) -> None:
    """Refuse an output file or folder that cannot be written, or is one of the `inputs`.

    It leaves nothing behind, so call it before the work starts.
    """
    path = Path(path)
    with _writing(path):
        if not folder:
            _check_replaceable(path)
            _check_distinct([path], inputs)
        places = [path, *path.absolute().parents][0 if folder else 1 :]
        nearest = next(place for place in places if place.exists() or place.is_symlink())
        if not nearest.is_dir():
            raise OSError(f"{nearest} is not a folder")
        with tempfile.TemporaryFile(dir=nearest, buffering=0) as probe:
            probe.write(b"\0")


def output_paths(folder: Path, images: Sequence[Path], suffix: str) -> list[Path]:
    """A file directly in `folder` for each image: all distinct, and none of them an input.

    It takes the image's name; where several share one, their folder and suffix as well.
    """
    repeats = Counter(fold(image.stem) for image in images)
    taken: set[str] = set()
    numbers: Counter[str] = Counter()
    paths = []
    for image in images:
        unique = repeats[fold(image.stem)] == 1
        name = image.stem if unique else f"{image.parent.name}_{image.name}"
        name = re.sub(r'^\.|[\0-\x1f\\/:*?"<>|]', "_", name)
        name = stem = name.encode(errors="replace")[:200].decode(errors="ignore") or "image"
        while fold(name) in taken:
            numbers[fold(stem)] += 1
            name = f"{stem}-{numbers[fold(stem)] + 1}"
        taken.add(fold(name))
        paths.append(folder / f"{name}{suffix}")
    with _writing(folder):
        _check_distinct(paths, images)
    return paths


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror or error}") from error


def _check_replaceable(path: Path) -> None:
    # Renaming a draft over a link or a device would replace it, not write to it.
    if path.is_symlink():
        raise OSError("it is a link; name the file that it leads to")
    if path.exists() and not path.is_file():
        raise OSError("it is a folder" if path.is_dir() else "it is not an ordinary file")


def _check_distinct(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    if existing := {path.stat()[1:3] for path in outputs if path.exists()}:  # inode, device
        for path in inputs:
            if path.exists() and path.stat()[1:3] in existing:
                raise OSError(f"that would overwrite the input {path}")
