"""Each set trains and detects with the default preset's components, or is refused for a reason."""

import attrs
import numpy as np
import pytest

import houghkit
from houghkit.data import Boxes, Dataset
from houghkit.errors import DataError
from tests.framework.pipeline.small_default import crops, train_small, with_boxes
from tests.support import tiny_scenes, with_pixels

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def scenes(count=4):
    return tiny_scenes()[:count]


def renamed(boxes, label, **columns):
    return attrs.evolve(boxes, labels=[label] * len(boxes), **columns)


def with_rare_class(**columns):
    def change(index, boxes):
        flags = {name: [value] * len(boxes) for name, value in columns.items()}
        return renamed(boxes, "common") if index else renamed(boxes, "rare", **flags)

    return with_boxes(scenes(), change)


def full_of_objects(gap):
    x, y = np.mgrid[:24, :24] - 11.5
    disc = (200 * (np.hypot(x, y) < 9)).astype(np.uint8)
    corners = 24 * np.indices((3, 3)).reshape(2, -1).T
    return Dataset.from_arrays(
        [np.tile(disc, (3, 3))] * 3, [np.hstack([corners + gap, corners + 24 - gap])] * 3
    )


def of_many_sizes():
    first, second, third = scenes(3)
    x1, y1, x2, y2 = third.boxes.xyxy[0].astype(int)
    images = [first.image().repeat(4, 0).repeat(4, 1), second.image(), third.image()[y1:y2, x1:x2]]
    boxes = [4 * first.boxes.xyxy, second.boxes.xyxy, [[1, 1, x2 - x1, y2 - y1]], []]
    return Dataset.from_arrays([*images, np.zeros((2, 3, 3), np.uint8)], boxes)


def with_dots(keep):
    def change(index, boxes):
        xyxy = np.vstack([boxes.xyxy[:keep], [5 + index, 5, 6 + index, 6]])
        return Boxes(xyxy, ["object"] * len(xyxy))

    return with_boxes(scenes(), change)


SETS = {
    "one image": lambda: scenes(1),
    "two images": lambda: scenes(2),
    "one object": lambda: with_boxes(scenes(1), lambda _, boxes: boxes[:1]),
    "one object among empty images": lambda: with_boxes(scenes(), lambda i, b: b[: int(i == 2)]),
    "a class in one image": with_rare_class,
    "full of objects": lambda: full_of_objects(2),
    "many sizes": of_many_sizes,
    "some single pixels": lambda: with_dots(9),
    "blank images": lambda: with_pixels(scenes(2), np.zeros_like),
    "crops": lambda: crops(4, "object"),
    "crops and one negative": lambda: crops(1, "object"),
    "one crop": lambda: crops(1, "object")[[0, -1]],
    "several classes of crops": lambda: crops(4),
    "16-bit crops": lambda: with_pixels(crops(4), lambda image: image.astype(np.uint16) * 3 + 900),
}


@pytest.mark.parametrize("name", SETS)
def test_trains_saves_and_detects(name, tmp_path):
    data = SETS[name]()
    train_small(data).save(tmp_path / "model.hough")
    detector = houghkit.load(tmp_path / "model.hough")
    assert set(detector.classes) == {label for s in data for label in s.boxes.labels}
    found = detector.detect(next(s for s in data if len(s.boxes)).image(), 0, jobs=1)
    assert len(found) or name == "blank images"
    assert np.isfinite(found.xyxy).all()
    assert ((found.scores >= 0) & (found.scores <= 1)).all()
    assert all(0 < threshold < 1 for threshold in detector.thresholds.values())
    assert np.isfinite([list(figures.values()) for figures in detector.report.values()]).all()


def test_a_class_with_only_ignored_boxes_is_left_out():
    assert train_small(with_rare_class(ignore=True)).classes == ("common",)


def test_images_wholly_covered_by_boxes_are_refused():
    with pytest.raises(DataError, match="no background"):
        train_small(full_of_objects(0))


def test_a_class_of_single_pixels_is_refused():
    with pytest.raises(DataError, match="'object' are too small"):
        train_small(with_dots(0))


@pytest.mark.parametrize("shared", [True, False])
@pytest.mark.parametrize("labels", ["object", None])
def test_crops_without_negative_images_are_refused(labels, shared):
    with pytest.raises(DataError, match="add some without objects"):
        train_small(crops(0, labels), {"shared_codebook": shared})
