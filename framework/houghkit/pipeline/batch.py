"""Searching many images, in parallel and in bounded memory."""

import functools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import attrs

from houghkit.components import Context
from houghkit.data import Detections, Sample, load_image
from houghkit.data.arrays import Array
from houghkit.data.images import ImageError, read_header
from houghkit.errors import DataError

if TYPE_CHECKING:
    from houghkit.pipeline.detector import Detector

Source: TypeAlias = Sample | Path

#: An image with more pixels, at the size it is searched at, gets all the threads to itself.
LARGE_PIXELS = 4_000_000


@attrs.frozen
class Request:
    """What to do with each image.

    Attributes:
        min_score, scale: as in `Detector.detect`.
        draw: makes a picture file's bytes from the pixels, the detections and the model's classes.
    """

    min_score: float | None = None
    scale: float = 1.0
    draw: Callable[[Array, Detections, Sequence[str]], bytes] | None = None


@attrs.frozen
class Outcome:
    """An image's detections, without their support; or None, and the error that says why."""

    found: Detections | None
    drawing: bytes = b""
    error: str = ""


def path_of(image: Source) -> Path:
    return image.path if isinstance(image, Sample) else image


def detect_image(
    detector: "Detector", request: Request, jobs: int | None, image: Source
) -> Outcome:
    """One image's work. It writes nothing, and its arguments and result can be pickled."""
    try:
        pixels = image.image() if isinstance(image, Sample) else load_image(image)
        found = detector.detect(pixels, request.min_score, jobs, scale=request.scale)
    except DataError as error:
        named = isinstance(error, ImageError)
        return Outcome(None, error=str(error) if named else f"{path_of(image)}: {error}")
    found = Detections(found.xyxy, found.scores, found.labels, found.groups)
    return Outcome(found, request.draw(pixels, found, detector.classes) if request.draw else b"")


def detect_images(
    detector: "Detector", images: Sequence[Source], request: Request, context: Context
) -> Iterator[tuple[int, Outcome]]:
    """Each image's index and outcome: the small ones side by side, then the large ones in turn."""
    enlargement = max(1, request.scale * detector.model.scales[0]) ** 2
    large = [_pixels(image) * enlargement > LARGE_PIXELS for image in images]
    task = functools.partial(detect_image, detector, request, context.jobs)
    with context.bar("Detecting", len(images)) as advance:
        for alone in (False, True):
            indices = [index for index, is_large in enumerate(large) if is_large == alone]
            chosen = [images[index] for index in indices]
            outcomes = map(task, chosen) if alone else context.stream(task, chosen)
            for index, outcome in zip(indices, outcomes, strict=True):
                advance()
                yield index, outcome


def _pixels(image: Source) -> int:
    try:
        width, height = image.size if isinstance(image, Sample) else read_header(image).size
    except DataError:  # its turn will report it
        return 0
    return width * height
