"""COCO's average precision, computed by faster-coco-eval."""

from collections.abc import Sequence
from typing import Any, ClassVar

import attrs
import numpy as np

from houghkit.components import Curve, Evaluation, Evaluator, bounded
from houghkit.data import Dataset, Detections
from houghkit.data.arrays import Array, Floats
from houghkit_plugins.evaluators.ranking import count_objects, mean_over_classes

_OFFICIAL_LIMIT = 100
# The library ignores only crowds, and objects whose area is out of range.
_SCORED_AREA, _IGNORED_AREA = 1, -1


@attrs.frozen
class Coco(Evaluator):
    """Average precision over overlaps from 0.5 to 0.95, as in COCO.

    Attributes:
        max_detections: how many of a class's detections count in each image. Unset, it is
            COCO's 100, and unlimited for a class with more than 100 objects in some image.
    """

    name: ClassVar[str] = "coco"

    max_detections: int | None = bounded(None, 1, 10**9)

    def evaluate(self, found: Sequence[Detections], data: Dataset) -> Evaluation:
        classes, curves = {}, {}
        for name in count_objects(data):
            precision, scores, recall = self._tables(found, data, name)
            by_overlap = precision.mean(axis=1).tolist()
            mean = float(precision.mean())
            classes[name] = {"ap": mean, "ap50": by_overlap[0], "ap75": by_overlap[5]}
            reached = precision[0] > 0
            curves[name] = Curve(scores[0, reached], precision[0, reached], recall[reached])
        return mean_over_classes(classes, curves)

    def _tables(
        self, found: Sequence[Detections], data: Dataset, name: str
    ) -> tuple[Floats, Floats, Floats]:
        """One class's precision and score by overlap and recall, and those recalls."""
        from faster_coco_eval import COCOeval_faster

        objects, detections, most = [], [], 0
        for image, (boxes, sample) in enumerate(zip(found, data, strict=True)):
            truth, mine = sample.boxes[sample.boxes.labels == name], boxes.labels == name
            area = np.where(truth.ignore, _IGNORED_AREA, _SCORED_AREA)
            objects += _records(image, truth.xyxy, area=area, iscrowd=truth.crowd.astype(int))
            detections += _records(image, boxes.xyxy[mine], score=boxes.scores[mine])
            most = max(most, int(np.sum(~truth.ignore)))

        limit = _OFFICIAL_LIMIT if most <= _OFFICIAL_LIMIT else max(len(detections), 1)
        run = COCOeval_faster(_index(objects, len(data)), _index(detections, len(data)), "bbox")
        run.params.maxDets = [self.max_detections or limit]
        run.params.areaRng, run.params.areaRngLbl = [[0, _SCORED_AREA]], ["all"]
        run.evaluate()
        run.accumulate()
        precision, scores = (run.eval[key][:, :, 0, 0, 0] for key in ("precision", "scores"))
        return precision, scores, run.params.recThrs


def _records(image: int, xyxy: Floats, **columns: Array) -> list[dict[str, Any]]:
    columns["bbox"] = np.hstack([xyxy[:, :2], xyxy[:, 2:] - xyxy[:, :2]])
    shared = {"image_id": image, "category_id": 1, "area": _SCORED_AREA}
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [shared | dict(zip(columns, row, strict=True)) for row in rows]


def _index(records: list[dict[str, Any]], n_images: int) -> Any:
    from faster_coco_eval import COCO

    # To the library, an annotation id of 0 means "unmatched".
    annotations = [record | {"id": number} for number, record in enumerate(records, start=1)]
    images = [{"id": image} for image in range(n_images)]
    return COCO({"images": images, "annotations": annotations, "categories": [{"id": 1}]})
