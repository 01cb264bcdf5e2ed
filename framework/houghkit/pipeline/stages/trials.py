"""Runs the model so far on labelled images, out of fold."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from houghkit.components import Hypotheses, Truth
from houghkit.pipeline.config import for_classes
from houghkit.pipeline.model import Model
from houghkit.pipeline.pyramid import FeaturePyramid
from houghkit.pipeline.scene import ImageScene
from houghkit.pipeline.search import Query, search
from houghkit.pipeline.stages.course import Course
from houghkit.pipeline.stages.ledger import Ledger

Result = TypeVar("Result")

#: One object gives about this many hypotheses, as its votes are not all removed at once.
HYPOTHESES_PER_OBJECT = 3


class Trials:
    """A model, and the examples of a course to try it on."""

    def __init__(self, course: Course, model: Model) -> None:
        self.course, self.model, self._ledger = course, model, Ledger(model)

    def first(self, count: int) -> range:
        """The first examples, which are the originals and hold every class."""
        return range(min(for_classes(count, len(self.model.classes)), len(self.course.examples)))

    def visit(
        self, indices: Iterable[int], task: Callable[[int, ImageScene], Result], label: str
    ) -> Iterator[tuple[int, Result]]:
        """Each example's index, and `task` of that and its scene."""
        course = self.course

        def with_scene(index: int, pyramid: FeaturePyramid) -> Result:
            fold = course.folds[course.examples[index].image] if course.folds else None
            return task(index, ImageScene.whole(self.model, pyramid, fold))

        return course.visit(indices, with_scene, label)

    def search(
        self, index: int, scene: ImageScene, counts: dict[int, int], floors: Sequence[float] = ()
    ) -> Hypotheses:
        """So many hypotheses for each class in `counts`, with no votes from the image itself."""
        own = self.course.own_images(index)
        queries = {
            label: Query(table, counts[label], floors[label] if floors else 0)
            for label, table in self._ledger.tables(own, list(counts)).items()
        }
        return search(scene, queries, self.course.context)

    def budget(self, truth: Truth) -> dict[int, int]:
        """How many hypotheses of each class an image is due."""
        voting = self.model.config.voting
        objects = np.bincount(truth.labels, minlength=len(self.model.classes))
        count, extra = voting.count, 0
        if voting.stop == "floor":
            count, extra = math.ceil(count / math.sqrt(len(objects))), HYPOTHESES_PER_OBJECT
        return dict(enumerate((count + extra * objects).tolist()))
