"""The contract of a refiner."""

import copy
import functools
from collections.abc import Sequence
from typing import Any, ClassVar

import attrs

from houghkit.components import Context, FittedRefiner, Hypotheses, Refiner, Scene, Truth
from houghkit.pipeline import boundary
from houghkit.pipeline.training import fit_model
from houghkit.testing.conformance.common import require_declared
from houghkit.testing.conformance.subject import Subject, require, same, scenes, small_config

Case = tuple[Hypotheses, Scene, Truth]


def shapes_and_ranges(subject: Subject[Refiner]) -> None:
    """`refine` returns Hypotheses, changed with `attrs.evolve` or selected by indexing, with
    finite scores and with x1 <= x2 and y1 <= y2."""
    for refined in _refine(subject.component, _cases()):
        require((refined.xyxy[:, :2] <= refined.xyxy[:, 2:]).all(), "a box is inverted")


def determinism(subject: Subject[Refiner]) -> None:
    """Take random numbers only from `context.rng(key)`. Return new arrays: other stages use the
    hypotheses too."""
    cases = _cases()
    first = _refine(subject.component, cases)
    untouched = all(same(a[::2], b[::2]) for a, b in zip(cases, _cases(), strict=True))
    require(untouched, "it changes the hypotheses or the truth in place")
    require(same(first, _refine(subject.component, cases, 2)), "one seed gives two results")


def empty_input(subject: Subject[Refiner]) -> None:
    """Some training images have no objects, and the search may find no hypotheses in any. With
    nothing to learn from, return a fitted refiner that changes nothing."""
    cases = _cases()
    found, scene, truth = cases[0]
    nothing = Truth(*(column[:0] for column in attrs.astuple(truth, recurse=False)))
    blank = [(case[0][:0], case[1], case[2]) for case in cases[1:]]
    _refine(subject.component, [(found, scene, nothing), (found[:0], scene, nothing), *blank])


def _refine(refiner: Refiner, training: list[Case], jobs: int = 1) -> list[Hypotheses]:
    context, n_classes = Context(jobs=jobs), len(scenes().classes)
    observations = [refiner.observe(*case, context.child(i)) for i, case in enumerate(training)]
    fitted = refiner.fit(observations, n_classes, context)
    boundary.expect(refiner, fitted, FittedRefiner)
    require_declared(refiner, fitted)
    return [
        boundary.refine(refiner, fitted, found, scene, n_classes)
        for found, scene, _ in training[:2]
    ]


def _cases() -> list[Case]:
    return [(copy.deepcopy(found), scene, copy.deepcopy(truth)) for found, scene, truth in _seen()]


@functools.cache
def _seen() -> list[Case]:
    """What a refiner is shown in a real training."""
    seen: list[Case] = []

    @attrs.frozen(eq=False)
    class Unchanged(FittedRefiner):
        def refine(self, hypotheses: Hypotheses, scene: Scene) -> Hypotheses:
            return hypotheses

    @attrs.frozen
    class Recorder(Refiner):
        name: ClassVar[str] = "recorder"

        def observe(
            self, hypotheses: Hypotheses, scene: Scene, truth: Truth, context: Context
        ) -> Case:
            return hypotheses, scene, truth

        def fit(self, observations: Sequence[Any], n_classes: int, context: Context) -> Unchanged:
            seen.extend(observations)
            return Unchanged()

    fit_model(scenes(), None, small_config(Recorder()), Context(jobs=1))
    return seen


RULES = (shapes_and_ranges, determinism, empty_input)
