"""Training through the cache, with each stage timed on its own."""

import io
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from houghkit.data import Ragged
from houghkit.pipeline.model import Model
from houghkit.pipeline.model_file import read_model, write_model
from houghkit.pipeline.stages.grouping import HypothesisSource, Labelled
from houghkit.studies.cache import Cache, Entry
from houghkit.studies.runs import HYPOTHESES, Run


class CachedStages:
    """The `StageStore` of one run. Make it just before training starts.

    Attributes:
        seconds: what each stage behind the model took when it was fitted, by this run or another.
        fitting: the keys of the stages under way, the innermost last; an error leaves them here.
    """

    def __init__(self, cache: Cache, run: Run) -> None:
        self._cache, self._run, self._start = cache, run, time.perf_counter()
        self._nested = 0.0
        self.seconds: dict[str, float] = {}
        self.fitting: list[str] = []

    def model(self, stage: str, settings: dict[str, Any], fit: Callable[[], Model]) -> Model:
        self.seconds.setdefault("planning", time.perf_counter() - self._start)
        return _model_of(self._fetch(stage, settings, lambda: _model_entry(fit())))

    def hypotheses(self, settings: dict[str, Any], source: HypothesisSource) -> HypothesisSource:
        def keeper(collect: Callable[[], list[Labelled]]) -> list[Labelled]:
            entry = self._fetch(HYPOTHESES, settings, lambda: _hypotheses_entry(collect()))
            return _hypotheses_of(entry)

        return source.kept_by(keeper)

    def _fetch(self, stage: str, settings: dict[str, Any], make: Callable[[], Entry]) -> Entry:
        key, start, before = self._run.key(stage, settings), time.perf_counter(), self._nested
        if (entry := self._cache.get(key)) is None:
            self.fitting.append(key)
            entry = make()
            self.seconds[stage] = time.perf_counter() - start - (self._nested - before)
            self._cache.put(key, entry := entry | {"seconds": self.seconds})
            self.fitting.pop()
        self.seconds = self.seconds | entry["seconds"]
        self._nested = before + time.perf_counter() - start
        return entry


def kept_model(cache: Cache, key: str) -> Model:
    return _model_of(cache.require(key))


def _model_entry(model: Model) -> Entry:
    write_model(model, file := io.BytesIO())
    return {"model": np.frombuffer(file.getbuffer(), np.uint8)}


def _model_of(entry: Entry) -> Model:
    return read_model(io.BytesIO(entry["model"]))


def _hypotheses_entry(by_class: list[Labelled]) -> Entry:
    entry: Entry = {"classes": len(by_class)}
    for label, (votes, positive) in enumerate(by_class):
        entry |= {f"starts{label}": votes.starts, f"rows{label}": votes.rows}
        entry[f"positive{label}"] = positive
    return entry


def _hypotheses_of(entry: Entry) -> list[Labelled]:
    return [
        (Ragged(entry[f"starts{label}"], entry[f"rows{label}"]), entry[f"positive{label}"])
        for label in range(entry["classes"])
    ]
