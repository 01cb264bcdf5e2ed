"""A model saved by any release still opens, and finds what it found then.

Each format version has a model in `saved_models`, with its detections in `scene.png`. Never
replace one that was released. For a new version, run this file as a module.
"""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import houghkit
from houghkit.pipeline.model_file import FORMAT_VERSION
from tests.support import TINY_KMEANS, train_tiny, unseen_image

FOLDER = Path(__file__).with_name("saved_models")
NETWORK = {"blocks": 2, "filters": 4, "hidden": 8, "steps": 200}

#: Between them, these hold every built-in component that learns anything.
CONFIGS = {
    "forest": {
        "features": "cells",
        "patches.stride": 4,
        "codebook.depth": 7,
        "potentials": ["l1-sparsity", "entropy"],
        "latent": {"name": "aspect-ratio", "groups": 2},
        "refiners": [
            "entry-weights",
            {"name": "box-regression", **NETWORK},
            {"name": "rescoring", **NETWORK},
            "rivalry",
        ],
    },
    "kmeans": {"codebook": TINY_KMEANS, "shared_codebook": False},
}


@pytest.mark.parametrize("name", CONFIGS)
@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_saved_model_finds_what_it_found(version, name):
    path = FOLDER / f"{name}-format-{version}.hough"
    found = houghkit.load(path).detect(FOLDER / "scene.png", 0)[:5]
    expected = json.loads(path.with_suffix(".json").read_text())
    assert found.labels.tolist() == expected["labels"]
    np.testing.assert_allclose(found.xyxy, expected["xyxy"], atol=0.1)
    np.testing.assert_allclose(found.scores, expected["scores"], atol=0.01)


if __name__ == "__main__":
    if not (FOLDER / "scene.png").exists():
        Image.fromarray(unseen_image()).save(FOLDER / "scene.png")
    for name, changes in CONFIGS.items():
        path, detector = FOLDER / f"{name}-format-{FORMAT_VERSION}.hough", train_tiny(changes)
        found = detector.detect(FOLDER / "scene.png", 0)[:5]
        columns = {key: getattr(found, key).tolist() for key in ("labels", "xyxy", "scores")}
        with path.with_suffix(".json").open("x") as file:
            json.dump(columns, file)
        detector.save(path)
