"""What a detector found in one image."""

import attrs
import numpy as np
from numpy.typing import ArrayLike

from houghkit.data.arrays import Floats, Ints, Names
from houghkit.data.boxes import as_names, as_xyxy
from houghkit.data.ragged import Ragged

#: A supporting patch: its centre and side in image pixels, and what it added to the peak.
SUPPORT = np.dtype([("x", "f4"), ("y", "f4"), ("side", "f4"), ("weight", "f4")])


def _as_scores(values: ArrayLike) -> Floats:
    return np.asarray(values, dtype=np.float64)


@attrs.frozen(eq=False)
class Detections:
    """Detected objects as columns, the best first.

    Attributes:
        xyxy: (n, 4) corners in the upright image's pixels.
        scores: (n,) confidences.
        labels: (n,) class names.
        groups: (n,) the latent group that found each object.
        support: `support[i]` holds detection i's patches, with fields x, y, side and weight.
    """

    xyxy: Floats = attrs.field(converter=as_xyxy)
    scores: Floats = attrs.field(converter=_as_scores)
    labels: Names = attrs.field(converter=as_names)
    groups: Ints = attrs.field()
    support: Ragged = attrs.field(repr=False)

    @groups.default
    def _one_group(self) -> Ints:
        return np.zeros(len(self.xyxy), dtype=np.int32)

    @support.default
    def _no_support(self) -> Ragged:
        return Ragged(np.zeros(len(self.xyxy) + 1, dtype=np.int64), np.empty(0, SUPPORT))

    def __len__(self) -> int:
        return len(self.xyxy)

    def __getitem__(self, rows: ArrayLike | slice) -> "Detections":
        """The detections that an index, a slice, a mask or a list of indices selects."""
        chosen = np.atleast_1d(np.arange(len(self))[rows])  # type: ignore[index]
        return Detections(
            self.xyxy[chosen],
            self.scores[chosen],
            self.labels[chosen],
            self.groups[chosen],
            self.support.take(chosen),
        )
