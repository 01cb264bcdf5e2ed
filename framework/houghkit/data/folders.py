"""Listing images, and finding the one that an annotation means."""

import functools
import os
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path, PurePosixPath

from houghkit.errors import DataError

_SUFFIXES = "avif bmp gif heic heif jfif jp2 jpe jpeg jpg mpo pbm pgm png pnm ppm tif tiff webp"
IMAGE_SUFFIXES = frozenset(f".{suffix}" for suffix in _SUFFIXES.split())


def fold(name: str) -> str:
    """A name as macOS and Windows compare it."""
    return unicodedata.normalize("NFC", name).casefold()


def as_posix(name: str) -> PurePosixPath:
    """A path written on any system."""
    return PurePosixPath(name.strip().replace("\\", "/"))


def children(folder: Path) -> list[os.DirEntry[str]]:
    """A folder's entries by name, without hidden ones; none if it is not a folder."""
    try:
        with os.scandir(folder) as entries:
            shown = [entry for entry in entries if not entry.name.startswith((".", "__MACOSX"))]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise DataError(f"cannot list {folder}: {error.strerror}") from error
    return sorted(shown, key=lambda entry: entry.name)


def child(folder: Path, *names: str) -> Path | None:
    """The first of these entries that a folder has, in any letter case."""
    present = {fold(entry.name): entry.name for entry in children(folder)}
    return next((folder / present[fold(name)] for name in names if fold(name) in present), None)


def walk(folder: Path, suffixes: Collection[str], depth: int = 0) -> Iterator[Path]:
    """The files with these lower-case suffixes, down to `depth` folders below, shallow first."""
    level, seen = [folder], {folder.resolve()}
    while level and depth >= 0:
        entries = [entry for parent in level for entry in children(parent)]
        level, depth = [], depth - 1
        for entry in entries:
            if not entry.is_dir():
                if entry.name[entry.name.rfind(".") :].lower() in suffixes:
                    yield Path(entry)
            elif (real := Path(entry).resolve()) not in seen:  # links may form a loop
                seen.add(real)
                level.append(Path(entry))


def list_images(folder: str | os.PathLike[str]) -> list[Path]:
    """The image files in a folder and below it, by name, without hidden ones."""
    if not Path(folder).is_dir():
        raise DataError(f"{folder} is not a folder")
    if images := sorted(walk(Path(folder), IMAGE_SUFFIXES, depth=100)):
        return images
    raise DataError(f"{folder} holds no images ({' '.join(sorted(IMAGE_SUFFIXES))})")


def bare_name(name: str) -> str:
    """A folded file name without its image suffix."""
    stem, dot, suffix = fold(name).rpartition(".")
    return stem if dot + suffix in IMAGE_SUFFIXES else fold(name)


def _by_bare_name(paths: Iterable[Path]) -> dict[str, list[Path]]:
    index = defaultdict(list)
    for path in paths:
        index[bare_name(path.name)].append(path)
    return dict(index)


def shared_ending(first: PurePosixPath | Path, second: PurePosixPath | Path) -> int:
    """How many of their last parts two paths have in common."""
    pairs = list(zip(reversed(first.parts), reversed(second.parts), strict=False))
    return next((i for i, (a, b) in enumerate(pairs) if fold(a) != fold(b)), len(pairs))


class ImageFinder:
    """Finds images named on another machine: with other folders, letter case or suffix.

    Args:
        home: the folder of the annotations.
        images: the images' folder, where the user named one. No other is then searched.
        split: tells images of one name apart, where they lie in a folder per split.
    """

    def __init__(self, home: Path, images: Path | None, split: str | None = None) -> None:
        self.root, self.named = images or home, images is not None
        bases = [images] if images else [home, Path(os.path.abspath(home)).parent]  # noqa: PTH100
        self.folders: list[Path] = []
        for base in bases:
            inner = child(base, "images", "JPEGImages")
            usual = [inner and split and child(inner, split), split and child(base, split)]
            places = [*usual, base, inner] if images or base is home else [*usual, inner, base]
            self.folders += [place for place in places if place and place.is_dir()]
        self._index = functools.cache(
            lambda folder, depth: _by_bare_name(walk(folder, IMAGE_SUFFIXES, depth))
        )

    def find(self, *names: str, beside: Path | None = None) -> Path:
        """The image with the first of these names that any has; a name may lack its suffix."""
        wanted = [as_posix(name) for name in names if as_posix(name).name]
        folders = [beside, *self.folders] if beside and not self.named else self.folders
        for name in wanted:
            if found := self._in_folders(name, folders):
                return found
        for name in wanted:
            if matches := self._index(self.root, 3).get(bare_name(name.name)):
                return _best(name, matches)
        raise DataError(
            f"there is no image {' or '.join(repr(str(name)) for name in wanted) or 'name'} in "
            f"{self.root}" + ("" if self.named else "; name the images' folder with --images")
        )

    def _in_folders(self, name: PurePosixPath, folders: list[Path]) -> Path | None:
        parts = name.parts[-16:]
        for start in range(len(parts)):
            if self.named and parts[start] in ("/", ".."):
                continue
            for folder in folders:
                path = folder.joinpath(*parts[start:])
                if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a long name)
                    return path
                if start == len(parts) - 1 and (
                    matches := self._index(folder, 0).get(bare_name(name.name))
                ):
                    return _best(name, matches)
        return None


def _best(name: PurePosixPath, matches: list[Path]) -> Path:
    fits = [(shared_ending(name.parent, m.parent), shared_ending(name, m)) for m in matches]
    best = [match for match, fit in zip(matches, fits, strict=True) if fit == max(fits)]
    if len(best) > 1:
        raise DataError(
            f"'{name}' could be {best[0]} or {best[1]}; "
            "name the images' folder with --images, or remove one"
        )
    return best[0]
