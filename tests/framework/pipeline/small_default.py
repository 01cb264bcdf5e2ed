"""The default preset's components at tiny settings, and sets of crops."""

import attrs
import numpy as np

import houghkit
from houghkit.components import Context
from houghkit.components.structuring import structure
from houghkit.data import Dataset
from houghkit.pipeline.config import Config
from houghkit.pipeline.presets import overlay, preset_values
from houghkit.pipeline.stages.course import Course
from tests.support import tiny_scenes

NETWORK = {"steps": 8, "blocks": 2, "filters": 4, "hidden": 8, "per_image": 30}
SMALL = {
    "refining_images": 6,
    "calibration_images": 6,
    "codebook": {"trees": 2, "depth": 8, "min_leaf": 4, "tests": 32, "sample": 128},
    "refiners": {"box-regression": NETWORK, "rescoring": NETWORK},
    "augment": {"min_objects": 12},
    "patches": {"positives": 1000, "negatives": 1000},
    "voting": {"count": 6},
}


def small_config(changes=None):
    return structure(overlay(overlay(preset_values("default"), SMALL), changes or {}), Config)


def train_small(data, changes=None, **options):
    return houghkit.train(data, config=small_config(changes), **{"jobs": 1} | options)


def plan(data, scratch, changes=None, validation=None):
    return Course.plan(data, validation, small_config(changes), Context(jobs=1), scratch)


def with_boxes(data, change):
    """The dataset with `change(index, boxes)` in place of each image's boxes."""
    samples = (attrs.evolve(s, boxes=change(i, s.boxes)) for i, s in enumerate(data))
    return attrs.evolve(data, samples=tuple(samples), classes=()).cleaned()


def crops(negatives, labels=None):
    """The tiny scenes' objects cut out, then so many images of noise."""
    images, names = [], []
    for sample in tiny_scenes():
        images += [sample.image()[y1:y2, x1:x2] for x1, y1, x2, y2 in sample.boxes.xyxy.astype(int)]
        names += sample.boxes.labels.tolist()
    boxes = [[[0, 0, *image.shape[1::-1]]] for image in images] + [[]] * negatives
    images += list(np.random.default_rng(0).integers(90, 160, (negatives, 30, 40, 3), np.uint8))
    return Dataset.from_arrays(images, boxes, labels or names + [""] * negatives)
