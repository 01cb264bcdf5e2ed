"""Runs the model so far on labelled images, out of fold."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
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
BATCHES = 24


class Trials:
    """A model, and the examples of a course to try it on.

    An example is searched without its image's votes. Vote tables are slow to build, so with
    `batches` the images are dealt into at most so many, and a whole batch is left out at once.
    """

    def __init__(self, course: Course, model: Model, batches: int | None = BATCHES) -> None:
        self.course, self.model = course, model
        images = sorted({example.image for example in course.examples})
        self._batch = {image: turn % (batches or len(images)) for turn, image in enumerate(images)}
        left_out = defaultdict[int, list[int]](list)
        for image, batch in self._batch.items():
            left_out[batch] += course.own_images(image)
        ledger, labels = Ledger(model), range(len(model.classes))
        # Examples are visited batch by batch, so only those in flight need tables.
        kept = functools.lru_cache(2 if batches else course.context.jobs)
        tables = kept(lambda without: ledger.tables(without, labels))
        self._tables, self._left_out = tables, left_out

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
            return task(index, ImageScene.whole(self.model, pyramid, course.context, fold))

        by_batch = sorted(indices, key=lambda index: self._batch[course.examples[index].image])
        return course.visit(by_batch, with_scene, label)

    def search(self, index: int, scene: ImageScene, counts: dict[int, int]) -> Hypotheses:
        """So many hypotheses for each class in `counts`, with no votes from the image itself."""
        tables = self._tables(tuple(self._left_out[self._batch[self.course.examples[index].image]]))
        queries = {label: Query(tables[label], count) for label, count in counts.items()}
        return search(scene, queries)

    def budget(self, truth: Truth) -> dict[int, int]:
        """How many hypotheses of each class an image is due."""
        voting, n_classes = self.model.config.voting, len(self.model.classes)
        objects = np.bincount(truth.labels, minlength=n_classes)
        extra = HYPOTHESES_PER_OBJECT if voting.stop == "floor" else 0
        return dict(enumerate((voting.share(n_classes) + extra * objects).tolist()))
