import tempfile

import numpy as np
import pytest

from houghkit.errors import PluginError
from houghkit.pipeline.stages.feature_cache import FeatureCache
from houghkit_plugins.features.cells import Cells
from houghkit_plugins.refiners.rivalry import Rivalry
from tests.framework.pipeline.small_default import plan, train_small
from tests.support import assert_same_detections, plug, tiny_scenes

COSTLY = {"features": "costly"}


@pytest.fixture(autouse=True)
def costly(monkeypatch, tmp_path):
    class Costly(Cells):
        name, margin = "costly", None

    plug(monkeypatch, Costly)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


@pytest.mark.parametrize(("megabytes", "kept"), [(0, 0), (1, 3), (2, 5)])
def test_it_keeps_what_fits_and_computes_the_rest_again(megabytes, kept, tmp_path):
    cache, computed = FeatureCache(tmp_path, megabytes), []
    for example in 2 * list(range(5)):
        features = np.full(150_000, example, np.float16)
        store = cache.store(tiny_scenes(), example)
        fetched = store(1.0, lambda features=features: computed.append(1) or features)
        np.testing.assert_array_equal(fetched, features, strict=True)
    assert len(computed) == 10 - kept
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) <= megabytes * 1_000_000


def test_it_changes_no_result_and_leaves_nothing(tmp_path, image):
    cached, plain = (train_small(tiny_scenes()[:3], COSTLY | {"cache": n}) for n in (100, 0))
    assert_same_detections(cached.detect(image, 0, 1), plain.detect(image, 0, 1))
    assert not list(tmp_path.iterdir())


def test_it_leaves_nothing_after_an_error(tmp_path, monkeypatch):
    def fail(*_):
        raise RuntimeError(f"with {len(list(tmp_path.rglob('*.npy')))} files")

    monkeypatch.setattr(Rivalry, "fit", fail)
    with pytest.raises(PluginError, match=r"with [1-9]\d* files"):
        train_small(tiny_scenes()[:2], COSTLY)
    assert not list(tmp_path.iterdir())


def test_validating_on_the_training_set_mixes_up_no_images(tmp_path):
    def maps(course):
        return dict(course.visit(range(6), lambda _, pyramid: pyramid.level(0.5), ""))

    data = tiny_scenes()
    course = plan(data, tmp_path, COSTLY, data)
    maps(course)
    uncached = plan(data, tmp_path, COSTLY | {"cache": 0}, data)
    np.testing.assert_equal(maps(course.validation), maps(uncached.validation))
