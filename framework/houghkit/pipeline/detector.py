"""A trained model, as its users see it."""

import io
import math
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

from houghkit.components import Context, Hypotheses
from houghkit.data import Detections, load_image
from houghkit.data.arrays import Bytes
from houghkit.data.files import atomic_write
from houghkit.errors import ConfigError, DataError
from houghkit.pipeline.blas import single_threaded_blas
from houghkit.pipeline.calibration import probabilities
from houghkit.pipeline.config import Config
from houghkit.pipeline.model import Model
from houghkit.pipeline.model_file import read_model, write_model
from houghkit.pipeline.pyramid import FeaturePyramid
from houghkit.pipeline.scene import ImageScene
from houghkit.pipeline.search import Query, refinements, search, settle
from houghkit.pipeline.tiles import Tile, plan_tiles

ImageSource = ArrayLike | str | PathLike[str]

MAX_SCALE = 16
#: Tiles' duplicates are merged at this overlap even where the config suppresses nothing.
SEAM_OVERLAP = 0.5


class Detector:
    """Finds objects in images. It never changes, so threads may share it, and it can be pickled.

    `houghkit.train` and `houghkit.load` make one.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        voting = model.config.voting
        count, crowds = voting.share(len(model.classes)), voting.stop == "floor"
        self.queries = {
            label: Query(model.vote_table(label), count, learned.floor if crowds else math.inf)
            for label, learned in enumerate(model.classes)
        }

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(learned.name for learned in self.model.classes)

    @property
    def config(self) -> Config:
        return self.model.config

    @property
    def thresholds(self) -> Mapping[str, float]:
        """The score from which each class is reported by default."""
        return {learned.name: learned.calibration.threshold for learned in self.model.classes}

    @property
    def report(self) -> Mapping[str, Mapping[str, float]]:
        """Each class's out-of-fold objects, ap, precision, recall and count_error in training."""
        return {learned.name: learned.calibration.figures for learned in self.model.classes}

    def detect(
        self,
        image: ImageSource,
        min_score: float | None = None,
        jobs: int | None = None,
        *,
        scale: float = 1.0,
    ) -> Detections:
        """The objects in an image file, or in an (h, w) or (h, w, channels) array.

        Args:
            min_score: the lowest score to report; None for each class's threshold, 0 for all.
            jobs: how many threads to use; None for every usable core.
            scale: search as if the image were resized by this: 0.5 for one taken at twice the
                training images' magnification. Boxes stay in the image's own pixels.
        """
        return detect_together([self], image, min_score, Context(jobs=jobs), scale)[0]

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to one file, which replaces an older one only once it is whole."""
        with atomic_write(Path(path)) as file:
            write_model(self.model, file)

    def read_image(self, image: ImageSource) -> Bytes:
        """An image or image file as the 8-bit pixels that the model works on."""
        if not isinstance(image, str | PathLike):
            return self.model.pixels.convert(image)
        pixels = load_image(Path(image))
        try:
            return self.model.pixels.convert(pixels)
        except DataError as error:
            raise DataError(f"{image}: {error}") from error

    def detections(self, hypotheses: Hypotheses, min_score: float | None) -> Detections:
        """Settled hypotheses as calibrated detections, the best first."""
        calibrations = [learned.calibration for learned in self.model.classes]
        scores = probabilities(hypotheses.scores, hypotheses.labels, calibrations)
        thresholds = np.array(
            [c.threshold if min_score is None else min_score for c in calibrations]
        )
        order = np.argsort(-scores, kind="stable")
        order = order[(scores >= thresholds[hypotheses.labels])[order]]
        return Detections(
            hypotheses.xyxy[order],
            scores[order],
            np.array(self.classes)[hypotheses.labels[order]],
            hypotheses.groups[order],
            hypotheses.support.take(order),
        )

    def __repr__(self) -> str:
        return f"Detector(classes={self.classes})"

    def __reduce__(self) -> tuple[Any, ...]:
        file = io.BytesIO()
        write_model(self.model, file)
        return _from_bytes, (file.getvalue(),)


def load(path: str | PathLike[str]) -> Detector:
    """Open a model file. Nothing in the file is run as code."""
    return Detector(read_model(Path(path)))


def detect_together(
    detectors: Sequence[Detector],
    image: ImageSource,
    min_score: float | None,
    context: Context,
    scale: float = 1.0,
    watch: Callable[[Tile, ImageScene, list[Hypotheses]], None] | None = None,
) -> list[Detections]:
    """Each detector's detections in one image. They must come from one fitted codebook stage.

    The features and assignments are then computed once for them all. `watch` is shown each
    tile's hypotheses, as the search and then each refiner left them.
    """
    if not 1 / MAX_SCALE <= scale <= MAX_SCALE:
        raise ConfigError(f"scale must be between 1/{MAX_SCALE} and {MAX_SCALE}, not {scale}")
    if min_score is not None and (math.isnan(min_score) or min_score > 1):
        raise ConfigError(f"min_score must be between 0 and 1, not {min_score}")
    pixels, first = detectors[0].read_image(image), detectors[0].model
    scales = tuple(level * scale for level in first.scales)
    plans = [plan_tiles(d.model, scales, pixels.shape[1], pixels.shape[0]) for d in detectors]
    parts: list[list[Hypotheses]] = [[] for _ in detectors]
    with single_threaded_blas():
        for tile in dict.fromkeys(tile for plan in plans for tile in plan):
            scene = _scene(first, pixels, tile, scales, context, shared=len(detectors) > 1)
            for detector, plan, found in zip(detectors, plans, parts, strict=True):
                if tile in plan:
                    own = attrs.evolve(scene, model=detector.model)
                    stages = refinements(search(own, detector.queries), own)
                    if watch:
                        watch(tile, own, stages)
                    found.append(tile.claim(stages[-1]) if len(plan) > 1 else stages[-1])
    results = []
    for detector, found in zip(detectors, parts, strict=True):
        overlap = min(detector.config.voting.max_overlap, SEAM_OVERLAP if len(found) > 1 else 1)
        settled = settle(Hypotheses.join(found), detector.model, pixels.shape, overlap)
        results.append(detector.detections(settled, min_score))
    return results


def _scene(
    model: Model,
    pixels: Bytes,
    tile: Tile,
    scales: tuple[float, ...],
    context: Context,
    shared: bool,
) -> ImageScene:
    left, top, right, bottom = tile.region
    pyramid = FeaturePyramid(np.ascontiguousarray(pixels[top:bottom, left:right]), model.config)
    return ImageScene(model, pyramid, scales, tile.levels, context, matches={} if shared else None)


def _from_bytes(content: bytes) -> Detector:
    return Detector(read_model(io.BytesIO(content)))
