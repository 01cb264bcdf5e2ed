"""The contract of a codebook."""

import attrs
import numpy as np

from houghkit.components import (
    BACKGROUND,
    Codebook,
    Context,
    FittedCodebook,
    Matches,
    Patches,
    TrainingPatches,
)
from houghkit.data.arrays import Array
from houghkit.pipeline import boundary
from houghkit.testing.conformance.common import require_declared
from houghkit.testing.conformance.subject import Subject, require, same

_SIDE, _PATCHES = 40, 300


def shapes_and_ranges(subject: Subject[Codebook]) -> None:
    """`assign` returns Matches with (k, n) integer ids below `n_entries`, for any patch size and
    for uint8, float16 and float32 features. Weights, if any, add up to 1 for each patch."""
    codebook = subject.component
    for dtype, size in ((np.uint8, 8), (np.float16, 3), (np.float32, 1)):
        draws = _draws(codebook, _features().astype(dtype), size)
        matches = _assign(codebook, _fit(codebook, draws), draws[0])
        if matches.weights is not None:
            sums = matches.weights.sum(axis=0)
            require(np.allclose(sums, 1, atol=1e-3), "a patch's weights do not add up to 1")
        if codebook.partitions > 1:
            apart = sum(len(np.unique(row)) for row in matches.entries)
            require(apart == len(np.unique(matches.entries)), "its partitions share entry ids")


def determinism(subject: Subject[Codebook]) -> None:
    """Take random numbers only from `context.rng(key)`, with a key for each task, and leave the
    patches unchanged. A patch's entries must not depend on the other patches in the call."""
    codebook = subject.component
    draws = _draws(codebook, _features())
    first, second = (_fit(codebook, draws, jobs) for jobs in (1, 2))
    matches = _assign(codebook, first, draws[0])
    require(same(draws, _draws(codebook, _features())), "it changes the patches or the features")
    require(same(matches, _assign(codebook, second, draws[0])), "one seed gives two codebooks")
    some = draws[0].rows < _SIDE // 3
    fewer = Patches(draws[0].features, draws[0].size, draws[0].rows[some], draws[0].columns[some])
    agreement = np.mean(_assign(codebook, first, fewer).entries == matches.entries[:, some])
    require(agreement > 0.98, "a patch's entries change with its company")  # rounding breaks ties


def empty_input(subject: Subject[Codebook]) -> None:
    """Return (k, 0) entries for no patches, and learn at least one entry from blank features."""
    codebook = subject.component
    draws = _draws(codebook, np.zeros_like(_features()))
    fitted = _fit(codebook, draws)
    _assign(codebook, fitted, draws[0])
    none = draws[0].rows[:0]
    _assign(codebook, fitted, attrs.evolve(draws[0], rows=none, columns=none))


def _features() -> Array:
    """Noise, on stripes that tell the classes apart."""
    noise = np.random.default_rng(0).integers(100, size=(_SIDE, _SIDE, 6))
    return (noise + 3 * np.arange(_SIDE)[:, None, None]).astype(np.uint8)


def _draws(codebook: Codebook, features: Array, size: int = 4) -> list[TrainingPatches]:
    draws = []
    for seed in range(codebook.partitions):
        places = np.random.default_rng(seed).integers(_SIDE - size + 1, size=(2, _PATCHES))
        rows, columns = places.astype(np.int32)
        labels = np.array([BACKGROUND, 0, 1], np.int32)[3 * rows // (_SIDE - size + 1)]
        offsets = np.ascontiguousarray(_SIDE / 2 - places[::-1].T, np.float32)
        draws.append(TrainingPatches(features, size, rows, columns, labels, offsets))
    return draws


def _fit(codebook: Codebook, draws: list[TrainingPatches], jobs: int = 1) -> FittedCodebook:
    fitted = codebook.fit(draws, Context(jobs=jobs))
    boundary.expect(codebook, fitted, FittedCodebook)
    require_declared(codebook, fitted)
    return fitted


def _assign(codebook: Codebook, fitted: FittedCodebook, patches: Patches) -> Matches:
    slots = codebook.partitions if codebook.partitions > 1 else None
    return boundary.assign(codebook, fitted, patches, slots)


RULES = (shapes_and_ranges, determinism, empty_input)
