"""The papers' claims, on scenes that pose their problems. Figures are means over seeds."""

import functools

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import houghkit
from houghkit.data import box_iou
from houghkit.testing.scenes import generate
from tests.support import MemoryStore, tiny_config

SEEDS = (10, 11)
#: The scenes' objects have one size, so one level finds them.
SETTINGS = {
    "pyramid": {"top": 1, "levels": 1},
    "augment.mirror": False,
    "codebook": {"trees": 4, "depth": 16, "min_leaf": 2},
    "patches": {"positives": 6000, "negatives": 6000},
    "voting.count": 8,
    "hypotheses": {"count": 10, "rescalings": 0},
    "calibration_images": 1,
}
ISA = {"name": "isa", "groups": 3, "particles": 200, "epochs": 15, "steps": 30}
# A forest puts background into a few large leaves. In a window that reaches beyond an object, the
# entropy is therefore lower than on the texture, and the gate stays open.
SMALL_ENTROPY = {"name": "entropy", "window": 35, "spacing": 4}


class Experiment:
    """The training scenes have no decoys, or the codebook would learn them as background."""

    def __init__(self, recipe, seed, size, n_train, n_validation=0, **changes):
        self.data = generate(recipe, n_train, seed, decoy=None, **changes)
        self.validation = generate(recipe, n_validation, seed + 100, **changes) or None
        self.unseen = generate(recipe, 10, seed + 200, **changes)
        self.settings, self.store = SETTINGS | {"objects.size": size}, MemoryStore()

    def train(self, **changes):
        return self.store.train(self.data, tiny_config(self.settings | changes), self.validation)


@functools.cache
def ghosts():
    return [Experiment("ghosts", seed, 36, 16, 40, magnification=0.5) for seed in SEEDS]


@functools.cache
def texture():
    return [Experiment("texture", seed, 58, 12) for seed in SEEDS]


def mean_ap(experiments, **changes):
    results = [houghkit.evaluate(e.train(**changes), e.unseen, "voc12") for e in experiments]
    return np.mean([result.mean_ap for result in results])


@pytest.mark.parametrize("latent", ["views", ISA], ids=["views", "isa"])
def test_latent_groups_beat_plain_voting_among_ghosts(latent):
    assert mean_ap(ghosts(), latent=latent) > mean_ap(ghosts(), latent="marginal") + 0.1


def test_isa_finds_each_view_with_a_group_of_its_own():
    for experiment in ghosts():
        detector, views, groups = experiment.train(latent=ISA), [], []
        for sample in experiment.unseen:
            found = detector.detect(sample.image(), 0, jobs=1)
            best = (box_iou(sample.boxes.xyxy, found.xyxy) > 0.5).argmax(axis=1)
            views += sample.boxes.views.tolist()
            groups += found.groups[best].tolist()
        assert len(set(views)) == 3
        assert adjusted_rand_score(views, groups) > 0.8


@pytest.mark.parametrize(
    ("potential", "gain"), [("l1-sparsity", 0.4), (SMALL_ENTROPY, 0.05)], ids=["l1", "entropy"]
)
def test_each_potential_beats_none_on_texture(potential, gain):
    assert mean_ap(texture(), potentials=[potential]) > mean_ap(texture(), potentials=[]) + gain
