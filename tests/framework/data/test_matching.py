import numpy as np
import pytest

from houghkit.data.boxes import as_xyxy, box_iou
from houghkit.data.matching import average_precision, match_boxes, precision_recall

A, B, FAR = [0, 0, 10, 10], [2, 0, 12, 10], [50, 50, 60, 60]
CROWD = [0, 0, 30, 30]


def match(found, truth, ignore=(), crowd=()):
    rows = np.arange(len(truth))
    flags = np.isin(rows, [*ignore, *crowd]), np.isin(rows, crowd)
    return match_boxes(as_xyxy(found), as_xyxy(truth), *flags).tolist()


def test_only_the_first_claim_on_an_object_is_a_hit():
    assert match([FAR, B, A], [A]) == [0, 1, 0]


def test_a_duplicate_does_not_fall_back_on_its_second_best_object():
    assert match([A, A, B], [A, B]) == [1, 0, 1]


def test_an_overlap_of_exactly_a_half_is_enough():
    assert match([[0, 0, 10, 4.99], [0, 0, 10, 5]], [A]) == [0, 1]


def test_every_claim_on_a_difficult_object_is_neither():
    assert match([A, A, B, FAR], [A, B], ignore=[0]) == [-1, -1, 1, 0]


def test_a_crowd_excuses_what_lies_mostly_inside_it_but_hides_no_object():
    inside, edge = [24, 0, 34, 10], [26, 0, 36, 10]
    assert match([A, inside, edge], [CROWD, A], crowd=[0]) == [1, -1, 0]
    assert match([CROWD], [CROWD, [0, 0, 30, 28]], crowd=[0]) == [1]


def test_no_objects_or_no_detections():
    assert match([A], []) == [0]
    assert match([], [A]) == []


def test_strips_give_what_the_whole_table_gives():
    rng = np.random.default_rng(0)
    corners = rng.uniform(0, 600, (900, 2))
    truth = np.hstack([corners, corners + rng.uniform(8, 60, (900, 2))])
    found = truth[rng.integers(900, size=1500)] + rng.uniform(-4, 4, (1500, 4))
    expected, claimed = [], set()
    for overlaps in box_iou(found, truth):
        expected.append(int(overlaps.max() >= 0.5 and overlaps.argmax() not in claimed))
        if expected[-1]:
            claimed.add(overlaps.argmax())
    assert match(found, truth) == expected


def test_the_curve_leaves_out_what_is_neither():
    scores, precision, recall = precision_recall(
        np.array([0.6, 0.9, 0.8, 0.7]), np.array([1, 1, -1, 0]), 4
    )
    assert scores.tolist() == [0.9, 0.7, 0.6]
    assert precision == pytest.approx([1, 1 / 2, 2 / 3])
    assert recall.tolist() == [0.25, 0.25, 0.5]
    assert average_precision(precision, recall) == pytest.approx(1 / 4 + 1 / 4 * 2 / 3)


@pytest.mark.parametrize("outcomes", [[1, 0, 0, 0], [0, 0, 0, 1]])
def test_tied_scores_enter_together(outcomes):
    _, precision, recall = precision_recall(np.ones(4), np.array(outcomes), 1)
    assert average_precision(precision, recall) == 0.25
