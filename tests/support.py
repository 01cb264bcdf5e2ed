"""A small config, and scenes and a detector to go with it, for any test that needs a model."""

import functools
import json

import attrs
import numpy as np

import houghkit
from houghkit.components import Context
from houghkit.components.registry import registry
from houghkit.components.structuring import structure, unstructure
from houghkit.pipeline.config import Config
from houghkit.pipeline.presets import overlay, resolve_config
from houghkit.pipeline.stages.heads import without_ledger
from houghkit.pipeline.training import fit_model
from houghkit.testing.scenes import generate

#: Laid over a paper's preset, since those are never retuned.
TINY = {
    "potentials": [],
    "shared_codebook": True,
    "calibration_images": 4,
    "refining_images": 4,
    "codebook": {"trees": 2, "depth": 10, "min_leaf": 4, "tests": 128, "sample": 128},
    "objects": {"measure": "root-area", "size": 24, "min_shorter_side": 0},
    "pyramid": {"top": 0, "levels": 0, "levels_per_octave": 2},
    "patches": {"size": 8, "stride": 2, "context": 0, "positives": 2000, "negatives": 2000},
    "voting": {"sigma": 2, "support": 0, "relative_support": 0.001, "count": 6},
    "hypotheses": {"count": 8, "rescalings": 1},
}
TINY_KMEANS = {"name": "kmeans-ism", "entries": 64, "dimensions": 8, "cells": 2, "iterations": 3}


def tiny_config(changes=None):
    """The small config, with changes such as `{"codebook.trees": 3}`."""
    values = unstructure(resolve_config("sparsity-paper", TINY))
    return structure(overlay(values, changes or {}), Config)


@functools.cache
def tiny_scenes(n_images=6, seed=0):
    """Small scenes of the classes car, fish and owl."""
    return generate("demo", n_images, seed, count=(2, 3), scale=(1, 1.1), magnification=0.4)


def train_tiny(changes=None, data=None, **options):
    data = tiny_scenes() if data is None else data
    return houghkit.train(data, config=tiny_config(changes), **{"jobs": 1} | options)


@functools.cache
def tiny_detector():
    """Trained once for all tests, which is safe because a detector never changes."""
    return train_tiny()


def unseen_image():
    return tiny_scenes(4, seed=1)[0].image()


def with_pixels(data, change):
    """The dataset with `change` applied to every image."""
    samples = tuple(attrs.evolve(sample, pixels=change(sample.image())) for sample in data)
    return attrs.evolve(data, samples=samples)


def assert_same_detections(first, second):
    assert len(first) > 0
    for column in ("xyxy", "scores", "labels", "groups"):
        np.testing.assert_array_equal(getattr(first, column), getattr(second, column))
    np.testing.assert_array_equal(first.support.rows, second.support.rows)


class MemoryStore:
    """A `StageStore` that lets trainings on the same data and seed share their stages."""

    def __init__(self):
        self.kept = {}

    def model(self, stage, settings, fit):
        key = stage, json.dumps(settings, sort_keys=True)
        if key not in self.kept:
            self.kept[key] = fit()
        return self.kept[key]

    def hypotheses(self, settings, source):
        return self.model("hypotheses", settings, lambda: source)

    def train(self, data, config, validation=None):
        model = fit_model(data, validation, config, Context(jobs=1), self)
        return houghkit.Detector(without_ledger(model))


def plug(monkeypatch, component):
    """Register a component for one test only."""
    monkeypatch.setitem(registry().claims, (component.kind, component.name), {"tests": component})
