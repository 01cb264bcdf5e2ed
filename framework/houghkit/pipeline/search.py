"""One scene's way through the model: assign, weigh, vote, search greedily, refine."""

import math
import sys
from collections.abc import Mapping, Sequence

import attrs
import numpy as np

from houghkit.components import Assignments, Hypotheses, Matches
from houghkit.core.accumulator import Accumulator
from houghkit.core.backprojection import SHARE
from houghkit.core.greedy import GreedyLoop
from houghkit.core.suppression import survivors
from houghkit.core.table import VoteTable
from houghkit.core.voters import Voters
from houghkit.data import Ragged
from houghkit.data.arrays import Array, Ints
from houghkit.data.detections import SUPPORT
from houghkit.pipeline import boundary
from houghkit.pipeline.model import Head, Model
from houghkit.pipeline.pyramid import grid_patches
from houghkit.pipeline.scene import ImageScene

#: Hypotheses between two looks at the cancel flag.
BURST = 200


@attrs.frozen(eq=False)
class Query:
    """What to search for one class: `count` peaks, and any further ones above `floor`."""

    table: VoteTable
    count: int
    floor: float = math.inf


def vote(scene: ImageScene, tables: Mapping[int, VoteTable]) -> dict[int, list[Accumulator]]:
    """The accumulators of each class that has a table, on each of its levels."""
    by_level = scene.context.map(lambda level: _vote_on_level(scene, level, tables), scene.levels)
    return {label: [level[label] for level in by_level if label in level] for label in tables}


def search(scene: ImageScene, queries: Mapping[int, Query]) -> Hypotheses:
    """The hypotheses of each class in turn, the best first."""
    config, context = scene.model.config, scene.context
    levels = vote(scene, {label: query.table for label, query in queries.items()})

    def find(label: int) -> Hypotheses:
        if not levels[label]:
            return no_hypotheses()
        query, voting, grid = queries[label], config.voting, config.grid
        loop = GreedyLoop(
            levels.pop(label),
            grid.patch / grid.step,
            voting.support,
            voting.relative_support,
            voting.removal,
        )
        for limit, lowest in (query.count, 0.0), (sys.maxsize, query.floor):
            wanted = len(loop)
            while wanted < limit and len(loop) == wanted:
                context.check()
                wanted = min(wanted + BURST, limit)
                loop.run(wanted, lowest)
        votes, groups, xyxy, *traces = loop.result()
        labels = np.full(len(votes), label, np.int32)
        return Hypotheses(xyxy, np.log(votes), labels, groups, votes, *traces)

    return Hypotheses.join(context.map(find, list(queries)))


def refine(hypotheses: Hypotheses, scene: ImageScene, first: int = 0) -> Hypotheses:
    """The hypotheses after the model's refiners, from the `first` on."""
    return refinements(hypotheses, scene, first)[-1]


def refinements(hypotheses: Hypotheses, scene: ImageScene, first: int = 0) -> list[Hypotheses]:
    """The hypotheses as they are, then after each of those refiners."""
    model, stages = scene.model, [hypotheses]
    for refiner, fitted in zip(model.config.refiners[first:], model.refiners[first:], strict=False):
        stages.append(boundary.refine(refiner, fitted, stages[-1], scene, len(model.classes)))
    return stages


def settle(
    hypotheses: Hypotheses, model: Model, shape: Sequence[int], max_overlap: float
) -> Hypotheses:
    """The hypotheses best first, inside an image of this shape, and without duplicates."""
    xyxy = hypotheses.xyxy
    if not model.from_crops:  # a crop's window may stick out, as a drawn box does not
        xyxy = xyxy.clip(0, [shape[1], shape[0]] * 2)
    order = np.argsort(-hypotheses.scores, kind="stable")
    order = order[(xyxy[order, 2:] > xyxy[order, :2]).all(axis=1)]
    if max_overlap < 1:
        order = order[survivors(xyxy[order], hypotheses.labels[order], max_overlap)]
    return attrs.evolve(hypotheses, xyxy=xyxy)[order]


def no_hypotheses() -> Hypotheses:
    none, starts = np.empty(0), np.zeros(1, np.int64)
    support, by_instance, by_entry = (
        Ragged(starts, np.empty(0, t)) for t in (SUPPORT, SHARE, SHARE)
    )
    indices = np.empty(0, np.int32)
    return Hypotheses(
        np.empty((0, 4)), none, indices, indices, none, support, by_instance, by_entry
    )


def match_grid(model: Model, head: Head, features: Array) -> Matches:
    """The entries of all voters on a feature map, as (slots, rows, columns) arrays."""
    patches, shape = grid_patches(features, model.config.grid)
    matches = boundary.assign(model.config.codebook, head.codebook, patches, head.slots)
    weights = None if matches.weights is None else matches.weights.reshape(-1, *shape)
    return Matches(matches.entries.reshape(-1, *shape), weights)


def assignments(model: Model, entries: Ints, voting: Array) -> Assignments:
    config = model.config
    return Assignments(entries, config.grid.step, config.codebook.partitions > 1, voting)


def _vote_on_level(
    scene: ImageScene, level: int, tables: Mapping[int, VoteTable]
) -> dict[int, Accumulator]:
    model, scale = scene.model, scene.scales[level]
    config = model.config
    step, accumulators = config.grid.step, {}
    gain = model.scales[level] ** -config.voting.size_bias
    for head in model.heads:
        labels = [label for label in head.labels if label in tables and _fits(scene, label, level)]
        if not labels:
            continue
        kept = {} if scene.matches is None else scene.matches
        if (head.digest, scale) not in kept:
            kept[head.digest, scale] = match_grid(model, head, scene.pyramid.level(scale))
        matches = kept[head.digest, scale]
        statistics = []
        for potential in config.potentials[: len(head.gates)]:
            voting = np.any([tables[label].voting() for label in labels], axis=0)
            statistics.append(
                boundary.statistic(potential, assignments(model, matches.entries, voting))
            )
        for label in labels:
            column = head.labels.index(label)
            gates = [
                (values, gate.low[:, column].copy(), gate.high[:, column].copy(), gate.outside)
                for values, gate in zip(statistics, head.gates, strict=True)
            ]
            voters = Voters(tables[label], matches.entries, matches.weights, gates, gain)
            accumulators[label] = Accumulator(voters, step / scale, config.voting.sigma / step)
    return accumulators


def _fits(scene: ImageScene, label: int, level: int) -> bool:
    """Whether a class is searched on a level: not where its objects would dwarf the image."""
    extent = scene.model.classes[label].extent
    longest = max(scene.image.shape[:2]) * scene.scales[level]
    large_enough = bool(scene.model.config.pyramid.levels) or longest >= extent.size / math.sqrt(2)
    return extent.first <= level <= extent.last and large_enough
