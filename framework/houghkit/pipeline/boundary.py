"""Calls into plugins, checking whatever they return before a compiled kernel sees it."""

from typing import Any

import attrs
import numpy as np

from houghkit.components import (
    Assignments,
    Codebook,
    Component,
    Features,
    FittedCodebook,
    FittedRefiner,
    Gate,
    Hypotheses,
    Matches,
    Patches,
    Potential,
    Refiner,
    Scene,
)
from houghkit.components.base import blame
from houghkit.data.arrays import Array, Bytes, Floats
from houghkit.errors import PluginError

MAX_ENTRIES = 2**24
MAX_GROUPS = 256


def checked(
    component: Component,
    what: str,
    values: Any,
    shape: tuple[int | None, ...],
    dtype: type[np.generic],
    low: float = -np.inf,
    high: float = np.inf,
) -> Array:
    """`values` as a contiguous array, if it has the shape (None for any length) and the range."""
    integers = np.issubdtype(dtype, np.integer)
    problem = ""
    if not isinstance(values, np.ndarray):
        problem = f"an array, not {type(values).__name__}"
    elif values.dtype.kind not in ("iu" if integers else "biuf"):
        problem = f"{'integers' if integers else 'real numbers'}, not {values.dtype}"
    elif values.ndim != len(shape) or any(
        have < 1 if want is None else have != want
        for have, want in zip(values.shape, shape, strict=True)
    ):
        problem = f"of shape {str(shape).replace('None', 'any')}, not {values.shape}"
    elif values.size and not (integers and low == -high == -np.inf):
        least, most = values.min(), values.max()
        if np.isnan(least):
            problem = "free of NaN"
        elif not low <= least <= most <= high:
            problem = f"in {low:g}..{high:g}, but they run from {least:g} to {most:g}"
    if problem:
        raise PluginError(f"{component}: its {what} must be {problem}")
    return np.ascontiguousarray(values, dtype)


def finite(
    component: Component,
    what: str,
    values: Any,
    shape: tuple[int | None, ...],
    dtype: type[np.floating[Any]] = np.float32,
) -> Floats:
    largest = min(float(np.finfo(dtype).max), 1e38)
    return checked(component, what, values, shape, dtype, -largest, largest)


def expect(component: Component, value: Any, wanted: type) -> None:
    if not isinstance(value, wanted):
        raise PluginError(f"{component} must return {wanted.__name__}, not {type(value).__name__}")


def compute_features(features: Features, image: Bytes) -> Array:
    with blame(features):
        values = features.compute(image)
    shape = image.shape[0] // features.stride, image.shape[1] // features.stride, None
    dtype = getattr(values, "dtype", None)
    if dtype == np.uint8:
        return checked(features, "map", values, shape, np.uint8)
    return finite(features, "map", values, shape, np.float16 if dtype == np.float16 else np.float32)


def assign(
    codebook: Codebook, fitted: FittedCodebook, patches: Patches, slots: int | None
) -> Matches:
    with blame(codebook):
        matches, n_entries = fitted.assign(patches), fitted.n_entries
    expect(codebook, matches, Matches)
    if not 0 < n_entries <= MAX_ENTRIES:
        raise PluginError(f"{codebook} must have 1 to {MAX_ENTRIES:,} entries, not {n_entries}")
    shape = slots, len(patches)
    entries = checked(codebook, "entry ids", matches.entries, shape, np.int32, 0, n_entries - 1)
    if matches.weights is None:
        return Matches(entries)
    weights = checked(codebook, "weights", matches.weights, entries.shape, np.float32, 0, 1)
    return Matches(entries, weights)


def statistic(potential: Potential, assignments: Assignments) -> Floats:
    with blame(potential):
        values = potential.statistic(assignments)
    slots, rows, columns = assignments.entries.shape
    planes = 1 if np.shape(values)[:1] == (1,) else slots
    return finite(potential, "statistics", values, (planes, rows, columns))


def checked_gate(potential: Potential, gate: Gate, n_entries: int, n_classes: int) -> Gate:
    expect(potential, gate, Gate)
    shape = n_entries, n_classes
    low, high = (checked(potential, "bounds", b, shape, np.float32) for b in (gate.low, gate.high))
    outside = checked(potential, "outside factor", np.array([gate.outside]), (1,), np.float64, 0, 1)
    return Gate(low, high, float(outside[0]))


def refine(
    refiner: Refiner, fitted: FittedRefiner, hypotheses: Hypotheses, scene: Scene, n_classes: int
) -> Hypotheses:
    if not len(hypotheses):
        return hypotheses
    with blame(refiner):
        refined = fitted.refine(hypotheses, scene)
    expect(refiner, refined, Hypotheses)
    n = np.size(refined.votes)
    for name, column in attrs.asdict(refined, recurse=False).items():
        if not isinstance(column, type(getattr(hypotheses, name))) or len(column) != n:
            raise PluginError(f"{refiner}: its {name} must have one row for each hypothesis")
    return attrs.evolve(
        refined,
        xyxy=finite(refiner, "boxes", refined.xyxy, (n, 4), np.float64),
        scores=finite(refiner, "scores", refined.scores, (n,), np.float64),
        labels=checked(refiner, "labels", refined.labels, (n,), np.int32, 0, n_classes - 1),
        groups=checked(refiner, "groups", refined.groups, (n,), np.int32, 0, MAX_GROUPS - 1),
    )
