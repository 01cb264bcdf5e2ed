"""Fits the codebooks, and fills their vote tables."""

import hashlib
from collections.abc import Sequence

import attrs
import numpy as np

from houghkit.components import BACKGROUND, FittedCodebook
from houghkit.components.base import blame
from houghkit.data.arrays import Floats, Ints
from houghkit.errors import DataError
from houghkit.pipeline import boundary
from houghkit.pipeline.geometry import plan_pyramid
from houghkit.pipeline.model import ClassModel, Head, InstanceTable, Model, Votes
from houghkit.pipeline.stages.course import Course, are_crops
from houghkit.pipeline.stages.ledger import entry_weights
from houghkit.pipeline.stages.regions import Region, RegionPlanner
from houghkit.pipeline.stages.sampling import Draws, draw_patches

#: Rows of an example's index, a class, and a box in that example.
NO_BOXES = np.empty((0, 6))


def fit_heads(course: Course, false_alarms: Floats = NO_BOXES) -> Model:
    """A model that votes plainly: one latent group, and no potentials or refiners."""
    config, labels = course.config, range(len(course.classes))
    from_crops = are_crops(course.examples)
    truths = [example.truth for example in course.examples]
    boxes = [np.vstack([t.xyxy[(t.labels == c) & ~t.ignore] for t in truths]) for c in labels]
    for name, xyxy in zip(course.classes, boxes, strict=True):
        if not len(xyxy):
            raise DataError(f"augment.max_images is too low to include an object of '{name}'")
    copies = len(truths) / len({example.image for example in course.examples})
    scales, extents = plan_pyramid(boxes, copies, from_crops, config)
    heads, classes = [], []
    for served in [tuple(labels)] if config.shared_codebook else [(label,) for label in labels]:
        planner = RegionPlanner(course, scales, extents, from_crops, served)
        hard = [
            planner.around(int(row[0]), row[2:], planner.scale_of(row[2:], int(row[1])))
            for row in false_alarms[np.isin(false_alarms[:, 1], served)]
        ]
        head, learned = _fit_head(planner, draw_patches(planner, hard))
        heads.append(head)
        classes += learned
    return Model(config, course.pixels, scales, from_crops, tuple(classes), tuple(heads), NO_BOXES)


def _fit_head(planner: RegionPlanner, draws: Draws) -> tuple[Head, list[ClassModel]]:
    course = planner.course
    codebook, context = course.config.codebook, course.context
    for label, regions in zip(planner.labels, draws.objects, strict=True):
        if not regions:
            raise DataError(f"the objects of '{course.classes[label]}' are too small to learn")
    with blame(codebook):
        fitted = codebook.fit(draws.patches, context.child("codebook", *planner.labels))
    boundary.expect(codebook, fitted, FittedCodebook)

    def own_entries(draw: int) -> tuple[Ints, int]:
        """A partition records its own draw; with ranked neighbours, the nearest does."""
        slots = codebook.partitions if codebook.partitions > 1 else None
        entries = boundary.assign(codebook, fitted, draws.patches[draw], slots).entries
        return entries[draw].copy(), len(entries)

    by_draw, slots = zip(*context.map(own_entries, range(len(draws.patches))), strict=True)
    entries, owners = np.concatenate(by_draw), np.concatenate(draws.owners)
    labels = np.concatenate([patches.labels for patches in draws.patches])
    offsets = np.concatenate([patches.offsets for patches in draws.patches])
    rows = [*range(len(planner.labels)), BACKGROUND]
    counts = np.array([np.bincount(entries[labels == r], minlength=fitted.n_entries) for r in rows])
    weights = entry_weights(counts, course.config.voting.gate)

    classes = []
    for row, (label, regions) in enumerate(zip(planner.labels, draws.objects, strict=True)):
        own = labels == row
        cells = np.rint(offsets[own] / course.config.grid.step).clip(-32767, 32767).astype(np.int16)
        x, y = cells.T.astype(np.int64) + 2**15
        order = np.argsort(entries[own].astype(np.int64) << 32 | y << 16 | x, kind="stable")
        starts = np.concatenate([[0], counts[row].cumsum()]).astype(np.int32)
        votes = Votes(starts, cells[order], owners[own][order], weights[row])
        plain = np.ones((1, len(regions)), np.float32)
        name, extent = course.classes[label], planner.extents[label]
        classes.append(ClassModel(name, extent, _instances(course, regions), votes, plain))

    images = np.array([example.image for example in course.examples], np.int32)
    outside = labels == BACKGROUND
    background = np.column_stack([images[owners[outside]], entries[outside]])
    digest = hashlib.blake2b(entries.data, digest_size=16).hexdigest()
    return Head(tuple(planner.labels), fitted, slots[0], digest, background), classes


def _instances(course: Course, regions: Sequence[Region]) -> InstanceTable:
    examples = [course.examples[region.example] for region in regions]
    boxes = np.array([region.box for region in regions], np.float32)
    return InstanceTable(
        sizes=boxes[:, 2:] - boxes[:, :2],
        views=np.array([e.views[r.place] for e, r in zip(examples, regions, strict=True)], np.str_),
        examples=np.array([region.example for region in regions], np.int32),
        objects=np.array([region.place for region in regions], np.int32),
        images=np.array([example.image for example in examples], np.int32),
        files=np.array([course.data.samples[example.image].path.name for example in examples]),
        mirrored=np.array([example.mirrored for example in examples]),
    )


def without_ledger(model: Model) -> Model:
    """The model less what only training needs: the background, and votes that carry no weight."""
    votes = []
    for learned in model.classes:
        starts, offsets, instances, weights = attrs.astuple(learned.votes, recurse=False)
        counts = np.diff(starts)
        kept = np.repeat(weights > 0, counts)
        starts = np.concatenate([[0], (counts * (weights > 0)).cumsum()]).astype(np.int32)
        votes.append(Votes(starts, offsets[kept], instances[kept], weights))
    heads = tuple(attrs.evolve(head, background=head.background[:0]) for head in model.heads)
    return attrs.evolve(model.with_classes(votes=votes), heads=heads, suspects=NO_BOXES)
