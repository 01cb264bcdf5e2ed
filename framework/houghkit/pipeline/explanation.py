"""Why a detector fired: `detect`'s own search, watched, and each detection traced back."""

import math
import zlib
from collections import defaultdict
from typing import NamedTuple

import attrs
import numpy as np

from houghkit.components import Context, Hypotheses
from houghkit.data import Detections, Ragged
from houghkit.data.arrays import Array, Floats, Ints
from houghkit.pipeline.calibration import probabilities
from houghkit.pipeline.detector import Detector, ImageSource, detect_together
from houghkit.pipeline.model import Model
from houghkit.pipeline.scene import ImageScene
from houghkit.pipeline.tiles import Tile
from houghkit.pipeline.vote_maps import VoteMaps


class Step(NamedTuple):
    """A hypothesis as the search, or a refiner, left it. Its score is not yet calibrated."""

    name: str
    label: str
    score: float
    xyxy: tuple[float, ...]


class TrainingObject(NamedTuple):
    """Box `place` of image `image` in the training data, counting the model's classes from 0."""

    image: int
    file: str
    place: int
    mirrored: bool


@attrs.frozen
class Trace:
    """Where one detection came from.

    Attributes:
        label, group: the class and latent group of its peak. A refiner may change the class.
        gated: the votes at the peak with no gate, then after each potential's in turn.
        votes: the peak's height, once better peaks had taken their votes away.
        examples: each training object's share of those, the largest first.
        steps: the hypothesis after the search, and after each refiner.
    """

    label: str
    group: int
    gated: tuple[float, ...]
    votes: float
    examples: dict[TrainingObject, float]
    steps: tuple[Step, ...]


@attrs.frozen(eq=False)
class _Stage:
    """Hypotheses in the whole image's coordinates, and a checksum of each one's support."""

    found: Hypotheses
    marks: Ints


@attrs.frozen(eq=False)
class Explanation:
    """An image's detections, exactly as `Detector.detect` gives them, and the reasons for them.

    Attributes:
        vote_maps: by class, the votes over the whole image at reduced size: the best of any
            level and group, after the gates and before any peak takes its votes away.
    """

    detections: Detections
    vote_maps: dict[str, Floats] = attrs.field(repr=False)
    _model: Model = attrs.field(repr=False)
    _stages: list[_Stage] = attrs.field(repr=False)
    _gated: Floats = attrs.field(repr=False)

    def trace(self, index: int) -> Trace:
        """The story of `detections[index]`."""
        model, rows = self._model, self._lineage(index)
        names = ["voting", *(refiner.name for refiner in model.config.refiners)]
        steps = tuple(
            Step(
                name,
                model.classes[stage.found.labels[row]].name,
                float(stage.found.scores[row]),
                tuple(stage.found.xyxy[row].tolist()),
            )
            for name, stage, row in zip(names, self._stages, rows, strict=False)
        )
        peaks, peak = self._stages[0].found, rows[0]
        learned, group = model.classes[peaks.labels[peak]], int(peaks.groups[peak])
        which, known = peaks.by_instance[peak]["index"], learned.instances
        weights = peaks.by_instance[peak]["weight"] * learned.latent[group, which]
        columns = known.images, known.files, known.objects, known.mirrored
        shares: dict[TrainingObject, float] = defaultdict(float)
        # An object's turned and stretched copies are instances too, and count as the object.
        for share, *source in zip(
            (weights / weights.sum()).tolist(), *(c[which].tolist() for c in columns), strict=True
        ):
            shares[TrainingObject(*source)] += share
        examples = dict(sorted(shares.items(), key=lambda item: -item[1]))
        gated = tuple(self._gated[peak].tolist())
        return Trace(learned.name, group, gated, float(peaks.votes[peak]), examples, steps)

    def _lineage(self, index: int) -> list[int]:
        """A detection's row in each stage.

        Refiners drop, reorder, copy and relabel rows, but a peak keeps its height and support.
        Among copies of one peak, a row comes from the one most like it.
        """
        (detection,), last = self.detections[index], self._stages[-1]
        classes = self._model.classes
        scores = probabilities(
            last.found.scores, last.found.labels, [c.calibration for c in classes]
        )
        row = _least(
            last.marks != _mark(detection.support),
            last.found.labels != [c.name for c in classes].index(detection.label),
            np.abs(scores - detection.score),
            np.abs(last.found.xyxy - detection.xyxy).sum(axis=1),
        )
        rows = [row]
        for later, earlier in zip(self._stages[:0:-1], self._stages[-2::-1], strict=True):
            child, parents = later.found, earlier.found
            row = _least(
                1 * (earlier.marks != later.marks[row]) + (parents.votes != child.votes[row]),
                parents.labels != child.labels[row],
                np.abs(parents.xyxy - child.xyxy[row]).sum(axis=1),
                np.abs(parents.scores - child.scores[row]),
            )
            rows.append(row)
        return rows[::-1]


def explain_image(
    detector: Detector, image: ImageSource, min_score: float | None, context: Context, scale: float
) -> Explanation:
    model, tiles, gated = detector.model, [], []
    maps = VoteMaps(detector, *detector.read_image(image).shape[1::-1])

    def watch(tile: Tile, scene: ImageScene, stages: list[Hypotheses]) -> None:
        gated.append(maps.add(tile, scene, stages[0]))
        unbounded = attrs.evolve(tile, interior=(-math.inf, -math.inf, math.inf, math.inf))
        tiles.append([unbounded.claim(stage) for stage in stages])

    (detections,) = detect_together([detector], image, min_score, context, scale, watch)
    joined = [Hypotheses.join(parts) for parts in zip(*tiles, strict=True)]
    stages = [_Stage(found, _marks(found.support)) for found in joined]
    vote_maps = dict(zip(detector.classes, maps.values, strict=True))
    return Explanation(detections, vote_maps, model, stages, np.vstack(gated))


def _mark(patches: Array) -> int:
    return zlib.crc32(patches.tobytes())


def _marks(support: Ragged) -> Ints:
    return np.array([_mark(support[row]) for row in range(len(support))], np.int64)


def _least(*costs: Array) -> int:
    """The row with the lowest first cost; later costs break ties."""
    rows = np.arange(len(costs[0]))
    for cost in costs:
        rows = rows[cost[rows] == cost[rows].min()]
    return int(rows[0])
