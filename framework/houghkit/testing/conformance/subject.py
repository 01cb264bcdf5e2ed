"""The component under test, and the small scenes and config that it is tried with."""

import functools
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Generic, TypeVar

import attrs
import numpy as np

from houghkit.components import Component, Features
from houghkit.components.registry import Registry, registry
from houghkit.components.structuring import structure
from houghkit.data import Dataset
from houghkit.errors import PluginError
from houghkit.pipeline.config import Config
from houghkit.pipeline.detector import Detector
from houghkit.pipeline.presets import overlay
from houghkit.pipeline.training import train
from houghkit.testing.scenes import generate

Kind = TypeVar("Kind", bound=Component)

_SMALL = {
    "features": "channels",
    "codebook": {"name": "hough-forest", "trees": 2, "depth": 8, "tests": 64, "sample": 128},
    "latent": "marginal",
    "objects": {"size": 24},
    "pyramid": {"levels_per_octave": 2},
    "patches": {"size": 8, "stride": 2, "positives": 1500, "negatives": 1500},
    "voting": {"sigma": 2, "relative_support": 0.001, "count": 6},
    "hypotheses": {"count": 8, "rescalings": 1},
}


@attrs.define(eq=False)
class Subject(Generic[Kind]):
    """A component, and for a format the dataset to read with it."""

    component: Kind
    example: Path | None = None
    split: str | None = None

    @staticmethod
    def of(component: Any, example: Path | None, split: str | None) -> "Subject[Any]":
        is_class = isinstance(component, type)
        Registry().add(component if is_class else type(component), "")  # refuses anything else
        try:
            return Subject(component() if is_class else component, example, split)
        except TypeError as error:
            raise PluginError(
                f"{error}; define each abstract method, and give each field a default or "
                "check an instance"
            ) from error

    @contextmanager
    def registered(self) -> Iterator[None]:
        """Let its name stand for its class, which saving and loading rely on."""
        claims, key = registry().claims, (self.component.kind, self.component.name)
        before = claims.get(key)
        claims[key] = {type(self.component).__module__: type(self.component)}
        try:
            yield
        finally:
            if before is None:
                del claims[key]
            else:
                claims[key] = before

    @functools.cached_property
    def detector(self) -> Detector:
        return train(scenes(), config=small_config(self.component), progress=False)


@functools.cache
def scenes() -> Dataset:
    return generate("demo", 6, count=(2, 3), scale=(1, 1.1), magnification=0.4)


def small_config(component: Component | None = None) -> Config:
    """Settings that train in about a second, with the component in its place."""
    changes: dict[str, Any] = {}
    if isinstance(component, Features):
        cell = component.stride
        changes = {"objects.size": max(24, 5 * cell), "voting.sigma": max(2, cell / 2)}
    config = structure(overlay(_SMALL, changes), Config)
    if component is None:
        return config
    listed = not hasattr(config, component.kind)
    place: Any = {f"{component.kind}s": (component,)} if listed else {component.kind: component}
    return attrs.evolve(config, **place)


def require(holds: object, fault: str) -> None:
    if not holds:
        raise PluginError(fault)


def same(first: Any, second: Any) -> bool:
    """Whether two values, which may hold arrays, are exactly alike."""
    if attrs.has(type(first)) and type(first) is type(second):
        first, second = (attrs.asdict(value, recurse=False) for value in (first, second))
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        return first.keys() == second.keys() and all(same(first[k], second[k]) for k in first)
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(map(same, first, second))
    return bool(np.array_equal(first, second))
