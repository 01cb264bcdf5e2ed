"""The last stage: score floors, refiners and calibration, from one search of the examples."""

import functools
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from houghkit.components import FittedRefiner, Hypotheses
from houghkit.components.base import blame
from houghkit.data import Ragged
from houghkit.data.arrays import Floats, Ints
from houghkit.data.matching import match_boxes
from houghkit.pipeline import boundary
from houghkit.pipeline.calibration import Outcomes, calibrate
from houghkit.pipeline.model import Model
from houghkit.pipeline.scene import ImageScene
from houghkit.pipeline.search import refine, settle
from houghkit.pipeline.stages.collages import searchable
from houghkit.pipeline.stages.course import Course
from houghkit.pipeline.stages.rounds import overlaps
from houghkit.pipeline.stages.trials import Trials

#: A floor is at least this share of a weak object's votes, however clean the background is.
FAINTEST = 0.2


class _Scoring:
    """Each example's hypotheses, as far as the refiners fitted so far have taken them."""

    def __init__(self, course: Course, model: Model) -> None:
        self.trials = Trials(course, model)
        self.searched: dict[int, Hypotheses] = {}
        self._refined: dict[int, tuple[Hypotheses, int]] = {}

    def hypotheses(self, index: int, scene: ImageScene) -> Hypotheses:
        trials = self.trials
        if index not in self._refined:
            counts = trials.budget(trials.course.examples[index].truth)
            found = trials.search(index, scene, counts)
            self.searched[index] = _without_traces(found)
            self._refined[index] = found, 0
        found, done = self._refined[index]
        found = refine(found, scene, done)
        later = trials.model.config.refiners[len(trials.model.refiners) :]
        kept = found if any(refiner.reads_votes for refiner in later) else _without_traces(found)
        self._refined[index] = kept, len(trials.model.refiners)
        return found


def fit_scoring(course: Course, model: Model) -> Model:
    config, scoring = course.config, _Scoring(searchable(course), model)
    for place, refiner in enumerate(config.refiners):
        context = course.context.child("refiner", place)
        observe = functools.partial(_observe, scoring, place)
        examples, label = scoring.trials.first(config.refining_images), f"Learning {refiner.name}"
        observations = [seen for _, seen in scoring.trials.visit(examples, observe, label)]
        with blame(refiner):
            fitted = refiner.fit(observations, len(model.classes), context)
        del observations
        boundary.expect(refiner, fitted, FittedRefiner)
        scoring.trials.model = model = attrs.evolve(model, refiners=(*model.refiners, fitted))

    judging = _Scoring(course.validation, model) if course.validation else scoring
    examples = judging.trials.first(config.calibration_images)
    judge = functools.partial(_judge, judging)
    outcomes = [seen for _, seen in judging.trials.visit(examples, judge, "Calibrating")]
    calibrations = calibrate(list(zip(*outcomes, strict=True)))
    searched = scoring if scoring.searched else judging
    floors = [_floor(searched, label) for label in range(len(model.classes))]
    return model.with_classes(calibration=calibrations, floor=floors)


def _observe(scoring: _Scoring, place: int, index: int, scene: ImageScene) -> Any:
    course = scoring.trials.course
    refiner, hypotheses = course.config.refiners[place], scoring.hypotheses(index, scene)
    context = course.context.child("observe", place, index)
    with blame(refiner):
        return refiner.observe(hypotheses, scene, course.examples[index].truth, context)


def _judge(scoring: _Scoring, index: int, scene: ImageScene) -> Sequence[Outcomes]:
    example, model = scoring.trials.course.examples[index], scoring.trials.model
    truth, overlap = example.truth, model.config.voting.max_overlap
    found = settle(scoring.hypotheses(index, scene), model, scene.image.shape, overlap)
    by_class = []
    for label in range(len(model.classes)):
        own, objects = found.labels == label, truth.labels == label
        ignore = truth.ignore[objects]
        outcomes: Ints = match_boxes(
            found.xyxy[own], truth.xyxy[objects], ignore, truth.crowd[objects]
        )
        by_class.append(
            Outcomes(found.scores[own], outcomes, int((~ignore).sum()), example.is_original)
        )
    return by_class


def _floor(scoring: _Scoring, label: int) -> float:
    """The score above which most images have no more than their budget of hypotheses."""
    course = scoring.trials.course
    if course.config.voting.stop == "count":
        return 0.0
    lowest, on_objects = [], list[Floats]([np.empty(0)])
    for index, searched in sorted(scoring.searched.items()):
        found = searched[searched.labels == label]
        lowest.append(found.votes.min() if len(found) else 0)
        on_objects.append(found.votes[overlaps(found, course.examples[index].truth) > 0.6])
    votes = np.concatenate(on_objects)
    weak = float(np.quantile(votes, 0.1)) if len(votes) else 0.0
    return max(float(np.quantile(lowest, 0.75)), FAINTEST * weak)


def _without_traces(hypotheses: Hypotheses) -> Hypotheses:
    def emptied(trace: Ragged) -> Ragged:
        return Ragged(np.zeros_like(trace.starts), trace.rows[:0].copy())

    traces = {
        name: emptied(getattr(hypotheses, name)) for name in ("support", "by_instance", "by_entry")
    }
    return attrs.evolve(hypotheses, **traces)  # type: ignore[arg-type]
