import numpy as np
import pytest

from houghkit.data.matching import FALSE_ALARM, HIT, NEITHER
from houghkit.pipeline.calibration import Outcomes, calibrate, probabilities
from houghkit.pipeline.model import Calibration


def image(scores, outcomes, objects, is_original=True):
    return Outcomes(np.array(scores, float), np.array(outcomes, np.int8), objects, is_original)


def chances(scores, calibration):
    return probabilities(np.asarray(scores, float), np.zeros(len(scores), int), [calibration])


def planted(seed, size):
    """A score s is a hit with the chance 1 / (1 + exp(6 − 2s)), and no more objects are missed."""
    rng = np.random.default_rng(seed)
    scores = rng.normal(2, 1.5, size)
    hits = rng.random(size) < 1 / (1 + np.exp(6 - 2 * scores))
    return image(scores, hits, int(hits.sum()))


def test_even_extreme_scores_keep_their_order_between_0_and_1():
    result = chances([-1e6, -800, -40, -12.1, -12, 0, 12, 12.1, 40, 41, 800, 1e6], Calibration())
    assert (np.diff([0, *result, 1]) > 0).all()


def test_each_class_has_its_own_line():
    result = probabilities(np.ones(2), np.array([1, 0]), [Calibration(1, -1), Calibration(2, 0)])
    np.testing.assert_allclose(result, [1 / (1 + np.exp(-2)), 0.5])


def test_planted_chances_are_recovered_and_the_threshold_is_near_the_best():
    (calibration,) = calibrate([[planted(0, 3000)]])
    np.testing.assert_allclose([calibration.slope, calibration.bias], [2, -6], rtol=0.1)
    scores = np.sort(planted(1, 5000).scores)[::-1]
    expected_hits = np.cumsum(1 / (1 + np.exp(6 - 2 * scores)))
    f1 = 2 * expected_hits / (np.arange(1, len(scores) + 1) + expected_hits[-1])
    assert f1[(chances(scores, calibration) >= calibration.threshold).sum() - 1] > f1.max() - 0.01


@pytest.mark.parametrize(
    "outcomes",
    [
        image([], [], 0),
        image([], [], 3),
        image([2], [HIT], 1),
        image([2, 2], [HIT, FALSE_ALARM], 1),
        image([3, 2, 1], [HIT] * 3, 3),
        image([3, 2, 1], [FALSE_ALARM] * 3, 0),
        image([3, 2, 1], [FALSE_ALARM, FALSE_ALARM, HIT], 1),
        image([3, 2, 1], [NEITHER] * 3, 1),
    ],
)
def test_little_or_contrary_evidence_keeps_the_ranking(outcomes):
    (calibration,) = calibrate([[outcomes]])
    assert (np.diff([0, *chances([1, 2, 3], calibration), 1]) > 0).all()
    assert 0 < calibration.threshold <= 0.5
    assert np.isfinite(list(calibration.figures.values())).all()


def test_the_figures_of_a_small_case():
    """Ranked: hit, hit, alarm, hit, then faint alarms; of 5 objects. Copies are not reported."""
    images = [
        image([10, 9.9, 9.8, 0, 0.1], [HIT, NEITHER, HIT, FALSE_ALARM, FALSE_ALARM], 2),
        image([9.7, 9.6, 0.2], [FALSE_ALARM, HIT, FALSE_ALARM], 3),
        image([0.3], [FALSE_ALARM], 0),
        image([11], [HIT], 1, is_original=False),
    ]
    (calibration,) = calibrate([images])
    assert calibration.figures == pytest.approx(
        {
            "objects": 5,
            "ap": (1 + 1 + 3 / 4) / 5,
            "precision": 3 / 4,
            "recall": 3 / 5,
            "count_error": 1 / 3,
        }
    )
    assert calibration.threshold == pytest.approx(4 / (5 + 6))  # half the F1 of 4 hits in 5, of 6
