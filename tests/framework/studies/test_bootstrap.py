import numpy as np
import pytest

from houghkit.components import Evaluator
from houghkit.components.structuring import structure
from houghkit.data import Dataset, Detections
from houghkit.studies.scoring import bootstrap_draws


@pytest.mark.parametrize("name", ["voc07", "voc12", "uiuc"])
def test_reweighting_equals_evaluating_each_draw(name):
    rng = np.random.default_rng(0)
    corners = [rng.uniform(0, 70, (n, 2)) for n in (3, 0, 4, 1, 0, 2)]
    boxes = [np.hstack([c, c + 25]) for c in corners]
    labels = [rng.choice(["a", "b"], len(b)) for b in boxes]
    labels[3] = ["rare"]
    ignore = [np.arange(len(b)) == 2 for b in boxes]
    data = Dataset.from_arrays([np.zeros((99, 99), np.uint8)] * 6, boxes, labels, ignore=ignore)
    found = []
    for own in boxes:
        xyxy = np.vstack([own] * 4 + [boxes[0]])
        xyxy += rng.normal(0, 2, xyxy.shape)
        tied = rng.integers(8, size=len(xyxy))
        found.append(Detections(xyxy, tied, rng.choice(["a", "b"], len(xyxy))))
    evaluator, draws = structure(name, Evaluator), bootstrap_draws(data, 60)

    quick, slow = (
        evaluator.resample(found, data, draws),
        Evaluator.resample(evaluator, found, data, draws),
    )
    assert len({verdict.mean_ap for verdict in slow}) > 20
    assert {"rare" in verdict.classes for verdict in slow} == {True, False}
    for one, other in zip(quick, slow, strict=True):
        assert one.figures == pytest.approx(other.figures)
        assert one.classes == {label: pytest.approx(own) for label, own in other.classes.items()}


def test_draws_with_nothing_to_find_are_left_out():
    data = Dataset.from_arrays([np.zeros((9, 9), np.uint8)] * 3, [[[1, 1, 5, 5]], [], []])
    draws = bootstrap_draws(data, 100)
    assert 50 < len(draws) < 90
    assert (draws.sum(axis=1) == 3).all()
    assert draws[:, 0].all()
