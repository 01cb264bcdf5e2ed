"""What real sets need, each on generated scenes, trained as a user would."""

import functools

import numpy as np
import pytest

import houghkit
from houghkit.testing.scenes import generate
from tests.benchmarks.accuracy import f1_scores

ENOUGH = 0.9


def ap(detector, data, **options):
    found = [detector.detect(sample.image(), 0, **options) for sample in data]
    return houghkit.evaluate(found, data, "voc12").mean_ap


def f1(detector, data):
    return f1_scores(houghkit.evaluate(detector, data), detector.thresholds)


@pytest.mark.parametrize("scenes", ["touching", "tiny", "thin", "mixed"])
def test_the_default_needs_no_options(scenes):
    detector, unseen = houghkit.train(generate(scenes, 4)), generate(scenes, 8, seed=1)
    assert ap(detector, unseen) >= ENOUGH
    learned, best = f1(detector, unseen)
    assert learned >= best - 0.03


def test_more_than_a_thousand_objects_after_training_on_a_few():
    detector = houghkit.train(generate("swarm", 4, count=(40, 40), size=(300, 240)))
    unseen = generate("swarm", 1, seed=1)
    assert len(unseen[0].boxes) > 1000
    assert ap(detector, unseen) >= ENOUGH
    assert len(detector.detect(unseen[0].image())) == pytest.approx(len(unseen[0].boxes), rel=0.03)


def test_tiny_objects_go_down_to_ten_pixels():
    xyxy = np.vstack([sample.boxes.xyxy for sample in generate("tiny", 8, seed=1)])
    assert round((xyxy[:, 2:] - xyxy[:, :2]).max(axis=1).min()) <= 10


def test_rotation_finds_objects_at_angles_never_seen():
    upright, turned = generate("rotated", 6, rotation=0), generate("rotated", 8, seed=1)
    config = {"augment.rotation": 180}
    assert ap(houghkit.train(upright, "fast", config), turned) >= ENOUGH


@functools.cache
def houses():
    return houghkit.train(generate("mixed", 6), "fast")


def test_scale_augmentation_finds_objects_at_sizes_never_seen():
    smaller = generate("mixed", 6, seed=1, magnification=0.5)
    detector = houghkit.train(generate("mixed", 6), "fast", {"augment.scale": 2.2})
    assert ap(detector, smaller) >= ENOUGH > ap(houses(), smaller)


@pytest.mark.parametrize("magnification", [0.5, 5])
def test_scale_undoes_another_magnification(magnification):
    unseen = generate("mixed", 4, seed=1, magnification=magnification)
    assert ap(houses(), unseen, scale=1 / magnification) >= ENOUGH > ap(houses(), unseen)


def test_signs_are_told_from_their_mirror_images_with_mirroring_off():
    detector = houghkit.train(generate("mirrored", 8), "fast", {"augment.mirror": False})
    assert ap(detector, generate("mirrored", 8, seed=1)) >= ENOUGH


def test_unlabelled_objects_do_not_become_negatives():
    partly, unseen = generate("touching", 6, labelled=0.3), generate("touching", 6, seed=1)
    detector = houghkit.train(partly, "fast", {"objects.partly_labelled": True})
    assert ap(detector, unseen) >= ENOUGH
    assert f1(detector, unseen)[0] >= ENOUGH
