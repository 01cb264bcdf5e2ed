"""What every stage of one training run shares."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import attrs
import numpy as np

from houghkit.components import Context
from houghkit.data import Dataset
from houghkit.data.arrays import Bytes
from houghkit.data.pixels import PixelFormat
from houghkit.errors import DataError
from houghkit.pipeline.config import Config
from houghkit.pipeline.geometry import fitted_to_crops
from houghkit.pipeline.pyramid import FeaturePyramid
from houghkit.pipeline.stages.examples import Example, augmented, balanced_order, originals
from houghkit.pipeline.stages.feature_cache import FeatureCache

Result = TypeVar("Result")

FOLDS = 4


@attrs.frozen(eq=False)
class Course:
    """Examples to learn from, and the means to look at them.

    Attributes:
        classes: those with objects to learn; labels are indices into these.
        folds: by image; None where the images are not trained on.
        sources: by image, the training images that it shows, where that is not just itself.
        validation: other images to collect hypotheses on, if the user gave any.
    """

    data: Dataset
    classes: tuple[str, ...]
    examples: Sequence[Example]
    config: Config
    pixels: PixelFormat
    context: Context
    cache: FeatureCache
    folds: dict[int, int] | None
    validation: "Course | None" = None
    sources: Sequence[Sequence[int]] = ()

    @classmethod
    def plan(
        cls,
        data: Dataset,
        validation: Dataset | None,
        config: Config,
        context: Context,
        scratch: Path,
    ) -> "Course":
        found = {name for sample in data for name in sample.boxes.labels[~sample.boxes.ignore]}
        classes = tuple(name for name in data.classes if name in found)
        if not classes:
            raise DataError("the data has no objects to learn: every box is missing or ignored")
        images = originals(data, classes)
        augment = config.augment
        if are_crops(images):
            if all(len(image.truth.labels) for image in images):
                raise DataError(
                    "the objects fill their images, which leaves no background to learn from: "
                    "add some without objects"
                )
            augment = attrs.evolve(augment, rotation=0.0)  # a turned crop has empty corners
            config = fitted_to_crops(config, np.vstack([image.truth.xyxy for image in images]))
        examples = augmented(images, augment, context)
        folds = {e.image: turn % FOLDS for turn, e in enumerate(examples[: len(images)])}
        some = data.samples[:: len(data) // 12 + 1]
        pixels = PixelFormat.learn(context.stream(lambda sample: sample.image(), some))
        cache = FeatureCache(scratch, config.cache)
        course = cls(data, classes, examples, config, pixels, context, cache, folds)
        if validation is None:
            return course
        others = balanced_order(originals(validation, classes), context.rng("validation"))
        if not any(len(example.truth.labels) for example in others):
            raise DataError(f"the validation data has no objects of {', '.join(classes)}")
        # A copy, as the cache tells examples apart by their dataset, which may be `data` itself.
        held_out = attrs.evolve(course, data=validation[:], examples=others, folds=None)
        return attrs.evolve(course, validation=held_out)

    def visit(
        self,
        indices: Iterable[int],
        task: Callable[[int, FeaturePyramid], Result],
        label: str,
    ) -> Iterator[tuple[int, Result]]:
        """Each example's index and `task` of it, by image, so that each is decoded once."""
        by_image = defaultdict(list)
        for index in indices:
            by_image[self.examples[index].image].append(int(index))

        def visit_image(image: int) -> list[tuple[int, Result]]:
            pixels, results = self.read(image), []
            for index in by_image[image]:
                self.context.check()
                costly = self.config.features.margin is None
                store = self.cache.store(self.data, index) if costly else None
                pyramid = FeaturePyramid(self.examples[index].render(pixels), self.config, store)
                results.append((index, task(index, pyramid)))
            return results

        for results in self.context.stream(visit_image, by_image, label):
            yield from results

    def own_images(self, image: int) -> Sequence[int]:
        """The training images whose patches must not vote on an image, or on its copies."""
        return self.sources[image] if self.sources else [image] if self.folds else []

    def read(self, image: int) -> Bytes:
        sample = self.data.samples[image]
        pixels = sample.image()
        try:
            return self.pixels.convert(pixels)
        except DataError as error:
            raise DataError(f"{sample.path}: {error}") from error


def are_crops(examples: Iterable[Example]) -> bool:
    """Whether nearly every object fills its image."""
    shares = [
        (example.truth.xyxy[:, 2:] - example.truth.xyxy[:, :2]).prod(axis=1) / np.prod(example.size)
        for example in examples
        if example.warp is None
    ]
    return bool(np.mean(np.concatenate(shares) > 0.9) > 0.9)
