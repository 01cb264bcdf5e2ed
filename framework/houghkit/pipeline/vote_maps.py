"""The votes of a search, cast again to be looked at: the greedy loop uses up its own."""

import attrs
import numpy as np
from PIL import Image

from houghkit.components import Hypotheses
from houghkit.data.arrays import Floats, Ints
from houghkit.pipeline.detector import Detector
from houghkit.pipeline.geometry import nearest_levels
from houghkit.pipeline.model import Model
from houghkit.pipeline.scene import ImageScene
from houghkit.pipeline.search import vote
from houghkit.pipeline.tiles import Tile

#: A map's longer side.
SIDE = 512

_AROUND = np.array([(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1)])


class VoteMaps:
    """`values` is (classes, rows, columns): the best score of any level and group so far."""

    def __init__(self, detector: Detector, width: int, height: int) -> None:
        self._tables = {label: query.table for label, query in detector.queries.items()}
        size = np.array([width, height])
        columns, rows = np.ceil(size * SIDE / size.max()).astype(int)
        self._zoom = np.tile([columns, rows] / size, 2)
        self.values = np.zeros((len(self._tables), rows, columns), np.float32)

    def add(self, tile: Tile, scene: ImageScene, peaks: Hypotheses) -> Floats:
        """Take in a tile. Returns the votes at each peak with no gate, then with one more each."""
        model, levels = scene.model, _levels(peaks, scene)
        n_gates = len(model.heads[0].gates)
        gated = np.zeros((len(peaks), n_gates + 1))
        cells = np.zeros((len(peaks), 2), np.intp)
        for level in scene.levels:
            single = attrs.evolve(scene, levels=range(level, level + 1), matches={})
            for gates in range(n_gates, -1, -1):
                scene.context.check()
                partly = attrs.evolve(single, model=_with_gates(model, gates))
                for label, accumulators in vote(partly, self._tables).items():
                    own = np.flatnonzero((peaks.labels == label) & (levels == level))
                    for accumulator in accumulators:
                        scores = accumulator.scores()
                        if gates == n_gates:
                            self._paint(label, scores.max(axis=0), accumulator.cell, tile)
                            cells[own] = _cells(peaks[own], scores, accumulator.cell)
                        gated[own, gates] = scores[peaks.groups[own], cells[own, 1], cells[own, 0]]
        return gated

    def _paint(self, label: int, scores: Floats, cell: float, tile: Tile) -> None:
        region = np.reshape(tile.region, (2, 2))
        owned = np.reshape(tile.interior, (2, 2)).clip(*region).ravel()
        left, top, right, bottom = corners = np.rint(owned * self._zoom).astype(int)
        if left == right or top == bottom:
            return
        if (shrinkage := 1 / (cell * self._zoom[0])) > 1:
            from scipy.ndimage import maximum_filter

            scores = maximum_filter(scores, 2 * round(shrinkage) + 1)  # or the peaks would flatten
        box = (corners / self._zoom - np.tile(region[0], 2)) / cell
        part = Image.fromarray(scores).resize(
            (right - left, bottom - top),
            Image.Resampling.BILINEAR,
            tuple(box.clip(0, scores.shape[::-1] * 2).tolist()),
        )
        target = self.values[label, top:bottom, left:right]
        np.maximum(target, np.asarray(part), out=target)


def _with_gates(model: Model, count: int) -> Model:
    heads = tuple(attrs.evolve(head, gates=head.gates[:count]) for head in model.heads)
    return attrs.evolve(model, heads=heads)


def _levels(peaks: Hypotheses, scene: ImageScene) -> Ints:
    """Each peak's level. Its box is its voters' mean size, divided by that level's scale."""
    widths = np.empty(len(peaks))
    for row, (label, group) in enumerate(zip(peaks.labels, peaks.groups, strict=True)):
        learned, shares = scene.model.classes[label], peaks.by_instance[row]
        weights = shares["weight"] * learned.latent[group, shares["index"]]
        logs = np.log(learned.instances.sizes[shares["index"], 0])
        widths[row] = np.exp(np.average(logs, weights=weights))
    return nearest_levels(widths / (peaks.xyxy[:, 2] - peaks.xyxy[:, 0]), scene.scales)


def _cells(peaks: Hypotheses, scores: Floats, cell: float) -> Ints:
    """Each peak's (x, y) cell, which is at or beside its box's centre.

    That is the cell with the peak's own height or, where better peaks took some of its votes,
    the nearest that had at least as many.
    """
    centres = (peaks.xyxy[:, None, :2] + peaks.xyxy[:, None, 2:]) / (2 * cell)
    near = (np.floor(centres).astype(np.intp) + _AROUND).clip(0, np.array(scores.shape[:0:-1]) - 1)
    excess = scores[peaks.groups[:, None], near[..., 1], near[..., 0]] - peaks.votes[:, None]
    distances = np.abs(near + 0.5 - centres).sum(axis=2)
    best = np.lexsort((distances, excess < 0, excess != 0))[:, 0]
    cells: Ints = near[np.arange(len(peaks)), best]
    return cells
