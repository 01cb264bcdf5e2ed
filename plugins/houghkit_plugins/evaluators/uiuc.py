"""The scoring rule of the UIUC cars, by Agarwal, Awan and Roth."""

from typing import ClassVar, Literal

import attrs
import numpy as np

from houghkit.components import Curve
from houghkit.data import Boxes
from houghkit.data.arrays import Floats, Ints
from houghkit.data.matching import average_precision, match_boxes
from houghkit_plugins.evaluators.ranking import RankingEvaluator


@attrs.frozen
class Uiuc(RankingEvaluator):
    """Recall at equal error, where a hit is within a quarter of the object's size.

    Attributes:
        rule: "ellipsoid", the multi-scale rule, judges a box's centre and width. "ellipse",
            the single-scale rule, judges its centre alone, and so accepts more.
    """

    name: ClassVar[str] = "uiuc"

    rule: Literal["ellipsoid", "ellipse"] = "ellipsoid"

    def match(self, xyxy: Floats, truth: Boxes) -> Ints:
        return match_boxes(xyxy, truth.xyxy, truth.ignore, truth.crowd, 0.5, self._likeness)

    def figures(self, curve: Curve) -> dict[str, float]:
        equal_error = curve.recall[curve.precision >= curve.recall].max(initial=0)
        return {
            "recall at equal error": float(equal_error),
            "ap": average_precision(curve.precision, curve.recall),
        }

    def _likeness(self, xyxy: Floats, truth: Floats) -> Floats:
        """1 on the object, and 0.5 on the rim of its ellipse or ellipsoid."""
        x1, y1, x2, y2 = np.moveaxis(xyxy[:, None] - truth, -1, 0)
        x_reach, y_reach = np.maximum(truth[:, 2:] - truth[:, :2], 1e-6).T / 4
        distance: Floats = ((x1 + x2) / 2 / x_reach) ** 2 + ((y1 + y2) / 2 / y_reach) ** 2
        if self.rule == "ellipsoid":
            distance += ((x2 - x1) / x_reach) ** 2
        return 1 / (1 + distance)
