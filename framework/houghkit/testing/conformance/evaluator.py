"""The contract of an evaluator."""

import functools

import numpy as np

from houghkit.components import Context, Evaluation, Evaluator
from houghkit.data import Dataset, Detections
from houghkit.pipeline.evaluation import detect_all, evaluate
from houghkit.pipeline.training import train
from houghkit.testing.conformance.subject import Subject, require, same, scenes, small_config


def shapes_and_ranges(subject: Subject[Evaluator]) -> None:
    """Return an Evaluation with figures in 0..1, "ap" among them, over all classes and for each
    class of `data.classes` that has objects. Right detections must score above wrong ones."""
    data = scenes()
    right = _judge(subject, _truth(data), data)
    wrong = _judge(subject, _truth(data, shift=500), data)
    require(right.mean_ap > wrong.mean_ap, "the true boxes score no better than misplaced ones")
    require(set(right.classes) == set(data.classes), "`classes` must have each class's figures")
    only = _judge(subject, _truth(data), data.select_classes(data.classes[0]))
    require(set(only.classes) == {data.classes[0]}, "it scores classes outside `data.classes`")


def determinism(subject: Subject[Evaluator]) -> None:
    """Use no random numbers, leave the detections unchanged, and go by a sample's place, not its
    path: a bootstrap repeats samples."""
    data = scenes()
    found = _truth(data, shift=3)
    first, second = (_judge(subject, found, data) for _ in range(2))
    require(same(found, _truth(data, shift=3)), "it changes the detections")
    require(same(first.figures, second.figures), "the same detections give different figures")
    twice = data[[*range(len(data))] * 2]
    once, repeated = (_judge(subject, _truth(part), part).mean_ap for part in (data, twice))
    require(np.isclose(once, repeated), "the true boxes score differently when images repeat")


def empty_input(subject: Subject[Evaluator]) -> None:
    """Handle images with no detections or no objects. With no detections at all, "ap" is 0."""
    data = scenes()
    ap = _judge(subject, [Detections([], [], [])] * len(data), data).mean_ap
    require(ap == 0, f"finding nothing scores {ap}")
    blank = Dataset.from_arrays([data[0].image()], [[]])
    found = [*_truth(data), _truth(data)[0]]
    _judge(subject, found, Dataset((*data, *blank), data.classes))


def end_to_end(subject: Subject[Evaluator]) -> None:
    """It must score all that a real detector finds, which has duplicates and false alarms."""
    _judge(subject, _detected(), scenes())


@functools.cache
def _detected() -> list[Detections]:
    return detect_all(train(scenes(), config=small_config(), progress=False), scenes(), Context())


def _truth(data: Dataset, shift: float = 0) -> list[Detections]:
    return [
        Detections(s.boxes.xyxy + shift, np.linspace(0.9, 0.5, len(s.boxes)), s.boxes.labels)
        for s in data
    ]


def _judge(subject: Subject[Evaluator], found: list[Detections], data: Dataset) -> Evaluation:
    verdict = evaluate(found, data, subject.component)
    for figures in (verdict.figures, *verdict.classes.values()):
        require("ap" in figures, "a class's figures lack 'ap'")
        for name, value in figures.items():
            require(0 <= value <= 1 + 1e-9, f"its figure '{name}' is {value}, outside 0..1")
    for curve in verdict.curves.values():
        require(
            len(curve.scores) == len(curve.precision) == len(curve.recall),
            "a curve's scores, precision and recall differ in length",
        )
    return verdict


RULES = (shapes_and_ranges, determinism, empty_input, end_to_end)
