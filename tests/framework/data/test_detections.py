import numpy as np
import pytest

from houghkit.data import Detections, Ragged
from houghkit.data.detections import SUPPORT
from houghkit.errors import DataError


@pytest.fixture
def found():
    patches = np.array([(1, 1, 4, 1), (2, 2, 4, 1), (3, 3, 4, 1)], SUPPORT)
    support = Ragged.from_lengths(np.array([1, 2]), patches)
    return Detections([[0, 1, 2, 3], [4, 5, 6, 7]], [0.9, 0.3], ["a", "<b>"], [0, 2], support)


def test_iteration_yields_rows(found):
    _, second = found
    assert second[:4] == ((4, 5, 6, 7), 0.3, "<b>", 2)
    assert second.support["x"].tolist() == [2, 3]


def test_a_mask_filters_every_column(found):
    (only,) = found[found.scores < 0.5]
    assert (only.label, only.group, len(only.support)) == ("<b>", 2, 2)


def test_joining_keeps_the_best_first_and_each_with_its_support(found):
    joined = Detections.join([found, found[:0], Detections([[1, 1, 2, 2]], [0.5], ["longer"])])
    assert [(row.label, len(row.support)) for row in joined] == [
        ("a", 1),
        ("longer", 0),
        ("<b>", 2),
    ]
    assert len(Detections.join([])) == 0


def test_the_table_has_one_flat_column_per_value(found):
    second = {name: column[1] for name, column in found.to_table().items()}
    assert second == {"label": "<b>", "score": 0.3, "x1": 4, "y1": 5, "x2": 6, "y2": 7, "group": 2}


def test_a_notebook_shows_the_first_rows_with_labels_as_text(found):
    page = Detections.join([found] * 15)._repr_html_()
    assert "&lt;b&gt;" in page
    assert "<b>" not in page
    assert "20 of 30" in page


def test_columns_of_different_lengths_are_refused():
    with pytest.raises(DataError, match="1 boxes need as many scores"):
        Detections([[0, 0, 1, 1]], [0.5, 0.4], ["a"])
