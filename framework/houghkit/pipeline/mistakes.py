"""What a detector got wrong at its thresholds, by kind."""

from collections.abc import Mapping, Sequence

import attrs
import numpy as np

from houghkit.data import Boxes, Dataset, Detections, box_areas
from houghkit.data.arrays import Array, Floats, Ints
from houghkit.data.matching import FALSE_ALARM, HIT, best_matches, match_boxes, precision_recall

KINDS = ("poor box", "duplicate", "other class", "background", "missed")
POOR_BOX, DUPLICATE, OTHER_CLASS, BACKGROUND, MISSED = range(len(KINDS))
#: The overlap of a hit, and the least at which a false alarm is put down to an object.
OVERLAP, TOUCH = 0.5, 0.1

#: A false alarm, and the box in its image that it is put down to, or −1; or a missed object,
#: its own box, and the score of a hit on it below the threshold, or −∞.
MISTAKE = np.dtype(
    [("image", "i4"), ("kind", "i1"), ("xyxy", "f8", 4), ("score", "f8"), ("object", "i4")]
)


@attrs.frozen(eq=False)
class Mistakes:
    """One class's.

    Attributes:
        alarms: `MISTAKE` rows from the threshold up, the most confident first.
        missed: `MISTAKE` rows, the largest first.
    """

    threshold: float
    objects: int
    alarms: Array
    missed: Array

    @property
    def counts(self) -> list[int]:
        """How many there are of each of `KINDS`."""
        kinds = np.append(self.alarms["kind"], self.missed["kind"])
        return [int(count) for count in np.bincount(kinds, minlength=len(KINDS))]


def find_mistakes(
    found: Sequence[Detections], data: Dataset, thresholds: Mapping[str, float] | None = None
) -> dict[str, Mistakes]:
    """The mistakes in each of the data's classes.

    Without thresholds, a class's is the score of its best F1, or that of all classes together
    if it has no hit.
    """
    parts: dict[str, list[Array]] = {name: [np.empty(0, MISTAKE)] for name in data.classes}
    for image, (detections, sample) in enumerate(zip(found, data, strict=True)):
        present = {*detections.labels.tolist(), *sample.boxes.labels.tolist()}
        order = np.argsort(-detections.scores, kind="stable")
        rows, labels = np.zeros(len(order), MISTAKE), detections.labels[order]
        rows["image"], rows["xyxy"] = image, detections.xyxy[order]
        rows["score"] = detections.scores[order]
        _blame(rows, labels, sample.boxes)
        for name in present & parts.keys():
            parts[name] += _judge(rows[labels == name], sample.boxes, name, image)
    by_class = {name: np.concatenate(own, dtype=MISTAKE) for name, own in parts.items()}
    if thresholds is None:
        shared = _best_threshold(np.concatenate(list(by_class.values())), -np.inf)
        thresholds = {name: _best_threshold(rows, shared) for name, rows in by_class.items()}
    return {name: _at(thresholds.get(name, np.inf), rows) for name, rows in by_class.items()}


def _blame(rows: Array, labels: Array, truth: Boxes) -> None:
    """Give each detection the kind that it has if it proves a false alarm."""
    rows["object"], overlaps = best_matches(rows["xyxy"], truth.xyxy)
    touching = overlaps >= TOUCH
    rows["kind"], rows["object"][~touching] = BACKGROUND, -1
    alike = truth.labels[rows["object"][touching]] == labels[touching]
    rows["kind"][touching] = np.where(alike, POOR_BOX, OTHER_CLASS)


def _judge(rows: Array, truth: Boxes, name: str, image: int) -> list[Array]:
    """A class's false alarms in one image, and each object as if missed, with its hit's score."""
    places = np.flatnonzero(truth.labels == name)
    if not len(places):
        return [rows]
    own = truth[places]
    outcomes = match_boxes(rows["xyxy"], own.xyxy, own.ignore, own.crowd, OVERLAP)
    places = places[~own.crowd]
    closest, overlaps = best_matches(rows["xyxy"], truth.xyxy[places])
    claims = overlaps >= OVERLAP
    rows["kind"][claims], rows["object"][claims] = DUPLICATE, places[closest[claims]]
    objects = np.zeros(len(places), MISTAKE)
    objects["image"], objects["kind"], objects["score"] = image, MISSED, -np.inf
    objects["xyxy"], objects["object"] = truth.xyxy[places], places
    objects["score"][closest[outcomes == HIT]] = rows["score"][outcomes == HIT]
    return [rows[outcomes == FALSE_ALARM], objects[~truth.ignore[places]]]


def _best_threshold(rows: Array, otherwise: float) -> float:
    is_object, detected = rows["kind"] == MISSED, np.isfinite(rows["score"])
    if not (is_object & detected).any():
        return otherwise
    outcomes: Ints = np.where(is_object, HIT, FALSE_ALARM)[detected]
    scores, precision, recall = precision_recall(rows["score"][detected], outcomes, is_object.sum())
    f1: Floats = precision * recall / np.maximum(precision + recall, 1e-12)
    return float(scores[f1.argmax()])


def _at(threshold: float, rows: Array) -> Mistakes:
    is_object = rows["kind"] == MISSED
    reported = np.isfinite(rows["score"]) & (rows["score"] >= threshold)
    alarms, missed = rows[reported & ~is_object], rows[~reported & is_object]
    return Mistakes(
        threshold,
        int(is_object.sum()),
        alarms[np.argsort(-alarms["score"], kind="stable")],
        missed[np.argsort(-box_areas(missed["xyxy"]), kind="stable")],
    )
