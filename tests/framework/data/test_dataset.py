import attrs
import numpy as np
import pytest

from houghkit.data import Dataset, check_dataset, summarise
from houghkit.errors import DataError

IMAGE = np.zeros((20, 30), np.uint8)
BOXES = [[[1, 2, 5, 8], [20, 10, 40, 20]], [], [[5, 5, 5, 9], [0, 0, 9, 9]]]


@pytest.fixture
def data():
    return Dataset.from_arrays([IMAGE] * 3, BOXES, [["b", "a"], [], "b"])


def test_from_arrays(data):
    assert data.classes == ("a", "b")
    assert data[0].image() is IMAGE
    assert data[0].boxes.xyxy.tolist() == [[1, 2, 5, 8], [20, 10, 30, 20]]
    assert [(p.file.name, p.object) for p in data.problems] == [
        ("image-0", "object 2"),
        ("image-2", "object 1"),
    ]


@pytest.mark.parametrize(
    ("boxes", "labels", "cause"),
    [
        ([], "a", "1 images, but boxes for 0"),
        ([np.ones((4, 5))], "a", r"image-0: .*\(n, 4\)"),
        ([np.ones((2, 4))], [["a"]], "image-0: there are 2 boxes"),
    ],
)
def test_mismatched_arrays(boxes, labels, cause):
    with pytest.raises(DataError, match=cause):
        Dataset.from_arrays([IMAGE], boxes, labels)


def test_indexing(data):
    first, _, last = data
    assert data[np.int64(-1)] is last
    for rows in (slice(None, None, 2), [0, 2], np.array([True, False, True])):
        assert data[rows].samples == (first, last)
    assert len(data[[]]) == 0


def test_select_classes(data):
    chosen = data.select_classes(["a"])
    assert (chosen.classes, [len(sample.boxes) for sample in chosen]) == (("a",), [1, 0, 0])
    with pytest.raises(DataError, match="no class 'c'; the choices are: a, b"):
        data.select_classes(["a", "c"])


def test_summary(data):
    summary = summarise(data)
    assert (summary.images, summary.negatives, summary.widths) == (3, 1, (30, 30, 30))
    assert attrs.astuple(summary.classes[1]) == ("b", 2, 0, 2, (4, 6.5, 9), (6, 7.5, 9))


def test_checks_of_the_whole():
    boxes = [[0, 0, 9, 9], [0, 0, 9, 9], [3, 3, 4, 4]]
    data = Dataset.from_arrays([IMAGE], [boxes], [["a", "a", "A"]], ignore=[[0, 0, 1]])
    found = "\n".join(map(str, check_dataset(data)))
    for cause in ("twice", "stray click", "letter case", "class 'A': it has no object"):
        assert cause in found


def test_a_deep_check_decodes_the_images(tmp_path):
    images = [IMAGE, np.dstack([IMAGE] * 3), np.dstack([IMAGE] * 5), IMAGE, IMAGE]
    *samples, last = Dataset.from_arrays(images, [[]] * 5)
    data = Dataset((*samples, attrs.evolve(last, path=tmp_path / "gone.png", pixels=None)), ())
    assert check_dataset(data) == []
    found = [(p.file.name, p.severity) for p in check_dataset(data, deep=True)]
    assert found == [("gone.png", "error"), ("image-2", "error")]
