"""What the evaluators that read their figures off one curve per class have in common."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence

import attrs
import numpy as np

from houghkit.components import Curve, Evaluation, Evaluator
from houghkit.data import Boxes, Dataset, Detections
from houghkit.data.arrays import Floats, Ints
from houghkit.data.matching import precision_recall
from houghkit.errors import DataError


def count_objects(data: Dataset) -> dict[str, int]:
    """How many objects there are to find, for each class that has any."""
    labels = np.concatenate([[], *(s.boxes.labels[~s.boxes.ignore] for s in data)], dtype=np.str_)
    counts = {name: count for name in data.classes if (count := int(np.sum(labels == name)))}
    if not counts:
        raise DataError(
            f"nothing to score: the {len(data)} images hold no object of the classes "
            f"{list(data.classes)}, apart from any marked as difficult or as a crowd"
        )
    return counts


def mean_over_classes(
    classes: Mapping[str, Mapping[str, float]], curves: Mapping[str, Curve]
) -> Evaluation:
    rows = list(classes.values())
    means = {figure: float(np.mean([row[figure] for row in rows])) for figure in rows[0]}
    return Evaluation(means, classes, curves)


@attrs.frozen
class RankingEvaluator(Evaluator):
    """Ranks each class's detections over all images; a subclass says what a hit is."""

    @abstractmethod
    def match(self, xyxy: Floats, truth: Boxes) -> Ints:
        """The outcomes of one class's detections in one image, given best first."""

    @abstractmethod
    def figures(self, curve: Curve) -> dict[str, float]:
        """One class's figures, the headline first."""

    def evaluate(self, found: Sequence[Detections], data: Dataset) -> Evaluation:
        curves = {
            name: self._curve(found, data, name, count)
            for name, count in count_objects(data).items()
        }
        return mean_over_classes({name: self.figures(c) for name, c in curves.items()}, curves)

    def _curve(self, found: Sequence[Detections], data: Dataset, name: str, count: int) -> Curve:
        scores, outcomes = [], []
        for detections, sample in zip(found, data, strict=True):
            rows = np.flatnonzero(detections.labels == name)
            rows = rows[np.argsort(-detections.scores[rows], kind="stable")]
            truth = sample.boxes[sample.boxes.labels == name]
            scores.append(detections.scores[rows])
            outcomes.append(self.match(detections.xyxy[rows], truth))
        return Curve(*precision_recall(np.concatenate(scores), np.concatenate(outcomes), count))
