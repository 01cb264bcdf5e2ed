"""What a study file holds, and the variants that it asks for."""

import hashlib
import itertools
import json
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from houghkit.components import bounded
from houghkit.data import Dataset
from houghkit.errors import ConfigError, DataError
from houghkit.pipeline.datasets import load_dataset

MAX_RUNS = 10_000


@attrs.frozen
class DataEntry:
    """A dataset as `load_dataset` takes it, and a subset, chosen in the order of the fields.

    Attributes:
        every, offset: keep image `offset`, counting from 0, and every so many after it,
        complement: or all but those.
        containing: keep the images with an object of these classes,
        others: and so many of the rest, always the same ones. Alone, it means the rest beside
            the images of the study's classes.
        first: keep so many images.
    """

    path: str
    split: str | None = None
    images: str | None = None
    format: Any = None
    every: int = bounded(1, 1)
    offset: int = bounded(0, 0)
    complement: bool = False
    containing: tuple[str, ...] = ()
    others: int = bounded(0, 0)
    first: int | None = bounded(None, 1)

    def __attrs_post_init__(self) -> None:
        if self.offset >= self.every:
            raise ValueError(f"'offset' must be below 'every', which is {self.every}")

    def load(self, folder: Path, classes: Sequence[str] = ()) -> Dataset:
        containing = self.containing or (classes if self.others else ())
        if self.others and not containing:
            raise ConfigError(
                "'others' needs 'containing' or the study's 'classes', whose images are all kept"
            )
        images = None if self.images is None else located(self.images, folder)
        whole = load_dataset(located(self.path, folder), self.split, images, self.format)
        nth = np.arange(len(whole)) % self.every == self.offset
        data: Dataset = whole[nth != self.complement]
        if containing:
            kept = np.array([len(s.boxes) > 0 for s in data.select_classes(containing)], bool)
            lots = [hashlib.sha256(bytes(Path(s.path.name))).digest() for s in data]
            kept[sorted(np.flatnonzero(~kept), key=lots.__getitem__)[: self.others]] = True
            data = data[kept]
        if not data:
            raise DataError("the subset has no images")
        return data[: self.first]


@attrs.frozen
class Variant:
    """A named variant at one point of the grid.

    Attributes:
        point: the grid's keys, and their values here.
        layers: what is laid over the base config, in turn.
    """

    name: str
    point: Mapping[str, Any]
    preset: Any
    layers: tuple[Mapping[str, Any], ...]

    @property
    def title(self) -> str:
        settings = [f"{key}={as_text(value)}" for key, value in self.point.items()]
        return ", ".join(filter(None, [self.name, *settings])) or "base"


@attrs.frozen
class StudyFile:
    """The keys of a study file.

    Attributes:
        config: a table, or the path of a config file.
        resamples: how many times the bootstrap draws the test images; 0 for no intervals.
    """

    train: DataEntry
    test: DataEntry
    validation: DataEntry | None = None
    classes: tuple[str, ...] = ()
    preset: str = "default"
    config: Any = attrs.field(factory=dict)
    seeds: tuple[int, ...] = (0,)
    variants: Any = attrs.field(factory=dict)
    grid: Any = attrs.field(factory=dict)
    resamples: int = bounded(1000, 0, 10_000)

    def __attrs_post_init__(self) -> None:
        if not self.seeds or min(self.seeds) < 0 or len(set(self.seeds)) < len(self.seeds):
            raise ValueError("'seeds' must list different whole numbers from 0, at least one")
        if not isinstance(self.config, Mapping | str):
            raise ValueError("'config' must be a table, or the path of a config file")
        if not isinstance(self.grid, Mapping):
            raise ValueError("'grid' must be a table of config keys, each with a list of values")
        named = self.variants
        if not (isinstance(named, Mapping) and all(isinstance(v, Mapping) for v in named.values())):
            raise ValueError("'variants' must hold a table for each, as in [variants.plain]")

    def expand(self) -> list[Variant]:
        """Every variant at every point of the grid."""
        grid, named = dict(_axes(self.grid)), self.variants or {"": {}}
        runs = len(self.seeds) * len(named) * math.prod(map(len, grid.values()))
        if runs > MAX_RUNS:
            raise ConfigError(f"the study has {runs:,} runs, and the limit is {MAX_RUNS:,}")
        variants = []
        for (name, layer), *values in itertools.product(named.items(), *grid.values()):
            point = dict(zip(grid, values, strict=True))
            preset = point.get("preset", layer.get("preset", self.preset))
            layers = [{k: v for k, v in part.items() if k != "preset"} for part in (layer, point)]
            variants.append(Variant(name, point, preset, tuple(layers)))
        return variants


def located(path: str, folder: Path) -> Path:
    """A path of the study file, as any process can open it."""
    return (folder / os.path.expanduser(path)).absolute()  # noqa: PTH111


def as_text(value: Any) -> str:
    """A config value in short: a component is its name, with any fields in brackets."""
    if isinstance(value, Mapping):
        fields = " ".join(f"{key}={as_text(v)}" for key, v in value.items() if key != "name")
        return f"{value.get('name', '')}{f'({fields})' if fields else ''}"
    if isinstance(value, list):
        return f"[{' '.join(map(as_text, value))}]"
    return json.dumps(value) if isinstance(value, bool) else str(value)


def _axes(grid: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Sequence[Any]]]:
    for key, values in grid.items():
        if isinstance(values, Mapping):  # a dotted key without quotes
            yield from _axes(values, f"{prefix}{key}.")
        elif isinstance(values, list) and values:
            yield f"{prefix}{key}", values
        else:
            raise ConfigError(f"grid.{prefix}{key} must be a list of the values to try")
