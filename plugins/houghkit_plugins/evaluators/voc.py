"""The two average precisions of PASCAL VOC."""

from typing import ClassVar

import attrs
import numpy as np

from houghkit.components import Curve, bounded
from houghkit.data import Boxes
from houghkit.data.arrays import Floats, Ints
from houghkit.data.matching import average_precision, match_boxes
from houghkit_plugins.evaluators.ranking import RankingEvaluator


@attrs.frozen
class Voc12(RankingEvaluator):
    """Average precision over every point of the curve, as in PASCAL VOC 2012.

    Attributes:
        overlap: the least intersection over union of a hit.
    """

    name: ClassVar[str] = "voc12"

    overlap: float = bounded(0.5, 0.01, 1)

    def match(self, xyxy: Floats, truth: Boxes) -> Ints:
        return match_boxes(xyxy, truth.xyxy, truth.ignore, truth.crowd, self.overlap)

    def figures(self, curve: Curve) -> dict[str, float]:
        return {"ap": average_precision(curve.precision, curve.recall)}


@attrs.frozen
class Voc07(Voc12):
    """Average precision over 11 levels of recall, as in PASCAL VOC 2007.

    Attributes:
        overlap: the least intersection over union of a hit.
    """

    name: ClassVar[str] = "voc07"

    def figures(self, curve: Curve) -> dict[str, float]:
        best = [curve.precision[curve.recall >= tenths / 10].max(initial=0) for tenths in range(11)]
        return {"ap": float(np.mean(best))}
