"""The names of a dataset's parts, and the choice among them."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from houghkit.errors import DataError

Value = TypeVar("Value")

_USUAL = {"train": "train", "training": "train", "trainval": "trainval", "test": "test"}
_USUAL |= {"testing": "test", "val": "val", "valid": "val", "validation": "val"}


def split_among(names: Iterable[str]) -> str:
    """The usual split, such as "val", that the last such name stands for; or ""."""
    return next((_USUAL[n.lower()] for n in reversed(list(names)) if n.lower() in _USUAL), "")


def choose_split(splits: Mapping[str, Value], split: str | None, path: Path) -> Value:
    """The split that was asked for, or the only one; otherwise an error with the choices.

    Data without splits has the one name "".
    """
    if split is None:
        fitting = list(splits)
    elif split in splits:
        fitting = [split]
    else:
        fitting = [name for name in splits if _plain(name) == _plain(split)]
    if len(fitting) == 1:
        return splits[fitting[0]]
    if not any(splits):
        raise DataError(f"{path} has no splits, so it has no '{split}'; leave out --split")
    fault = "several splits" if split is None else f"no split '{split}'"
    raise DataError(f"{path} has {fault}; choose one with --split: {', '.join(sorted(splits))}")


def _plain(name: str) -> str:
    return split_among([name]) or name.lower()
