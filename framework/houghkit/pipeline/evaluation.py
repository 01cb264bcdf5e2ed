"""Scoring a detector, or detections from anywhere, against labelled images."""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from houghkit.components import Context, Evaluation, Evaluator
from houghkit.components.base import blame
from houghkit.components.structuring import structure
from houghkit.data import Dataset, Detections, Sample
from houghkit.errors import DataError, PluginError

if TYPE_CHECKING:
    from houghkit.pipeline.detector import Detector


def evaluate(
    detector_or_detections: "Detector | Sequence[Detections]",
    data: Dataset,
    evaluator: str | Mapping[str, Any] | Evaluator | None = None,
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
    if isinstance(source, Sequence):
        judge = structure(evaluator or "voc12", Evaluator, "evaluator")  # type: ignore[type-abstract]
        _check_detections(source, data)
        return _judge(judge, source, data if classes is None else restrict(data, classes))
    if not hasattr(source, "detect"):
        raise DataError(
            f"evaluate takes a detector or a list of Detections, not a {type(source).__name__}"
        )
    chosen = evaluator or next(iter(source.config.evaluators), "voc12")
    judge = structure(chosen, Evaluator, "evaluator")  # type: ignore[type-abstract]
    data = restrict(data, source.classes if classes is None else classes)
    return _judge(judge, detect_all(source, data, Context(jobs=jobs, progress=progress)), data)


def detect_all(
    detector: "Detector", data: Dataset, context: Context, min_score: float | None = 0
) -> list[Detections]:
    """The detections in each image, without their support, which would fill the memory."""

    def detect(sample: Sample) -> Detections:
        image = sample.image()
        try:
            found = detector.detect(image, min_score, context.jobs)
        except DataError as error:
            raise DataError(f"{sample.path}: {error}") from error
        return Detections(found.xyxy, found.scores, found.labels, found.groups)

    return context.map(detect, data.samples, "Detecting")


def restrict(data: Dataset, classes: Collection[str]) -> Dataset:
    """The same images, to be scored only on those of their classes that are in `classes`."""
    shared = tuple(name for name in data.classes if name in classes)
    if not shared:
        raise DataError(
            f"no class in common: the detections are of {sorted(classes)}, and the data has "
            f"{sorted(data.classes)}; the names must be spelt alike"
        )
    return attrs.evolve(data, classes=shared)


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
