"""Draws training patches from regions, whose features are packed into one map."""

import math
from collections import defaultdict
from collections.abc import Sequence

import attrs
import numpy as np

from houghkit.components import BACKGROUND, TrainingPatches
from houghkit.data.arrays import Array, Floats, Ints
from houghkit.errors import DataError, PluginError
from houghkit.pipeline.boundary import compute_features
from houghkit.pipeline.pyramid import FeaturePyramid
from houghkit.pipeline.stages.regions import Region, RegionPlanner


@attrs.frozen(eq=False)
class Draws:
    """One draw of patches per partition.

    Attributes:
        objects: by class of the head, the regions of its instances.
        owners: by draw, each patch's instance, or its example if it is background.
    """

    objects: list[list[Region]]
    patches: list[TrainingPatches]
    owners: list[Ints]


@attrs.frozen(eq=False)
class _Pool:
    """Patches to draw from, as columns. Region i has those from starts[i] up to starts[i + 1]."""

    starts: Ints
    cells: Ints
    offsets: Floats
    owners: Ints


def draw_patches(planner: RegionPlanner, false_alarms: Sequence[Region]) -> Draws:
    """Half of the background comes from the false alarms, if there are any."""
    course, n_classes = planner.course, len(planner.labels)
    config, rng = course.config.patches, course.context.rng("patches", *planner.labels)
    n_draws = course.config.codebook.partitions
    positives = math.ceil(config.positives / math.sqrt(n_classes))
    negatives = math.ceil(config.negatives * math.sqrt(n_classes))

    side = course.config.grid.cell
    probe = compute_features(
        course.config.features, np.zeros((side, side, course.pixels.bands), np.uint8)
    )
    room = config.memory * 1_000_000 // probe.nbytes
    objects = [
        _within(planner.objects(label)[: config.objects * n_draws], room // 2 // n_classes)
        for label in planner.labels
    ]
    hard = _within(false_alarms, room // 4)
    plain = planner.background(negatives * n_draws, room // (4 if hard else 2), rng)
    groups = [*objects, plain, hard]
    corners, shape = _pack([region for group in groups for region in group])
    atlas = np.zeros((*shape, probe.shape[2]), probe.dtype)
    _fill(atlas, corners, planner)

    *pools, plain_pool, hard_pool = (_pool(group, corners, planner) for group in groups)
    if not len(plain_pool.owners):
        raise DataError("the images show no background to learn from: add some without objects")
    n_hard = min(negatives // 2, len(hard_pool.owners))
    draws = Draws(objects, [], [])
    for _ in range(n_draws):
        parts = [
            *(
                (label, pool, _some(pool, config.objects, positives, rng))
                for label, pool in enumerate(pools)
            ),
            (BACKGROUND, plain_pool, _some(plain_pool, len(plain), negatives - n_hard, rng)),
            (BACKGROUND, hard_pool, _some(hard_pool, len(hard), n_hard, rng)),
        ]
        rows, columns = np.concatenate([pool.cells[chosen] for _, pool, chosen in parts]).T
        draws.patches.append(
            TrainingPatches(
                atlas,
                course.config.grid.patch // side,
                rows.copy(),
                columns.copy(),
                np.concatenate(
                    [np.full(len(chosen), label, np.int32) for label, _, chosen in parts]
                ),
                np.concatenate([pool.offsets[chosen] for _, pool, chosen in parts]),
            )
        )
        draws.owners.append(np.concatenate([pool.owners[chosen] for _, pool, chosen in parts]))
    return draws


def _within(regions: Sequence[Region], cells: int) -> list[Region]:
    """The first regions, at least one, that fit in so many cells."""
    fitting = np.searchsorted(np.cumsum([region.cells for region in regions]), cells)
    return list(regions[: max(int(fitting), 1)])


def _pack(regions: list[Region]) -> tuple[dict[Region, tuple[int, int]], tuple[int, int]]:
    """Each region's top-left cell in shelves of like height, and the shape that holds them."""
    width = 4 * max(region.window.columns for region in regions) + 1
    corners, top, left, shelf = {}, 0, width, 0
    for region in sorted(regions, key=lambda region: -region.window.rows):
        if left + region.window.columns > width:
            top, left, shelf = top + shelf, 0, region.window.rows
        corners[region] = top, left
        left += region.window.columns
    return corners, (top + shelf, width)


def _fill(atlas: Array, corners: dict[Region, tuple[int, int]], planner: RegionPlanner) -> None:
    by_example = defaultdict(list)
    for region in corners:
        by_example[region.example].append(region)

    def fill(example: int, pyramid: FeaturePyramid) -> None:
        for region in by_example[example]:
            (top, left), features = corners[region], pyramid.window(region.window)
            if (features.shape[2], features.dtype) != (atlas.shape[2], atlas.dtype):
                features_plugin = planner.course.config.features
                raise PluginError(
                    f"{features_plugin} must give every map the same channels and type"
                )
            atlas[top : top + len(features), left : left + features.shape[1]] = features

    for _ in planner.course.visit(sorted(by_example), fill, "Sampling patches"):
        pass


def _pool(
    regions: list[Region], corners: dict[Region, tuple[int, int]], planner: RegionPlanner
) -> _Pool:
    cells, offsets, owners = [np.empty((0, 2), np.int32)], [np.empty((0, 2), np.float32)], []
    for instance, region in enumerate(regions):
        if region.box is None:
            places = np.argwhere(planner.is_background(region))
            offsets.append(np.zeros(places.shape, np.float32))
        else:
            x, y = planner.centres(region.window)
            places = np.indices((len(y), len(x))).reshape(2, -1).T
            centres = np.column_stack([x[places[:, 1]], y[places[:, 0]]])
            offsets.append(((region.box[:2] + region.box[2:]) / 2 - centres).astype(np.float32))
        cells.append((places + corners[region]).astype(np.int32))
        owners.append(region.example if region.box is None else instance)
    counts = np.array([len(part) for part in cells])
    return _Pool(
        counts.cumsum(),
        np.concatenate(cells),
        np.concatenate(offsets),
        np.repeat(np.array(owners, np.int32), counts[1:]),
    )


def _some(pool: _Pool, regions: int, patches: int, rng: np.random.Generator) -> Ints:
    """At most so many different patches, from at most so many regions, in the pool's order."""
    counts = np.diff(pool.starts)
    counts[rng.permutation(len(counts))[regions:]] = 0
    ends = counts.cumsum()
    total = int(counts.sum())
    picks = np.sort(rng.choice(total, min(patches, total), replace=False, shuffle=False))
    region = np.searchsorted(ends, picks, side="right")
    chosen: Ints = picks + (pool.starts[1:] - ends)[region]
    return chosen
