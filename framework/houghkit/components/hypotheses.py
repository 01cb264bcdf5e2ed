"""Peaks of the vote space, on their way to becoming detections."""

from collections.abc import Sequence

import attrs
import numpy as np

from houghkit.data import Ragged
from houghkit.data.arrays import Array, Floats, Ints


@attrs.frozen(eq=False)
class Hypotheses:
    """Candidate objects of one image, as columns. Change them with `attrs.evolve`.

    Attributes:
        xyxy: (n, 4) boxes in image pixels.
        scores: (n,) what they are ranked by: at first log(votes), then any real number.
        labels: (n,) class indices.
        groups: (n,) the latent group that found each.
        votes: (n,) the height of each peak, S(h, W).
        support: each one's supporting patches, with fields x, y, side and weight.
        by_instance: V(h|t), with fields index (an instance of the class) and weight.
        by_entry: the peak's votes by codebook entry, with the same fields.
    """

    xyxy: Floats
    scores: Floats
    labels: Ints
    groups: Ints
    votes: Floats
    support: Ragged
    by_instance: Ragged
    by_entry: Ragged

    @classmethod
    def join(cls, parts: Sequence["Hypotheses"]) -> "Hypotheses":
        columns = zip(*(attrs.astuple(part, recurse=False) for part in parts), strict=True)
        joined = [
            Ragged.join(c) if isinstance(c[0], Ragged) else np.concatenate(c) for c in columns
        ]
        return cls(*joined)  # type: ignore[arg-type]

    def __len__(self) -> int:
        return len(self.xyxy)

    def __getitem__(self, rows: Array | slice) -> "Hypotheses":
        columns = attrs.astuple(self, recurse=False)
        chosen = [c.take(rows) if isinstance(c, Ragged) else c[rows] for c in columns]
        return Hypotheses(*chosen)  # type: ignore[arg-type]
