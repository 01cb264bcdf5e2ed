"""Every problem of a dataset at once, and a summary of its classes and sizes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

import attrs
import numpy as np

from houghkit.data.arrays import Array
from houghkit.data.dataset import Dataset, Sample
from houghkit.data.folders import fold
from houghkit.data.images import ImageError
from houghkit.data.pixels import as_image, is_picture
from houghkit.data.problems import Problem, list_problems
from houghkit.errors import DataError

#: Works like `map`; pass a context's to decode images on its threads.
Mapper: TypeAlias = Callable[[Callable[[Sample], Any], list[Sample]], Iterable[Any]]

_TINY_SIDE = 2


def check_dataset(data: Dataset, deep: bool = False, mapper: Mapper = map) -> list[Problem]:
    """The problems met on loading, and those of the data as a whole; errors first.

    `deep` also decodes every image, which finds files that are cut short.
    """
    problems = [*data.problems, *_class_problems(data)]
    for sample in data:
        problems += _box_problems(sample)
    if deep:
        problems += _image_problems(data, mapper)
    return sorted(problems, key=lambda problem: problem.severity)


def require_usable(data: Dataset, deep: bool = False, mapper: Mapper = map) -> list[Problem]:
    """Raise a `DataError` that lists the data's errors; if it has none, return its warnings."""
    problems = check_dataset(data, deep, mapper)
    if errors := [problem for problem in problems if problem.severity == "error"]:
        raise DataError(
            f"the data has {len(errors)} error{'s' * (len(errors) > 1)} to fix "
            f"(`houghkit check` lists every problem):{list_problems(errors)}"
        )
    return problems


@attrs.frozen
class ClassSummary:
    """One class. Ignored objects count only in `ignored`.

    Attributes:
        widths, heights: the least, median and greatest, in pixels; None without objects.
    """

    name: str
    objects: int
    ignored: int
    images: int
    widths: tuple[float, ...] | None
    heights: tuple[float, ...] | None


@attrs.frozen
class Summary:
    """A dataset in figures; `attrs.asdict` makes it JSON.

    Attributes:
        negatives: the images without any object.
        widths, heights: the images' least, median and greatest.
    """

    images: int
    negatives: int
    widths: tuple[float, ...] | None
    heights: tuple[float, ...] | None
    classes: tuple[ClassSummary, ...]


def summarise(data: Dataset) -> Summary:
    sizes = defaultdict(list)
    ignored: Counter[str] = Counter()
    images: Counter[str] = Counter()
    for sample in data:
        boxes = sample.boxes
        ignored.update(boxes.labels[boxes.ignore].tolist())
        labels, xyxy = boxes.labels[~boxes.ignore].tolist(), boxes.xyxy[~boxes.ignore]
        images.update(set(labels))
        for label, size in zip(labels, xyxy[:, 2:] - xyxy[:, :2], strict=True):
            sizes[label].append(size)
    classes = tuple(
        ClassSummary(name, len(sizes[name]), ignored[name], images[name], *_spreads(sizes[name]))
        for name in data.classes
    )
    negatives = sum(not len(sample.boxes) for sample in data)
    return Summary(len(data), negatives, *_spreads([sample.size for sample in data]), classes)


def _spreads(sizes: list[Any]) -> tuple[tuple[float, ...] | None, tuple[float, ...] | None]:
    if not sizes:
        return None, None
    table: Array = np.percentile(sizes, [0, 50, 100], axis=0).round(1)
    return tuple(table[:, 0].tolist()), tuple(table[:, 1].tolist())


def _class_problems(data: Dataset) -> Iterator[Problem]:
    if not data:
        yield Problem(Path(), "", "the data has no images", "error")
        return
    folder = data[0].path.parent
    counted = {name for s in data for name in s.boxes.labels[~s.boxes.ignore].tolist()}
    spellings: dict[str, str] = {}
    for name in data.classes:
        if name not in counted:
            message = "it has no object that is not marked difficult, ignored or a crowd"
            yield Problem(folder, f"class '{name}'", message, "warning")
        if (other := spellings.setdefault(fold(name), name)) != name:
            message = f"it differs from '{other}' only in letter case, and is a separate class"
            yield Problem(folder, f"class '{name}'", message, "warning")


def _box_problems(sample: Sample) -> Iterator[Problem]:
    seen = set()
    corners: Any = sample.boxes.xyxy.tolist()
    for label, (x1, y1, x2, y2) in zip(sample.boxes.labels.tolist(), corners, strict=True):
        place = f"the '{label}' box ({x1:g}, {y1:g}, {x2:g}, {y2:g})"
        if place in seen:
            yield Problem(sample.path, place, "it is labelled twice, and counts twice", "warning")
        elif min(x2 - x1, y2 - y1) < _TINY_SIDE:
            message = f"it is under {_TINY_SIDE} pixels across; is it a stray click?"
            yield Problem(sample.path, place, message, "warning")
        seen.add(place)


def _image_problems(data: Dataset, mapper: Mapper) -> Iterator[Problem]:
    channels = {}
    for sample, outcome in zip(data, mapper(_channels, list(data)), strict=True):
        if isinstance(outcome, Problem):
            yield outcome
        else:
            channels[sample] = outcome
    if not all(picture for _, picture in channels.values()):
        usual = Counter(bands for bands, _ in channels.values()).most_common(1)[0][0]
        for sample, (bands, picture) in channels.items():
            if bands != usual and not (picture and usual in (1, 3)):
                message = f"its number of channels is {bands}, and that of most images {usual}"
                yield Problem(sample.path, "", message, "error")


def _channels(sample: Sample) -> tuple[int, bool] | Problem:
    try:
        pixels = as_image(sample.image())
    except DataError as error:
        reason = error.reason if isinstance(error, ImageError) else str(error)
        return Problem(sample.path, "", reason, "error")
    return pixels.shape[2], is_picture(pixels)
