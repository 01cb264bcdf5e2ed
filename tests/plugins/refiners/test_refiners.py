import attrs
import numpy as np
import pytest

import houghkit
from houghkit.components import Context, Hypotheses
from houghkit.data.boxes import box_iou
from houghkit.data.matching import NEITHER
from houghkit.pipeline.blas import single_threaded_blas
from houghkit_plugins.refiners import BoxRegression, EntryWeights, Rescoring, Rivalry
from tests.plugins.refiners.planted import case, hypotheses
from tests.support import assert_same_detections, train_tiny, unseen_image

NETWORK = {"blocks": 3, "filters": 8, "hidden": 16, "dropout": 0.0, "noise": 0.1}
REFINERS = [
    EntryWeights(),
    BoxRegression(**NETWORK, steps=8),
    Rescoring(**NETWORK, steps=8),
    Rivalry(),
]


def observe(refiner, cases):
    return [refiner.observe(*given, Context(seed, 1)) for seed, given in enumerate(cases)]


def fit(refiner, observations):
    with single_threaded_blas():
        return refiner.fit(observations, 1, Context(jobs=1))


def training(**options):
    return [case(seed, seed % 2, **options) for seed in range(8)]


def test_regression_moves_boxes_onto_their_objects():
    refiner = BoxRegression(**NETWORK, steps=250)
    fitted, before, after = fit(refiner, observe(refiner, training())), [], []
    for found, scene, truth in (case(seed, spread=0.13) for seed in range(100, 108)):
        before.append(box_iou(found.xyxy, truth.xyxy).diagonal())
        after.append(box_iou(fitted.refine(found, scene).xyxy, truth.xyxy).diagonal())
    assert np.mean(before) < 0.7 < 0.8 < np.mean(after)


@pytest.mark.parametrize("refiner", [EntryWeights(), Rescoring(**NETWORK, steps=80)], ids=str)
def test_objects_come_to_outscore_false_alarms(refiner):
    fitted = fit(refiner, observe(refiner, training()))
    unseen = [case(seed)[:2] for seed in range(100, 108)]
    before = np.array([found.scores for found, _ in unseen])
    after = np.array([fitted.refine(*given).scores for given in unseen])
    assert np.median(before[:, :3]) < before[:, 3:].max()
    assert after[:, :3].min() > after[:, 3:].max()


def test_rivalry_demotes_a_part_of_a_better_box_below_a_faint_object():
    def with_parts(found, scene, truth):
        parts = truth.xyxy[:2] - [0, 0, 8, 8]
        extra = hypotheses(parts, np.array([2.9, 1.9]), found.labels[:2])
        return (
            Hypotheses.join([attrs.evolve(found[:3], scores=np.array([3.0, 2, 1])), extra]),
            scene,
            truth,
        )

    fitted = fit(Rivalry(), observe(Rivalry(), [with_parts(*given) for given in training()]))
    found, scene, truth = with_parts(*case(100))
    refined = fitted.refine(found, scene)
    assert (box_iou(refined.xyxy[np.argsort(-refined.scores)[:3]], truth.xyxy).max(1) > 0.7).all()


def relabelled(seen):
    """An observation with its targets in reverse order, which keeps each class's overall odds."""
    if isinstance(seen, tuple):
        return seen[0], seen[1][::-1], *seen[2:]
    return attrs.evolve(seen, qualities={0: seen.qualities[0][::-1]})


@pytest.mark.parametrize("refiner", REFINERS[:3], ids=lambda refiner: refiner.name)
def test_a_folds_labels_move_only_the_predictions_for_other_folds(refiner):
    def predictions(fitted, fold):
        found, scene, _ = case(0, fold)
        if isinstance(refiner, EntryWeights):
            return fitted.refine(found, scene).scores
        return fitted.predict(scene, found.xyxy, found.labels)

    seen = observe(refiner, training())
    changed = [image if index % 2 else relabelled(image) for index, image in enumerate(seen)]
    first, second = fit(refiner, seen), fit(refiner, changed)
    np.testing.assert_allclose(predictions(first, 0), predictions(second, 0), atol=1e-5)
    for fold in (1, None):
        assert abs(predictions(first, fold) - predictions(second, fold)).max() > 1e-3


@pytest.mark.parametrize("crowd", [False, True])
def test_ignored_boxes_are_neither_positives_nor_negatives(crowd):
    found, scene, truth = case(0)
    found = attrs.evolve(found, scores=-np.arange(6.0))
    first = np.arange(3) == 0
    xyxy = truth.xyxy + crowd * np.outer(first, [-9, -9, 9, 30])
    truth = attrs.evolve(truth, xyxy=xyxy, ignore=first, crowd=first & crowd)
    weights, regression, rescoring, rivalry = (
        observe(refiner, [(found, scene, truth)])[0] for refiner in REFINERS
    )
    np.testing.assert_array_equal(np.sign(weights[1]), [np.nan, 1, 1, 0, 0, 0])
    np.testing.assert_array_equal(rescoring.qualities[0][:6], weights[1])
    assert len(rescoring.looks) == 6 + 2 * REFINERS[2].jitters
    assert rivalry[3].tolist() == [NEITHER, 1, 1, 0, 0, 0]
    assert 2 < len(regression[1]) <= 2 + 2 * REFINERS[1].jitters
    only_ignored = attrs.evolve(truth, ignore=np.ones(3, bool))
    assert not len(observe(REFINERS[1], [(found, scene, only_ignored)])[0][1])


@pytest.mark.parametrize("refiner", REFINERS, ids=lambda refiner: refiner.name)
def test_training_without_any_hypotheses_keeps_later_ones_usable(refiner):
    fitted = fit(refiner, observe(refiner, [(found[:0], *rest) for found, *rest in training()]))
    refined = fitted.refine(*case(100)[:2])
    assert len(refined) == 6
    assert np.isfinite(np.column_stack([refined.xyxy, refined.scores])).all()


def test_jobs_and_saving_change_nothing(tmp_path):
    one, two = (train_tiny({"refiners": REFINERS}, jobs=jobs) for jobs in (1, 2))
    two.save(tmp_path / "model.hough")
    loaded = houghkit.load(tmp_path / "model.hough")
    assert loaded.thresholds == one.thresholds
    assert_same_detections(one.detect(unseen_image(), 0, 1), loaded.detect(unseen_image(), 0, 2))
