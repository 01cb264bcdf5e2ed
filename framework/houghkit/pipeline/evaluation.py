"""Scoring a detector, or detections from anywhere, against labelled images."""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import attrs
import numpy as np

from houghkit.components import Context, Evaluation, Evaluator
from houghkit.components.base import blame
from houghkit.components.structuring import structure
from houghkit.data import Dataset, Detections, require_usable
from houghkit.errors import DataError, PluginError
from houghkit.pipeline.batch import Request, detect_images

if TYPE_CHECKING:
    from houghkit.pipeline.detector import Detector

EvaluatorSource: TypeAlias = str | Mapping[str, Any] | Evaluator


def evaluate(
    detector_or_detections: "Detector | Sequence[Detections]",
    data: Dataset,
    evaluator: EvaluatorSource | None = None,
    jobs: int | None = None,
    progress: bool | None = None,
    *,
    classes: Collection[str] | None = None,
) -> Evaluation:
    """Score all that a detector finds in `data`, or one `Detections` for each of its images.

    Args:
        evaluator: a name, a table with a name and fields, or an instance. None is the first
            in the detector's config, or "voc12" where there is none.
        classes: the classes to score, as far as the data has them. None is the detector's
            own, or all of the data's for plain detections.
    """
    source = detector_or_detections
    chosen = evaluator or _own_evaluators(source)[0]
    (verdict,) = evaluate_each(source, data, [chosen], jobs, progress, classes=classes).values()
    return verdict


def evaluate_each(
    source: "Detector | Sequence[Detections]",
    data: Dataset,
    evaluators: Sequence[EvaluatorSource] = (),
    jobs: int | None = None,
    progress: bool | None = None,
    *,
    classes: Collection[str] | None = None,
) -> dict[str, Evaluation]:
    """Like `evaluate`, for several evaluators from one search; by default the detector's own.

    The verdicts go by the evaluators' names, with a number where one has several settings.
    """
    if not (isinstance(source, Sequence) or hasattr(source, "detect")):
        raise DataError(
            f"evaluate takes a detector or a list of Detections, not a {type(source).__name__}"
        )
    if not isinstance(data, Dataset):
        raise DataError(f"evaluate takes a Dataset, such as load_dataset returns, not {data!r}")
    judges: dict[str, Evaluator] = {}
    for chosen in evaluators or _own_evaluators(source):
        judge = structure(chosen, Evaluator, "evaluator")  # type: ignore[type-abstract]
        if judge not in judges.values():
            earlier = sum(other.name == judge.name for other in judges.values())
            judges[f"{judge.name} ({earlier + 1})" if earlier else judge.name] = judge
    require_usable(data)
    if isinstance(source, Sequence):
        _check_detections(source, data)
        found, data = source, data if classes is None else restrict(data, classes)
    else:
        data = restrict(data, source.classes if classes is None else classes)
        found = detect_all(source, data, Context(jobs=jobs, progress=progress))
    return {name: _judge(judge, found, data) for name, judge in judges.items()}


def detect_all(
    detector: "Detector", data: Dataset, context: Context, min_score: float | None = 0
) -> list[Detections]:
    """The detections in each image, without their support, which would fill the memory."""
    found = {}
    for index, outcome in detect_images(detector, data.samples, Request(min_score), context):
        if outcome.found is None:
            raise DataError(outcome.error)
        found[index] = outcome.found
    return [found[index] for index in range(len(data))]


def restrict(data: Dataset, classes: Collection[str]) -> Dataset:
    """The same images, to be scored only on those of their classes that are in `classes`."""
    shared = tuple(name for name in data.classes if name in classes)
    if not shared:
        raise DataError(
            f"no class in common: the detections are of {sorted(classes)}, and the data has "
            f"{sorted(data.classes)}; the names must be spelt alike"
        )
    return attrs.evolve(data, classes=shared)


def _own_evaluators(source: Any) -> Sequence[EvaluatorSource]:
    return (source.config.evaluators if hasattr(source, "config") else ()) or ["voc12"]


def _check_detections(found: Sequence[Detections], data: Dataset) -> None:
    if not all(isinstance(detections, Detections) for detections in found):
        raise DataError("evaluate takes a detector or a list of Detections; load a model first")
    if len(found) != len(data):
        raise DataError(f"there are detections for {len(found)} images, but {len(data)} images")
    for detections, sample in zip(found, data, strict=True):
        if not (np.isfinite(detections.xyxy).all() and np.isfinite(detections.scores).all()):
            raise DataError(f"a detection in {sample.path} has a box or score that is not finite")
    if labels := {label for detections in found for label in detections.labels.tolist()}:
        restrict(data, labels)


def _judge(evaluator: Evaluator, found: Sequence[Detections], data: Dataset) -> Evaluation:
    with blame(evaluator):
        verdict = evaluator.evaluate(found, data)
    if not isinstance(verdict, Evaluation) or "ap" not in verdict.figures:
        raise PluginError(f"{evaluator} must return an Evaluation with 'ap' among its figures")
    return verdict
