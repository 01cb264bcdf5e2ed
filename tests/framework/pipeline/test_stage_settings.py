"""A study reuses a stage whose settings are unchanged, so they must hold all that it reads."""

import attrs
import pytest

from houghkit.components import Context
from houghkit.pipeline.config import Config
from houghkit.pipeline.training import STAGES, fit_model, stage_settings
from tests.support import MemoryStore, assert_same_detections, tiny_config, tiny_scenes, train_tiny

BASE = {
    "potentials": ["l1-sparsity"],
    "latent": {"name": "gradient", "steps": 3, "restarts": 1},
    "voting.stop": "floor",
}
#: A change to each key that the first stage need not read, and to each setting of voting.
LATE_CHANGES = [
    {"potentials": ["entropy"]},
    {"latent": {"name": "gradient", "steps": 2, "restarts": 1}},
    {"hypotheses.count": 3},
    {"voting.gate": 0.8},
    {"voting.sigma": 3},
    {"voting.support": 0.01},
    {"voting.relative_support": 0.02},
    {"voting.removal": 0.5},
    {"voting.count": 2},
    {"voting.stop": "count"},
    {"voting.max_overlap": 0.1},
    {"refining_images": 2},
    {"calibration_images": 2},
]
ROUNDS = {"plain": {}, "hard": {"patches.hard_rounds": 1}}
STORES = {name: MemoryStore() for name in ROUNDS}


def test_every_key_that_bears_on_a_model_belongs_to_a_stage():
    keys = set(stage_settings(tiny_config(), list(STAGES)[-1]))
    assert set(attrs.fields_dict(Config)) - keys == {"evaluators", "cache"}


@pytest.mark.parametrize("change", LATE_CHANGES, ids=lambda change: next(iter(change)))
@pytest.mark.parametrize("rounds", ROUNDS)
def test_reused_stages_give_what_training_afresh_gives(rounds, change):
    data, base = tiny_scenes().select_classes("car")[:4], BASE | ROUNDS[rounds]
    STORES[rounds].train(data, tiny_config(base))
    reused = STORES[rounds].train(data, tiny_config(base | change))
    fresh = train_tiny(base | change, data)
    assert reused.thresholds == fresh.thresholds
    image = next(sample.image() for sample in data if len(sample.boxes))
    assert_same_detections(reused.detect(image, 0, 1), fresh.detect(image, 0, 1))


def test_late_changes_share_the_codebook():
    store = MemoryStore()
    for change in ({}, {"potentials": ["entropy"]}, {"latent": "views"}, {"voting.sigma": 3}):
        fit_model(tiny_scenes(), None, tiny_config(change), Context(jobs=1), store, "latent")
    assert [stage for stage, _ in store.kept].count("codebook") == 1
