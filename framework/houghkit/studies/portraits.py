"""Pictures of a run's latent groups, for the report. Nothing here affects a result."""

import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import attrs
import numpy as np

from houghkit.components.latent_tools import chi_squared_distances, objective, weights_by_epoch
from houghkit.data import Dataset
from houghkit.data.arrays import Floats, Ints
from houghkit.pipeline.blas import single_threaded_blas
from houghkit.pipeline.model import ClassModel, Model
from houghkit.pipeline.stages.course import Course
from houghkit.pipeline.stages.grouping import HypothesisSource, occurrences
from houghkit.report import study_plots
from houghkit.report.drawing import displayable
from houghkit.report.pages import image_uri
from houghkit.studies.fingerprints import KnownData, digest
from houghkit.studies.runs import Failure, Run
from houghkit.studies.store import kept_model
from houghkit.studies.tasks import Bench

#: One class's pictures, as the JSON values that the page's template takes.
Portrait: TypeAlias = dict[str, Any]

EXAMPLES = 10
CROP_SIDE = 88
#: The Isomap plot shows at most so many instances, each tied to so many neighbours.
MAPPED, NEIGHBOURS = 400, 10
#: The curve of test AP by epoch comes from at most so many test images.
SEARCHED = 60


def key(run: Run, test: KnownData) -> str:
    return f"portraits-{digest(run.keys['latent'], test.key)}"


def portray(bench: Bench, runs: Sequence[Run], train: Dataset, test: KnownData) -> list[Failure]:
    """Picture runs that differ only from the latent learner on, and so share test hypotheses."""
    failures, artist = [], None
    with tempfile.TemporaryDirectory(prefix="houghkit-") as scratch, single_threaded_blas():
        for run in runs:
            try:
                model, classes = kept_model(bench.cache, run.model), []
                for label, learned in enumerate(model.classes):
                    if len(learned.latent) > 1:
                        if artist is None:
                            context = bench.context(run.seed)
                            course = Course.plan(
                                train, test.data, run.config, context, Path(scratch)
                            )
                            artist = _Artist(course, model)
                        classes.append(artist.portrait(label, learned))
                bench.cache.put(key(run, test), {"classes": classes})
            except Exception as error:
                failures.append(Failure.of(key(run, test), error))
                artist = None
    return failures


class _Artist:
    """Takes a course whose validation images are the test images."""

    def __init__(self, course: Course, model: Model) -> None:
        plain = model.with_classes(latent=[np.ones_like(c.latent[:1]) for c in model.classes])
        asked = model.config.hypotheses
        few = attrs.evolve(asked, images=min(asked.images, SEARCHED))
        plain = attrs.evolve(plain, config=attrs.evolve(model.config, hypotheses=few))
        self._course, self._on_test = course, HypothesisSource(course, plain)

    def portrait(self, label: int, learned: ClassModel) -> Portrait:
        weights, views = learned.latent, learned.instances.views
        best = np.where(np.ptp(weights, axis=0) > 0, weights.argmax(axis=0), -1)
        names = dict(enumerate(learned.record.get("names", ())))
        groups = [
            {
                "name": names.get(group, ""),
                "size": int(np.sum(best == group)),
                "examples": [self._crop(learned, i) for i in _typical(learned, best, group)],
            }
            for group in range(len(weights))
        ]
        portrait = {
            "label": learned.name,
            "weights": study_plots.weights_plot(weights[:, np.argsort(best, stable=True)]),
            "groups": groups,
            "epochs": self._epochs(label, learned) if "weights_by_epoch" in learned.record else "",
        }
        rows, points = self._isomap(learned)
        if len(rows):
            portrait["by_group"] = study_plots.isomap_plot(points, best[rows])
            if seen := sorted(set(views[rows].tolist()) - {""}):
                kinds = np.array([seen.index(view) if view else -1 for view in views[rows]])
                portrait |= {"views": seen, "by_view": study_plots.isomap_plot(points, kinds)}
        return portrait

    def _crop(self, learned: ClassModel, instance: int) -> dict[str, str]:
        instances = learned.instances
        example = self._course.examples[instances.examples[instance]]
        pixels = example.render(self._course.read(example.image))
        box = example.truth.xyxy[instances.objects[instance]].clip(0)
        (left, top), (right, bottom) = box[:2].astype(int), np.ceil(box[2:]).astype(int)
        crop = displayable(pixels[top:bottom, left:right])
        crop.thumbnail((CROP_SIDE, CROP_SIDE))
        name = f"{instances.files[instance]}{', mirrored' * example.mirrored}"
        return {"name": name, "uri": image_uri(crop)}

    def _epochs(self, label: int, learned: ClassModel) -> str:
        curves = {"training": (learned.record["ap_by_epoch"], learned.record.get("ap_marginal"))}
        if (hypotheses := self._on_test.of_class(label)).positive.any():
            by_epoch = [objective(w, hypotheses) for w in weights_by_epoch(learned.record)]
            curves["test"] = by_epoch, objective(np.ones_like(learned.latent[:1]), hypotheses)
        return study_plots.epochs_plot(curves)

    def _isomap(self, learned: ClassModel) -> tuple[Ints, Floats]:
        """Some instances, and their places in the plane; none if there are too few."""
        from sklearn.manifold import Isomap

        counts, context = occurrences(learned), self._course.context
        rows = context.rng("isomap").permutation(np.flatnonzero(counts.sum(axis=1)))[:MAPPED]
        if len(rows) < 4:
            return rows[:0], np.empty((0, 2))
        neighbours = min(NEIGHBOURS, len(rows) - 1)
        isomap = Isomap(n_neighbors=neighbours, metric="precomputed", eigen_solver="dense")
        with warnings.catch_warnings(action="ignore"):  # it joins separate clusters, and says so
            return rows, isomap.fit_transform(chi_squared_distances(counts[rows], context))


def _typical(learned: ClassModel, best: Ints, group: int) -> list[int]:
    """The instances that prefer this group most clearly, each from another object."""
    weights, instances = learned.latent, learned.instances
    lead = weights[group] - np.delete(weights, group, axis=0).max(axis=0)
    by_object: dict[tuple[int, int], int] = {}
    for index in np.argsort(-lead, stable=True).tolist():
        if best[index] == group:
            by_object.setdefault((instances.images[index], instances.objects[index]), index)
    return list(by_object.values())[:EXAMPLES]
