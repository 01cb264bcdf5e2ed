"""The `evaluator` kind: detections and truth -> named figures and curves."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

import attrs
import numpy as np

from houghkit.components.base import Component
from houghkit.data import Dataset, Detections
from houghkit.data.arrays import Floats, Ints


@attrs.frozen(eq=False)
class Curve:
    """Precision and recall at each score threshold, from the highest down."""

    scores: Floats
    precision: Floats
    recall: Floats


@attrs.frozen(eq=False)
class Evaluation:
    """One evaluator's verdict. Every figure is in 0..1.

    Attributes:
        figures: figures over all classes, with "ap" among them; the first is the headline.
        classes: the same figures for each class that has objects to find.
        curves: each such class's precision-recall curve.
    """

    figures: Mapping[str, float]
    classes: Mapping[str, Mapping[str, float]]
    curves: Mapping[str, Curve] = attrs.field(factory=dict, repr=False)

    @property
    def mean_ap(self) -> float:
        return self.figures["ap"]


@attrs.frozen
class Evaluator(Component, ABC):
    """Scores detections against labelled images."""

    kind: ClassVar[str] = "evaluator"

    @abstractmethod
    def evaluate(self, found: Sequence[Detections], data: Dataset) -> Evaluation:
        """Score `found[i]` against sample i, for the classes in `data.classes`.

        A sample may occur more than once, as it does in a bootstrap.
        """

    def resample(self, found: Sequence[Detections], data: Dataset, draws: Ints) -> list[Evaluation]:
        """The figures of each bootstrap draw, in which image i occurs `draws[draw, i]` times.

        This evaluates each draw anew. Override it where matching once is enough.
        """
        verdicts = []
        for counts in draws:
            rows = np.repeat(np.arange(len(data)), counts)
            verdict = self.evaluate([found[row] for row in rows.tolist()], data[rows])
            verdicts.append(attrs.evolve(verdict, curves={}))
        return verdicts
