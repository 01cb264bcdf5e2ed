"""The latent stage: each class's learner gets its instances, and hypotheses if it asks."""

import functools
import json
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING

import attrs
import numpy as np

from houghkit.components import Grouping, Instances, LabelledHypotheses
from houghkit.components.base import blame
from houghkit.data import Ragged, box_iou
from houghkit.data.arrays import Bools, Floats
from houghkit.data.matching import FALSE_ALARM, best_matches, match_boxes
from houghkit.errors import PluginError
from houghkit.pipeline import boundary
from houghkit.pipeline.geometry import measure
from houghkit.pipeline.model import ClassModel, Model
from houghkit.pipeline.pyramid import FeaturePyramid
from houghkit.pipeline.scene import ImageScene
from houghkit.pipeline.stages.collages import searchable
from houghkit.pipeline.stages.course import Course
from houghkit.pipeline.stages.trials import Trials

if TYPE_CHECKING:
    from scipy.sparse import csr_array

#: V(h|t) of some hypotheses of one class, and whether each is positive.
Labelled = tuple[Ragged, Bools]
#: Given the means to collect each class's hypotheses, returns them, perhaps from a cache.
Keeper = Callable[[Callable[[], list[Labelled]]], list[Labelled]]


def fit_latent(course: Course, model: Model, hypotheses: "HypothesisSource") -> Model:
    latent, matrices, records = course.config.latent, [], []
    for label, learned in enumerate(model.classes):
        instances = Instances(
            learned.name,
            learned.instances.sizes,
            learned.instances.views,
            functools.partial(occurrences, learned),
            functools.partial(hypotheses.of_class, label),
        )
        with blame(latent):
            grouping = latent.fit(instances, course.context.child("latent", label))
        boundary.expect(latent, grouping, Grouping)
        shape = None, len(instances)
        matrices.append(boundary.checked(latent, "W", grouping.weights, shape, np.float32, 0, 1))
        if len(matrices[-1]) > boundary.MAX_GROUPS:
            raise PluginError(f"{latent} made more than {boundary.MAX_GROUPS} groups")
        with blame(latent):  # fail now, and not when the finished model is saved
            records.append(json.loads(json.dumps(grouping.record, default=lambda v: v.tolist())))
    return model.with_classes(latent=matrices, record=records)


def occurrences(learned: ClassModel) -> "csr_array":
    """How many patches each instance has in each entry."""
    from scipy.sparse import csc_array

    votes = learned.votes
    shape = len(learned.instances.sizes), len(votes.weights)
    ones = np.ones(len(votes.instances), np.float32)
    counts = csc_array((ones, votes.instances, votes.starts), shape).tocsr()
    counts.sum_duplicates()
    return counts


class HypothesisSource:
    """The latent paper's hypotheses of a plainly voting model, collected when first asked for."""

    def __init__(self, course: Course, model: Model, keeper: Keeper = operator.call) -> None:
        self._course, self._model, self._keeper = course.validation or course, model, keeper

    def kept_by(self, keeper: Keeper) -> "HypothesisSource":
        return HypothesisSource(self._course, self._model, keeper)

    def of_class(self, label: int) -> LabelledHypotheses:
        from scipy.sparse import csr_array

        votes, positive = self._collected[label]
        shape = len(votes), len(self._model.classes[label].instances.sizes)
        columns = (votes.rows[field].copy() for field in ("weight", "index"))
        return LabelledHypotheses(
            csr_array((*columns, votes.starts), shape).sorted_indices(), positive
        )

    @functools.cached_property
    def _collected(self) -> list[Labelled]:
        return self._keeper(self._collect_all)

    def _collect_all(self) -> list[Labelled]:
        course = searchable(self._course)
        if self._model.config.hypotheses.self_votes:
            course = attrs.evolve(course, folds=None, sources=())
        trials = Trials(course, self._model, batches=None)
        chosen = trials.first(self._model.config.hypotheses.images)
        indices = [index for index in chosen if course.examples[index].is_original]
        collect = functools.partial(_collect, trials)
        most = self._model.config.hypotheses.max_negatives
        by_class: list[list[Labelled]] = [[] for _ in self._model.classes]
        added = np.zeros(len(by_class), int)
        for _, found in trials.visit(indices, collect, "Collecting hypotheses"):
            for label, part in enumerate(found):
                by_class[label].append(part)
                added[label] += len(part[1])
                if added[label] > most:  # thin them out on the way, to bound the memory
                    by_class[label], added[label] = [_hardest(by_class[label], most)], 0
        return [_hardest(parts, most) for parts in by_class]


