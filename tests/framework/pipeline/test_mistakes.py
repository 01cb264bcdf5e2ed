import numpy as np

from houghkit import Dataset, Detections
from houghkit.pipeline.mistakes import KINDS, find_mistakes


def at(x, width=10):
    return [x, 0, x + width, 10]


DATA = Dataset.from_arrays(
    [np.zeros((10, 200), np.uint8)] * 2,
    [[], [at(0), at(20), at(40), at(60), at(80, 12), at(100)]],
    [[], ["a", "a", "b", "a", "a", "a"]],
    ignore=[[], [False, False, False, True, False, False]],
)
FOUND = [
    Detections([at(0)], [0.95], ["a"]),
    Detections(
        [at(1), at(0), at(26), at(40), at(60), at(100), at(150), at(170)],
        [0.8, 0.9, 0.7, 0.6, 0.99, 0.2, 0.1, 0.3],
        ["a"] * 7 + ["b"],
    ),
]


def test_each_mistake_has_its_kind_and_object():
    wrong = find_mistakes(FOUND, DATA, {"a": 0.6, "b": 0.5})
    alarms = [(KINDS[row["kind"]], row["image"], row["object"]) for row in wrong["a"].alarms]
    assert alarms == [
        ("background", 0, -1),
        ("duplicate", 1, 0),
        ("poor box", 1, 1),
        ("other class", 1, 2),
    ]
    assert wrong["a"].missed[["object", "score"]].tolist() == [(4, -np.inf), (1, -np.inf), (5, 0.2)]
    assert (wrong["a"].objects, wrong["a"].counts) == (4, [1, 1, 1, 1, 3])
    assert (wrong["b"].objects, wrong["b"].counts) == (1, [0, 0, 0, 0, 1])


def test_without_thresholds_the_best_f1_sets_them():
    wrong = find_mistakes(FOUND, DATA)
    assert wrong["a"].threshold == 0.2  # F1 is 4/10 there, and 2/6 at 0.9
    assert wrong["b"].threshold == 0.2  # it has no hit; all classes: 4/12 there, and 2/7 at 0.9
    assert wrong["a"].counts == [1, 1, 1, 1, 2]


def test_with_no_detections_everything_is_missed():
    wrong = find_mistakes([Detections([], [], [])] * 2, DATA)
    assert wrong["a"].counts == [0, 0, 0, 0, 4]
