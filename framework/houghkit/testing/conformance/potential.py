"""The contract of a potential."""

import attrs
import numpy as np

from houghkit.components import BACKGROUND, Assignments, Gate, Observations, Potential
from houghkit.pipeline import boundary
from houghkit.testing.conformance.subject import Subject, require, same

_PLANES, _ENTRIES, _CLASSES, _STEP = 2, 12, 2, 4


def shapes_and_ranges(subject: Subject[Potential]) -> None:
    """`statistic` returns finite values of shape (k, rows, columns) or (1, rows, columns). `fit`
    reads its observations once, and returns a Gate with (n_entries, n_classes) bounds."""
    for independent in (True, False):
        _learn(subject.component, attrs.evolve(_assignments(20), independent=independent))


def determinism(subject: Subject[Potential]) -> None:
    """Use no random numbers, keep nothing between calls, and leave the assignments unchanged."""
    potential, assignments = subject.component, _assignments(20)
    first, second = (boundary.statistic(potential, assignments).copy() for _ in range(2))
    require(same(assignments, _assignments(20)), "it changes the assignments")
    require(same(first, second), "the same assignments give different statistics")
    gates = [_learn(potential, assignments) for _ in range(2)]
    require(same(*gates), "the same observations give different gates")


def empty_input(subject: Subject[Potential]) -> None:
    """Handle a level of one row, a level on which no entry votes, and having no observations.
    Give an entry that was never observed infinite bounds, not NaN."""
    potential = subject.component
    _learn(potential, _assignments(1))
    _learn(potential, attrs.evolve(_assignments(5), voting=np.zeros(_ENTRIES, bool)))
    _fit(potential, [])


def margin(subject: Subject[Potential]) -> None:
    """Raise `margin` to the distance, in level pixels, of the furthest voter that bears on a
    statistic. Training and tiling compute statistics on parts of a level."""
    potential = subject.component
    reach = -(-potential.margin // _STEP)
    assignments, centre = _assignments(2 * reach + 21), reach + 10
    near = np.s_[:, centre - reach : centre + reach + 4, centre - reach : centre + reach + 4]
    entries = np.repeat(assignments.entries.min(axis=2, keepdims=True), 2 * reach + 24, axis=2)
    entries[near] = assignments.entries[near]
    middle = np.s_[:, centre : centre + 4, centre : centre + 4]
    before, after = (
        np.broadcast_to(boundary.statistic(potential, level), entries.shape)[middle]
        for level in (assignments, attrs.evolve(assignments, entries=entries))
    )
    read = assignments.voting[entries[middle]]
    close = np.allclose(before[read], after[read], rtol=1e-3, atol=1e-4)
    require(close, f"voters more than {potential.margin} pixels away change a statistic")


def _assignments(rows: int) -> Assignments:
    each = _ENTRIES // _PLANES
    entries = np.random.default_rng(0).integers(each, size=(_PLANES, rows, rows + 3))
    entries += each * np.arange(_PLANES)[:, None, None]
    return Assignments(entries.astype(np.int32), _STEP, True, np.arange(_ENTRIES) % 3 > 0)


def _learn(potential: Potential, assignments: Assignments) -> Gate:
    entries = assignments.entries
    statistics = np.broadcast_to(boundary.statistic(potential, assignments), entries.shape)
    votes = assignments.voting[entries]
    inside = np.arange(votes.sum()) % 4 > 0
    observations = [
        Observations(
            entries[votes], np.where(inside, label, BACKGROUND).astype(np.int32), statistics[votes]
        )
        for label in range(_CLASSES)
    ]
    return _fit(potential, observations)


def _fit(potential: Potential, observations: list[Observations]) -> Gate:
    gate = potential.fit(iter(observations), _ENTRIES, _CLASSES)
    return boundary.checked_gate(potential, gate, _ENTRIES, _CLASSES)


RULES = (shapes_and_ranges, determinism, empty_input, margin)
