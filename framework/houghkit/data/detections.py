"""What a detector found in one image."""

import html
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import attrs
import numpy as np
from numpy.typing import ArrayLike

from houghkit.data.arrays import Array, Floats, Ints, Names
from houghkit.data.boxes import as_names, as_xyxy
from houghkit.data.ragged import Ragged
from houghkit.errors import DataError

#: A supporting patch: its centre and side in image pixels, and what it added to the peak.
SUPPORT = np.dtype([("x", "f4"), ("y", "f4"), ("side", "f4"), ("weight", "f4")])

_ROWS_SHOWN = 20


def _as_scores(values: ArrayLike) -> Floats:
    return np.asarray(values, dtype=np.float64)


def _as_groups(values: ArrayLike) -> Ints:
    return np.asarray(values, dtype=np.int32)


class Detection(NamedTuple):
    """One row of `Detections`, as iteration yields it."""

    xyxy: tuple[float, float, float, float]
    score: float
    label: str
    group: int
    support: Array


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
    groups: Ints = attrs.field(converter=_as_groups)
    support: Ragged = attrs.field(repr=False)

    @groups.default
    def _one_group(self) -> Ints:
        return np.zeros(len(self.xyxy), dtype=np.int32)

    @support.default
    def _no_support(self) -> Ragged:
        return Ragged(np.zeros(len(self.xyxy) + 1, dtype=np.int64), np.empty(0, SUPPORT))

    def __attrs_post_init__(self) -> None:
        for name in ("scores", "labels", "groups"):
            if (shape := getattr(self, name).shape) != (len(self),):
                raise DataError(f"{len(self)} boxes need as many {name}, not an array of {shape}")

    @classmethod
    def join(cls, parts: Iterable["Detections"]) -> "Detections":
        """All the parts' detections, the best first."""
        parts = list(parts) or [cls([], [], [])]
        joined = cls(
            np.concatenate([part.xyxy for part in parts]),
            np.concatenate([part.scores for part in parts]),
            np.concatenate([part.labels for part in parts]),
            np.concatenate([part.groups for part in parts]),
            Ragged.join([part.support for part in parts]),
        )
        return joined[np.argsort(-joined.scores, kind="stable")]

    def __len__(self) -> int:
        return len(self.xyxy)

    def __iter__(self) -> Iterator[Detection]:
        columns = (self.xyxy, self.scores, self.labels, self.groups)
        rows = zip(*(column.tolist() for column in columns), strict=True)
        for index, (xyxy, score, label, group) in enumerate(rows):
            yield Detection(tuple(xyxy), score, label, group, self.support[index])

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

    def to_table(self) -> dict[str, Array]:
        """Named columns, as `pandas.DataFrame` takes them."""
        corners = dict(zip(("x1", "y1", "x2", "y2"), self.xyxy.T, strict=True))
        return {"label": self.labels, "score": self.scores, **corners, "group": self.groups}

    def _repr_html_(self) -> str:
        shown = self[:_ROWS_SHOWN]
        rows = ["".join(f"<th>{name}</th>" for name in shown.to_table())]
        for xyxy, score, label, group, _ in shown:
            cells = [html.escape(label), f"{score:.3f}", *(f"{at:.1f}" for at in xyxy), group]
            rows.append("".join(f"<td>{cell}</td>" for cell in cells))
        caption = f"<caption>{len(shown)} of {len(self)} detections</caption>"
        return f"<table>{caption}{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"
