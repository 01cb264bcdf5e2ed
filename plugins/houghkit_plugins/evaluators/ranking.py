"""What the evaluators that read their figures off one curve per class have in common."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence

import attrs
import numpy as np

from houghkit.components import Curve, Evaluation, Evaluator
from houghkit.data import Boxes, Dataset, Detections
from houghkit.data.arrays import Bools, Floats, Ints
from houghkit.data.matching import FALSE_ALARM, HIT, NEITHER, precision_recall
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
            name: Curve(*precision_recall(*self._outcomes(found, data, name)[:2], count))
            for name, count in count_objects(data).items()
        }
        return mean_over_classes({name: self.figures(c) for name, c in curves.items()}, curves)

    def resample(self, found: Sequence[Detections], data: Dataset, draws: Ints) -> list[Evaluation]:
        by_draw: list[dict[str, dict[str, float]]] = [{} for _ in draws]
        weights = np.ascontiguousarray(draws.T, np.float64)
        for name in count_objects(data):
            objects = [np.sum((s.boxes.labels == name) & ~s.boxes.ignore) for s in data]
            scores, hits, counted = _tallies(*self._outcomes(found, data, name), weights)
            precision = hits / np.maximum(counted, 1)
            for draw, count in enumerate(objects @ weights):
                if count:
                    curve = Curve(scores, precision[draw], hits[draw] / count)
                    by_draw[draw][name] = self.figures(curve)
        return [mean_over_classes(classes, {}) for classes in by_draw]

    def _outcomes(
        self, found: Sequence[Detections], data: Dataset, name: str
    ) -> tuple[Floats, Ints, Ints]:
        """The score, outcome and image of each of a class's detections."""
        scores, outcomes = [], []
        for detections, sample in zip(found, data, strict=True):
            rows = np.flatnonzero(detections.labels == name)
            rows = rows[np.argsort(-detections.scores[rows], kind="stable")]
            scores.append(detections.scores[rows])
            if (own := sample.boxes.labels == name).any():
                outcomes.append(self.match(detections.xyxy[rows], sample.boxes[own]))
            else:
                outcomes.append(np.full(len(rows), FALSE_ALARM, np.int8))
        images = np.repeat(np.arange(len(data)), [len(part) for part in scores])
        return np.concatenate(scores), np.concatenate(outcomes), images


def _tallies(
    scores: Floats, outcomes: Ints, images: Ints, weights: Floats
) -> tuple[Floats, Floats, Floats]:
    """Each score that has a hit, and by draw the hits and all detections from that score up.

    `weights` is (images, draws). A curve only falls between hits, so no figure needs the rest.
    """
    from scipy.sparse import csr_array

    negated = np.unique(-scores[outcomes == HIT])
    steps = np.searchsorted(negated, -scores)

    def tally(chosen: Bools) -> Floats:
        cells = steps[chosen], images[chosen]
        by_image = csr_array((np.ones(chosen.sum()), cells), (len(negated) + 1, len(weights)))
        return np.ascontiguousarray((by_image[:-1] @ weights).cumsum(axis=0).T)

    return -negated, tally(outcomes == HIT), tally(outcomes != NEITHER)
