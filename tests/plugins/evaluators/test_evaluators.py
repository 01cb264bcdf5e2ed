"""Small cases worked out on paper."""

import json
from pathlib import Path

import numpy as np
import pytest

from houghkit import Boxes, Dataset, Detections, Sample, evaluate, load_dataset
from houghkit.errors import DataError

every_evaluator = pytest.mark.parametrize("evaluator", ["voc07", "voc12", "coco", "uiuc"])


def car(place):
    return np.array([200 * place, 0, 200 * place + 100, 40])


def image(xyxy, labels=None, **flags):
    return Sample(Path("a.png"), Boxes(xyxy, labels or ["car"] * len(xyxy), **flags), (999, 99))


def ranked(xyxy, best=0.9):
    return Detections(xyxy, np.linspace(best, best - 0.1, len(xyxy)), ["car"] * len(xyxy))


def score(evaluator, *pairs):
    samples, found = zip(*pairs, strict=True)
    return evaluate(found, Dataset(samples, ("bus", "car")), evaluator)


@pytest.mark.parametrize(
    ("evaluator", "expected"),
    [
        ("voc12", (1 + 2 / 3) / 3),
        ("voc07", (4 + 3 * 2 / 3) / 11),
        ("coco", (34 + 33 * 2 / 3) / 101),
    ],
)
def test_a_hit_a_duplicate_a_hit_and_a_miss(evaluator, expected):
    result = score(evaluator, (image([car(0), car(1), car(2)]), ranked([car(0), car(0), car(1)])))
    assert result.mean_ap == pytest.approx(expected)
    curve = result.curves["car"]
    assert (curve.scores[0], curve.precision[0]) == pytest.approx((0.9, 1))
    assert (curve.scores[-1], curve.precision[-1]) == pytest.approx((0.8, 2 / 3))


def test_voc07_counts_a_recall_of_exactly_three_tenths():
    cars = [car(place) for place in range(10)]
    assert score("voc07", (image(cars), ranked(cars[:3]))).mean_ap == pytest.approx(4 / 11)


@every_evaluator
def test_difficult_objects_count_neither_found_nor_missed(evaluator):
    sample = image([car(0), car(1), car(2)], ignore=[1, 1, 0])
    assert score(evaluator, (sample, ranked([car(0), car(2)]))).mean_ap == pytest.approx(1)


@every_evaluator
def test_detections_in_a_crowd_are_excused(evaluator):
    sample = image([[0, 0, 390, 90], car(2)], ignore=[1, 0], crowd=[1, 0])
    found = ranked([car(0), car(1), car(3), car(2)])
    assert score(evaluator, (sample, found)).mean_ap == pytest.approx(0.5)


@every_evaluator
def test_a_detection_in_an_image_with_no_object_is_a_false_alarm(evaluator):
    pairs = (image([car(0)]), ranked([car(0)], 0.5)), (image([]), ranked([car(0)]))
    assert score(evaluator, *pairs).mean_ap == pytest.approx(0.5)


@every_evaluator
def test_no_detections_score_zero_in_silence(evaluator, capfd):
    result = score(evaluator, (image([car(0)]), ranked([])))
    assert set(result.figures.values()) == {0}
    assert len(result.curves["car"].recall) == 0
    assert capfd.readouterr() == ("", "")


@every_evaluator
def test_the_mean_is_over_the_classes_that_have_objects(evaluator):
    found = ranked([car(0)])
    assert list(score(evaluator, (image([car(0)]), found)).classes) == ["car"]
    both = score(evaluator, (image([car(0), car(0)], ["car", "bus"]), found))
    assert [both.classes["bus"]["ap"], both.mean_ap] == pytest.approx([0, 0.5])


@every_evaluator
def test_data_with_nothing_to_find_is_refused(evaluator):
    with pytest.raises(DataError, match="nothing to score"):
        score(evaluator, (image([car(0)], ignore=[1]), ranked([car(0)])))


@every_evaluator
def test_a_repeated_sample_counts_each_time(evaluator):
    pair = image([car(0)]), ranked([car(0)])
    assert score(evaluator, pair, pair).mean_ap == pytest.approx(1)


@every_evaluator
def test_detections_need_not_be_sorted(evaluator):
    found = Detections([car(0), car(1), car(0)], [0.1, 0.5, 0.9], ["car"] * 3)
    assert score(evaluator, (image([car(0)]), found)).mean_ap == pytest.approx(1)


@pytest.mark.parametrize("evaluator", ["voc07", "voc12", "uiuc"])
def test_a_tie_is_not_broken_in_the_detectors_favour(evaluator):
    found = Detections([car(0), car(1)], [1, 1], ["car"] * 2)
    assert score(evaluator, (image([car(0)]), found)).mean_ap == 0.5


@every_evaluator
def test_a_thousand_objects_in_an_image_can_all_be_found(evaluator):
    cars = [car(place) for place in range(1000)]
    assert score(evaluator, (image(cars), ranked(cars))).mean_ap == pytest.approx(1)


def test_coco_keeps_its_limit_of_100_detections_on_ordinary_images():
    pair = image([car(100)]), ranked([car(place) for place in range(101)])
    assert score("coco", pair).mean_ap == 0
    assert score({"name": "coco", "max_detections": 101}, pair).mean_ap == pytest.approx(1 / 101)


def test_an_overlap_of_072_passes_five_of_ten_thresholds():
    pair = image([car(0)]), ranked([[0, 0, 72, 40]])
    assert score("coco", pair).figures == pytest.approx({"ap": 0.5, "ap50": 1, "ap75": 0})
    assert score({"name": "voc12", "overlap": 0.75}, pair).mean_ap == 0


@pytest.mark.parametrize(
    ("change", "ellipsoid", "ellipse"),
    [
        ([25, 0, 25, 0], 1, 1),
        ([26, 0, 26, 0], 0, 0),
        ([0, -10, 0, -10], 1, 1),
        ([0, -11, 0, -11], 0, 0),
        ([20, 7, 20, 7], 0, 0),
        ([-12, -5, 12, 5], 1, 1),
        ([-13, -5, 13, 5], 0, 1),
        ([10, 0, 30, 0], 0, 1),
    ],
)
def test_uiuc_judges_the_centre_and_by_default_the_width(change, ellipsoid, ellipse):
    pair = image([car(0)]), ranked([car(0) + change])
    assert score("uiuc", pair).mean_ap == ellipsoid
    assert score({"name": "uiuc", "rule": "ellipse"}, pair).mean_ap == ellipse


def test_equal_error_is_where_false_alarms_equal_misses():
    found = ranked([car(place) for place in (0, 1, 9, 2, 3)])
    result = score("uiuc", (image([car(place) for place in range(4)]), found))
    assert next(iter(result.figures.items())) == ("recall at equal error", 0.75)


def test_coco_agrees_with_pycocotools_on_real_detections(real_data):
    folder = real_data("voc100")
    data = load_dataset(folder / "coco.json", images=folder / "images")
    names = {number: name for name, number in data.category_ids.items()}
    parts = {sample.image_id: [] for sample in data}
    for row in json.loads((folder / "detections.json").read_text()):
        x, y, width, height = row["bbox"]
        box, label = [x, y, x + width, y + height], names[row["category_id"]]
        parts[row["image_id"]].append(Detections([box], [row["score"]], [label]))
    result = evaluate([Detections.join(part) for part in parts.values()], data, "coco")
    expected = {"ap": 0.34696, "ap50": 0.61003, "ap75": 0.35371}
    assert result.figures == pytest.approx(expected, abs=1e-5)
