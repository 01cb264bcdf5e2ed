"""Costly features, kept on disk for as long as training lasts."""

import itertools
import shutil
import threading
from collections.abc import Callable
from pathlib import Path

import numpy as np

from houghkit.data import Dataset
from houghkit.data.arrays import Array
from houghkit.pipeline.pyramid import Store


class FeatureCache:
    """Keeps feature maps until it is full. Training reads in cycles, so evicting gains nothing."""

    def __init__(self, folder: Path, megabytes: int) -> None:
        self._folder = folder
        self._room = min(megabytes * 1_000_000, shutil.disk_usage(folder).free // 2)
        self._kept: dict[tuple[Dataset, int, float], Path] = {}
        self._lock = threading.Lock()
        self._names = itertools.count()

    def store(self, data: Dataset, example: int) -> Store:
        return lambda scale, compute: self._fetch((data, example, scale), compute)

    def _fetch(self, key: tuple[Dataset, int, float], compute: Callable[[], Array]) -> Array:
        # A `StageStore` may search an earlier training's examples, whose folder has gone.
        if key in self._kept and self._kept[key].exists():
            return np.asarray(np.load(self._kept[key]))
        features = compute()
        with self._lock:
            if fits := features.nbytes + 4096 <= self._room:  # a header, and a last block
                self._room -= features.nbytes + 4096
        if fits:
            path = self._folder / f"{next(self._names)}.npy"
            try:
                np.save(path, features)
            except OSError:  # the disk is full: do without
                self._room = 0
            else:
                self._kept[key] = path
        return features
