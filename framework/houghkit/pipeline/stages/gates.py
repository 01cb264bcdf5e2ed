"""The potentials stage: each potential learns from the training objects in their surroundings."""

import math
from collections import defaultdict
from collections.abc import Iterator

import attrs
import numpy as np

from houghkit.components import BACKGROUND, Observations, Potential
from houghkit.components.base import blame
from houghkit.data.arrays import Floats
from houghkit.pipeline import boundary
from houghkit.pipeline.model import Head, Model
from houghkit.pipeline.pyramid import FeaturePyramid, Window
from houghkit.pipeline.search import assignments, match_grid
from houghkit.pipeline.stages.course import Course


def fit_potentials(course: Course, model: Model) -> Model:
    heads = []
    for head in model.heads:
        shape, gates = (head.codebook.n_entries, len(head.labels)), []
        for potential in course.config.potentials:
            with blame(potential):
                gate = potential.fit(_observations(course, model, head, potential), *shape)
            gates.append(boundary.checked_gate(potential, gate, *shape))
        heads.append(attrs.evolve(head, gates=tuple(gates)))
    return attrs.evolve(model, heads=tuple(heads))


def _observations(
    course: Course, model: Model, head: Head, potential: Potential
) -> Iterator[Observations]:
    voting = np.any([model.classes[label].votes.weights > 0 for label in head.labels], axis=0)
    by_example = defaultdict(list)
    for column, label in enumerate(head.labels):
        instances = model.classes[label].instances
        for index, place, size in zip(
            instances.examples, instances.objects, instances.sizes, strict=True
        ):
            xyxy = course.examples[index].truth.xyxy[place]
            scale = float(size[0] / (xyxy[2] - xyxy[0]))
            # Sizes are rounded, and some features exist only at the levels' exact scales.
            scale = next((s for s in model.scales if math.isclose(s, scale, rel_tol=1e-4)), scale)
            by_example[int(index)].append((column, xyxy * scale, scale))

    def observe(pyramid: FeaturePyramid, column: int, box: Floats, scale: float) -> Observations:
        grid = model.config.grid
        context = (box[2:] - box[:2]) * model.config.patches.context
        low, high = (box[:2] - context) / grid.step, (box[2:] + context) / grid.step
        margin, limit = potential.learning_margin / grid.step, np.array(pyramid.voters(scale)[::-1])
        first = np.floor(low - margin).clip(0, limit - 1).astype(int)
        columns, rows = np.ceil(high + margin).clip(first + 1, limit).astype(int) - first
        left, top = first * grid.step - grid.padding
        window = Window(scale, left, top, grid.cells(columns), grid.cells(rows))
        entries = match_grid(model, head, pyramid.window(window)).entries
        statistics = boundary.statistic(potential, assignments(model, entries, voting))
        x, y = first[0] + 0.5 + np.arange(columns), first[1] + 0.5 + np.arange(rows)
        inside = np.outer((low[1] <= y) & (y <= high[1]), (low[0] <= x) & (x <= high[0]))
        labels = np.where(inside, column, BACKGROUND).astype(np.int32)
        votes = voting[entries]
        return Observations(
            *(np.broadcast_to(a, entries.shape)[votes] for a in (entries, labels, statistics))
        )

    def observe_all(index: int, pyramid: FeaturePyramid) -> list[Observations]:
        return [observe(pyramid, *instance) for instance in by_example[index]]

    for _, observations in course.visit(by_example, observe_all, f"Learning {potential.name}"):
        yield from observations