def _join(parts: list[Labelled]) -> Labelled:
    votes, positive = zip(*parts, strict=True)
    return Ragged.join(votes), np.concatenate(positive)


def _hardest(parts: list[Labelled], most: int) -> Labelled:
    """The positives, and so many of the negatives with most votes, in their own order."""
    votes, positive = _join(parts)
    owners = np.repeat(np.arange(len(votes)), votes.lengths)
    scores = np.bincount(owners, votes.rows["weight"], len(votes))
    negatives, kept = np.flatnonzero(~positive), positive.copy()
    kept[negatives[np.argsort(-scores[negatives], stable=True)[:most]]] = True
    return votes.take(kept), positive[kept]


def _collect(trials: Trials, index: int, scene: ImageScene) -> list[Labelled]:
    config, truth = trials.model.config.hypotheses, trials.course.examples[index].truth
    labels = range(len(trials.model.classes))
    everything = trials.search(index, scene, dict.fromkeys(labels, config.count))
    by_class = []
    for label in labels:
        found, own = everything[everything.labels == label], truth.labels == label
        objects = truth.xyxy[own & ~truth.ignore]
        positive = best_matches(found.xyxy, objects)[1] > config.positive
        # With every box ignored, a hypothesis that meets none is the only kind of false alarm.
        boxes, ignored = truth.xyxy[own], np.ones(own.sum(), bool)
        outcomes = match_boxes(
            found.xyxy, boxes, ignored, truth.crowd[own], max(config.negative, 1e-9)
        )
        labelled = positive | (outcomes == FALSE_ALARM)
        parts = [(found.by_instance.take(labelled), positive[labelled])]
        for xyxy in objects:
            parts += _more_positives(trials, index, scene, label, xyxy)
        by_class.append(_join(parts))
    return by_class


def _more_positives(
    trials: Trials, index: int, scene: ImageScene, label: int, xyxy: Floats
) -> list[Labelled]:
    """The best hypothesis on an object and on its mirror image, at scales within half a level."""
    model, config = trials.model, trials.model.config
    extent, sides = model.classes[label].extent, xyxy[2:] - xyxy[:2]
    exact = extent.size / float(measure(xyxy[None], config.objects)[0])
    if exact > 2 * model.scales[extent.first]:
        return []
    margin = sides.max() / 4 + max((p.margin for p in config.potentials), default=0) / exact
    left, top = np.maximum(xyxy[:2] - margin, 0).astype(int)
    right, bottom = np.ceil(xyxy[2:] + margin).astype(int)
    crop, box = scene.image[top:bottom, left:right], xyxy - [left, top, left, top]
    views = [(crop, box)]
    if config.augment.mirror:
        views.append((crop[:, ::-1], box[[2, 1, 0, 3]] * [-1, 1, -1, 1] + [crop.shape[1], 0] * 2))
    shifts = (np.arange(config.hypotheses.rescalings) + 0.5) / max(
        config.hypotheses.rescalings, 1
    ) - 0.5
    parts = []
    for pixels, box in views:
        pyramid = FeaturePyramid(np.ascontiguousarray(pixels), config)
        for scale in exact * 2 ** (shifts / config.pyramid.levels_per_octave):
            scales, levels = (
                (float(scale),) * len(model.scales),
                range(extent.first, extent.first + 1),
            )
            there = attrs.evolve(model, scales=scales)
            near = attrs.evolve(scene, model=there, pyramid=pyramid, scales=scales, levels=levels)
            found = trials.search(index, near, {label: 3})
            hit = np.flatnonzero(box_iou(found.xyxy, box[None])[:, 0] > config.hypotheses.positive)[
                :1
            ]
            parts.append((found.by_instance.take(hit), np.ones(len(hit), bool)))
    return parts
