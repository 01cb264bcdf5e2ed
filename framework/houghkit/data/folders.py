"""Listing images, and finding the one that an annotation means."""

import functools
import os
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath

from houghkit.data.splits import split_among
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


def by_bare_name(paths: Iterable[Path]) -> dict[str, list[Path]]:
    index = defaultdict(list)
    for path in paths:
        index[bare_name(path.name)].append(path)
    return dict(index)


def shared_ending(first: PurePosixPath | Path, second: PurePosixPath | Path) -> int:
    """How many of their last parts two paths have in common."""
    pairs = list(zip(reversed(first.parts), reversed(second.parts), strict=False))
    return next((i for i, (a, b) in enumerate(pairs) if fold(a) != fold(b)), len(pairs))


def best_match(name: PurePosixPath, matches: Sequence[Path]) -> Path:
    """Among files of one bare name, the one whose folders and suffix agree best with `name`."""
    fits = [(shared_ending(name.parent, m.parent), shared_ending(name, m)) for m in matches]
    top = max(fits)
    best = [match for match, fit in zip(matches, fits, strict=True) if fit == top]
    if len(best) > 1:
        raise DataError(f"'{name}' could be {best[0]} or {best[1]}; give its folder and suffix")
    return best[0]


def above(path: Path) -> Path:
    """The folder that holds `path`, even if that is "." or ".."."""
    return path.resolve().parent if path.name in ("", "..") else path.parent


class ImageFinder:
    """Finds images named on another machine: with other folders, letter case or suffix.

    It looks in the usual places at `home`, then anywhere below it, then beside it.

    Args:
        home: the folder of the annotations.
        images: the images' folder, where the user named one. No other is then searched.
        split: tells images of one name apart, where they lie in a folder per split.
    """

    def __init__(self, home: Path, images: Path | None, split: str | None = None) -> None:
        self._root, self._named, self._split = images or home, images is not None, split or ""
        self._near = self._usual_places(self._root)
        self._far = [] if images else self._usual_places(above(home))
        self._index = functools.cache(
            lambda folder, depth: by_bare_name(walk(folder, IMAGE_SUFFIXES, depth))
        )

    def find(self, *names: str, beside: Path | None = None) -> Path:
        """The image with the first of these names that any has; a name may lack its suffix."""
        wanted = [as_posix(name) for name in names if as_posix(name).name]
        near = [beside, *self._near] if beside and not self._named else self._near
        for name in wanted:
            if found := self._at(name, near) or self._below(name) or self._at(name, self._far):
                return found
        called = " or ".join(dict.fromkeys(f"'{name.name:.200}'" for name in wanted))
        advice = "" if self._named else "; name the images' folder with --images"
        raise DataError(f"there is no image {called or 'without a name'} in {self._root}{advice}")

    def _usual_places(self, base: Path) -> list[Path]:
        inner = child(base, "images", "JPEGImages")
        places = [inner and child(inner, self._split), child(base, self._split), base, inner]
        return [place for place in places if place and place.is_dir()]

    def _at(self, name: PurePosixPath, folders: list[Path]) -> Path | None:
        parts = name.parts[-32:]
        for start in range(len(parts)):
            if self._named and parts[start] in ("/", ".."):
                continue
            for folder in folders:
                path = folder.joinpath(*parts[start:])
                if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a long name)
                    return path
                alike = start == len(parts) - 1 and self._index(folder, 0).get(bare_name(name.name))
                if alike:
                    return best_match(name, alike)
        return None

    def _below(self, name: PurePosixPath) -> Path | None:
        matches = self._index(self._root, 4).get(bare_name(name.name), [])
        # A missing train/1.jpg is not test/1.jpg.
        if (split := split_among([self._split, *name.parent.parts])) not in ("", "trainval"):
            own = ("", "trainval", split)
            matches = [m for m in matches if split_among(m.relative_to(self._root).parts) in own]
            name = name if name.parent.name else self._split / name
        return best_match(name, matches) if matches else None
