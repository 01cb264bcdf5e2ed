"""From raw scores to probabilities, and each class's threshold."""

from collections.abc import Sequence

import attrs
import numpy as np

from houghkit.data.arrays import Floats, Ints
from houghkit.data.matching import HIT, NEITHER, average_precision, precision_recall
from houghkit.pipeline.model import Calibration

#: Logits are squeezed smoothly beyond this, so that no two scores round to the same probability.
_LINEAR_LOGITS = 12.0
#: The fit sees each class's best false alarms, up to this many for each object.
_ALARMS_PER_OBJECT = 3


@attrs.frozen(eq=False)
class Outcomes:
    """One class in one image: its detections' raw scores, how each was judged, and its objects."""

    scores: Floats
    outcomes: Ints
    objects: int
    is_original: bool


def probabilities(scores: Floats, labels: Ints, calibrations: Sequence[Calibration]) -> Floats:
    slope, bias = np.array([(c.slope, c.bias) for c in calibrations])[labels].T
    return _sigmoid(slope * scores + bias)


def calibrate(by_class: Sequence[Sequence[Outcomes]]) -> list[Calibration]:
    """Each class's calibration, from its outcomes in each image."""
    return [_calibrate(images) for images in by_class]


def _calibrate(images: Sequence[Outcomes]) -> Calibration:
    scores, outcomes, objects = _pooled(images)
    best = np.argsort(-scores)[: (1 + _ALARMS_PER_OBJECT) * objects + 20]
    slope, bias = _fit_sigmoid(scores[best], outcomes[best] == HIT)
    _, precision, recall = precision_recall(scores, outcomes, objects)
    f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-9)
    # For true probabilities, F1 peaks at a threshold of half its own best value. That is far
    # steadier than the best threshold on a few images.
    threshold = float(f1.max(initial=0) / 2) or 0.5

    images = [image for image in images if image.is_original]
    scores, outcomes, objects = _pooled(images)
    _, precision, recall = precision_recall(scores, outcomes, objects)
    reported = [
        image.outcomes[
            (_sigmoid(slope * image.scores + bias) >= threshold) & (image.outcomes != NEITHER)
        ]
        for image in images
    ]
    hits, counts = sum(int((r == HIT).sum()) for r in reported), np.array(list(map(len, reported)))
    figures = {
        "objects": objects,
        "ap": average_precision(precision, recall),
        "precision": hits / max(int(counts.sum()), 1),
        "recall": hits / max(objects, 1),
        "count_error": float(np.abs(counts - [image.objects for image in images]).mean()),
    }
    return Calibration(slope, bias, threshold, figures)


def _pooled(images: Sequence[Outcomes]) -> tuple[Floats, Ints, int]:
    scores = np.concatenate([image.scores for image in images])
    outcomes = np.concatenate([image.outcomes for image in images])
    judged = outcomes != NEITHER
    return scores[judged], outcomes[judged], sum(image.objects for image in images)


def _fit_sigmoid(scores: Floats, hits: np.ndarray) -> tuple[float, float]:
    """Platt's scaling, whose softened targets keep the slope finite if the classes part cleanly."""
    if len(scores) < 2 or scores.std() == 0:
        return 1.0, -float(scores.mean()) if len(scores) else 0.0
    from scipy.optimize import minimize

    centre, spread = scores.mean(), scores.std()
    standard, n_hits = (scores - centre) / spread, hits.sum()
    targets = np.where(hits, (n_hits + 1) / (n_hits + 2), 1 / (len(hits) - n_hits + 2))

    def loss(line: Floats) -> float:
        logits = line[0] * standard + line[1]
        return float(np.mean(np.logaddexp(0, logits) - targets * logits))

    # A slope above zero keeps the ranking, and with it the AP.
    slope, bias = minimize(loss, [1.0, 0.0], bounds=[(0.1, 50), (None, None)]).x
    return float(slope / spread), float(bias - slope * centre / spread)


def _sigmoid(logits: Floats) -> Floats:
    linear = logits.clip(-_LINEAR_LOGITS, _LINEAR_LOGITS)
    result: Floats = 1 / (1 + np.exp(-linear - np.arcsinh(logits - linear)))
    return result
