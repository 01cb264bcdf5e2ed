"""Cuts the search of a large image into pieces of bounded memory."""

import itertools
import math
from collections.abc import Sequence

import attrs
import numpy as np

from houghkit.components import Hypotheses
from houghkit.data import Ragged
from houghkit.pipeline.model import Model

#: Roughly the bytes that one tile's largest level may take. Its other levels take twice as much.
LEVEL_BYTES = 200_000_000
#: One tile's levels span at most this ratio of scales, as the smallest sets its margin.
BAND = 3.0


@attrs.frozen
class Tile:
    """Some levels of part of an image. Both boxes are (left, top, right, bottom), in its pixels.

    Attributes:
        region: what the tile sees.
        interior: where it owns the objects' centres.
    """

    levels: range
    region: tuple[int, int, int, int]
    interior: tuple[float, float, float, float]

    def claim(self, hypotheses: Hypotheses) -> Hypotheses:
        """Those found in the region that the tile owns, in the whole image's coordinates.

        Two tiles never quite agree on a centre, so both claim one near their seam.
        """
        left, top = self.region[:2]
        xyxy = hypotheses.xyxy + np.array([left, top, left, top])
        centres, slack = (xyxy[:, :2] + xyxy[:, 2:]) / 2, (xyxy[:, 2:] - xyxy[:, :2]) / 4
        owned = (centres + slack >= self.interior[:2]) & (centres - slack <= self.interior[2:])
        patches = hypotheses.support.rows.copy()
        patches["x"] += left
        patches["y"] += top
        support = Ragged(hypotheses.support.starts, patches)
        return attrs.evolve(hypotheses, xyxy=xyxy, support=support)[owned.all(axis=1)]


def plan_tiles(model: Model, scales: Sequence[float], width: int, height: int) -> list[Tile]:
    """Tiles that cover every level of an image; only one, unless the image is large."""
    side, reach = _largest_side(model), _reach(model)
    tiles, first = [], 0
    while first < len(scales):
        whole = width * height * scales[first] ** 2 <= side**2
        stop = len(scales) if whole else sum(s * BAND > scales[first] for s in scales)
        margin = reach / scales[stop - 1]
        pitch = math.inf if whole else max(side / scales[first] - 2 * margin, 2 * margin)
        for (top, bottom), (left, right) in itertools.product(
            _cut(height, pitch), _cut(width, pitch)
        ):
            region = np.clip(
                [left - margin, top - margin, right + margin, bottom + margin],
                0,
                [width, height] * 2,
            )
            tiles.append(
                Tile(
                    range(first, stop),
                    tuple(region.astype(int).tolist()),
                    (left, top, right, bottom),
                )
            )
        first = stop
    return tiles


def _cut(length: int, pitch: float) -> list[tuple[float, float]]:
    seams = np.linspace(0, length, math.ceil(length / pitch) + 1)[1:-1]
    return list(itertools.pairwise([-math.inf, *seams, math.inf]))


def _largest_side(model: Model) -> float:
    """The side, in level pixels, of a square level that takes about `LEVEL_BYTES`."""
    grid, slots = model.config.grid, max(head.slots for head in model.heads)
    per_voter = 16 + 8 * slots + sum(8 + 2 * slots + 4 * len(c.latent) for c in model.classes)
    return math.sqrt(LEVEL_BYTES / (40 + per_voter / grid.step**2))


def _reach(model: Model) -> float:
    """How far from an object's centre, in level pixels, the image bears on its detection."""
    config = model.config
    longest = max(float(learned.instances.sizes.max()) for learned in model.classes)
    margins = [config.features.margin or 0, max((p.margin for p in config.potentials), default=0)]
    voters = longest * (0.5 + config.patches.context) + 3 * config.voting.sigma
    # Half an object more covers a claim's slack, and the surroundings that refiners look at.
    return voters + config.grid.patch / 2 + sum(margins) + longest / 2
