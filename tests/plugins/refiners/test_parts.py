"""The refiners' arithmetic, against direct statements of it."""

import numpy as np
import pytest

from houghkit.components import Truth
from houghkit.data.boxes import box_areas, box_intersections, box_iou
from houghkit_plugins.refiners import network, rivalry
from houghkit_plugins.refiners.boxes import balanced, moved, moves_between, quality
from tests.plugins.refiners.planted import hypotheses


def random_boxes(rng, count):
    corners = rng.uniform(0, [600, 60], (count, 2))
    return np.hstack([corners, corners + rng.uniform(15, 40, (count, 2))])


def test_the_gradients_equal_finite_differences():
    rng = np.random.default_rng(0)
    shapes = (6, 3), 3, (12, 5), (2, 5), 5, (5, 2), 2
    weights = [rng.normal(size=shape) for shape in shapes]
    inputs = (
        rng.normal(size=(7, 4, 6)),
        rng.normal(size=(7, 2)),
        2.0 * rng.integers(2, size=(7, 12)),
    )
    slopes = network.gradients(weights, *inputs, lambda outputs: outputs - 1)
    for array, slope in zip(weights, slopes, strict=True):
        assert slope.any()
        for place in np.ndindex(array.shape):
            losses = []
            for step in (1e-6, -2e-6, 1e-6):
                array[place] += step
                losses.append(((network.forward(weights, *inputs)[0] - 1) ** 2).sum() / 2)
            assert slope[place] == pytest.approx((losses[0] - losses[1]) / 2e-6, 1e-5, 1e-5)


def test_moves_reach_their_targets():
    first, second = np.split(random_boxes(np.random.default_rng(0), 40), 2)
    np.testing.assert_allclose(moved(first, moves_between(first, second)), second)
    by_hand = moved(np.array([[0, 0, 10, 20]]), np.array([[0.5, -0.25, np.log(2), 0]]))
    np.testing.assert_allclose(by_hand, [[0, -5, 20, 15]], atol=1e-12)


def test_a_balanced_choice_keeps_the_rare_class():
    labels = np.repeat([0, 1, 2], [50, 2, 30])
    assert np.bincount(labels[balanced(labels, 12, np.random.default_rng(0))]).tolist() == [5, 2, 5]


def test_quality_rises_with_overlap_and_is_unknown_on_ignored_boxes():
    objects = np.array([[0, 0, 10, 10], [20, 0, 30, 10], [40, 0, 99, 99], [0, 50, 10, 60.0]])
    truth = Truth(objects, np.array([0, 0, 0, 1]), *np.array([[0, 1, 1, 0], [0, 0, 1, 0]], bool))
    boxes = np.vstack([objects[[0, 1, 3]], [0, 0, 10, 5.5], [0, 0, 10, 3], [50, 50, 55, 55]])
    np.testing.assert_allclose(quality(boxes, truth, 0), [1, np.nan, 0, 0.5, 0, np.nan])


def test_rivalry_among_many_boxes_equals_a_direct_statement():
    rng = np.random.default_rng(0)
    xyxy, labels = random_boxes(rng, 700), rng.integers(2, size=700)
    scores = np.sort(rng.normal(size=700))[::-1]
    alike = (box_iou(xyxy, xyxy) > 0.6) & (labels[:, None] == labels)
    kept = []
    for box in range(700):
        kept += [] if alike[box, kept].any() else [box]
    assert 512 < len(kept) < 680
    shares = alike[kept] * np.exp(np.minimum(scores - scores[kept, None], 0) / 2)
    boxes = shares @ xyxy / shares.sum(axis=1, keepdims=True)

    logits, classes = 2 * scores[kept] + np.array([-1, 1])[labels[kept]], labels[kept]
    overlap, shared, areas = (
        box_iou(boxes, boxes),
        box_intersections(boxes, boxes),
        box_areas(boxes),
    )
    better, same = np.tri(len(kept), k=-1) / (1 + np.exp(-logits)), classes[:, None] == classes
    pairs = [(2 * overlap) ** 2, (shared / areas[:, None]) ** 3, (shared / areas) ** 3]
    rivals = [(better * pair).max(axis=1) for pair in (*same * pairs, ~same * overlap**2)]
    shape = np.log([np.sqrt(areas), np.divide(*(boxes[:, 2:] - boxes[:, :2]).T)])
    odd = 2 * np.log1p(((shape - [[3], [0]]) / 0.5) ** 2 / 4)

    usual = np.array([[[3, 0]] * 2, [[0.5, 0.5]] * 2])
    fitted = rivalry.FittedRivalry(0.6, np.array([2, -1, 1]), usual, rivalry.PRIOR)
    scene = type("Scene", (), {"scale": 1})
    found = fitted.refine(hypotheses(xyxy, scores, labels)[rng.permutation(700)], scene)
    np.testing.assert_allclose(found.xyxy, boxes)
    np.testing.assert_allclose(found.scores, rivalry.PRIOR @ [logits, *rivals, *odd])
