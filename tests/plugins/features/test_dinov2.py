import json
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import houghkit
from houghkit.data import Dataset
from houghkit.errors import ConfigError
from houghkit.pipeline.presets import resolve_config
from houghkit_plugins.features.dinov2 import Dinov2
from tests.support import TINY_KMEANS, MemoryStore, assert_same_detections

STORE = MemoryStore()
NETWORK = {"steps": 4, "blocks": 2, "filters": 4, "hidden": 4}
FOREST = {"name": "hough-forest", "trees": 2, "depth": 4, "min_leaf": 2, "tests": 16}
SMALL = {
    "codebook": TINY_KMEANS | {"entries": 8, "cells": 1},
    "refiners": {"box-regression": NETWORK, "rescoring": NETWORK},
    "objects": {"size": 28},
    "pyramid": {"top": 1, "levels": 1},
    "augment": {"mirror": False, "min_objects": 0},
    "patches": {"positives": 100, "negatives": 100},
    "hypotheses": {"count": 4, "rescalings": 0},
    "voting": {"count": 3},
}


def noise(rows, columns, bands=3):
    return np.random.default_rng(0).integers(256, size=(14 * rows, 14 * columns, bands), dtype="u1")


def squares():
    boxes = [[0, 0, 28, 28], [28, 14, 56, 42], [14, 28, 42, 56]]
    images = np.full((3, 56, 56, 3), 40, np.uint8)
    for image, (x1, y1, x2, y2) in zip(images, boxes, strict=True):
        image[y1:y2, x1:x2] = 250, 120, 0
    return Dataset.from_arrays(images, boxes, views=[["Left"], ["Right"], ["Left"]])


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(scope="module")
def transformers(torch):
    return pytest.importorskip("transformers")


@pytest.fixture(scope="module")
def small(transformers, tmp_path_factory):
    """A network of one narrow layer, and the folder that it is saved in."""
    config = transformers.Dinov2Config(
        hidden_size=8, num_hidden_layers=1, num_attention_heads=2, patch_size=14, image_size=28
    )
    network, folder = transformers.Dinov2Model(config).eval(), tmp_path_factory.mktemp("small")
    network.save_pretrained(folder)
    return network, folder


@pytest.fixture
def folder(small, tmp_path):
    return shutil.copytree(small[1], tmp_path / "model")


def configure(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def assert_tokens(tokens, network, image):
    """The statistics are those in the model's preprocessor_config.json."""
    import torch

    pixels = (image / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    with torch.no_grad():
        states = network(torch.tensor(pixels).float().permute(2, 0, 1)[None]).last_hidden_state
    exact = states[0, 1:].numpy()
    # bfloat16 accounts for about 2%.
    assert np.linalg.norm(np.vstack(tokens) - exact) < 0.04 * np.linalg.norm(exact)


def test_the_tokens_are_those_of_transformers(transformers):
    tokens = Dinov2().compute(noise(2, 3))
    assert (tokens.shape, tokens.dtype) == ((2, 3, 384), np.float16)
    network = transformers.Dinov2Model.from_pretrained("facebook/dinov2-small")
    assert_tokens(tokens, network, noise(2, 3))


def test_windows_see_two_tokens_past_their_own(folder):
    image, whole = noise(7, 12), Dinov2(str(folder)).compute
    tokens = Dinov2(str(folder), window=4).compute(image)
    np.testing.assert_array_equal(tokens[:3, :4], whole(image[:70, :84])[:3, :4])
    np.testing.assert_array_equal(tokens[3:, 4:8], whole(image[14:, 28:140])[2:, 2:6])
    np.testing.assert_array_equal(tokens[3:, 8:], whole(image[14:, 84:])[2:, 2:])


def test_grey_and_five_bands_are_seen_as_colour(small, folder):
    grey, five = noise(1, 2, 1), noise(1, 2, 5)
    assert_tokens(Dinov2(str(folder)).compute(grey), small[0], grey.repeat(3, 2))
    mix = np.array([[3, 2, 0, 0, 0], [0, 1, 3, 1, 0], [0, 0, 0, 2, 3]]) / 5
    assert_tokens(Dinov2(str(folder)).compute(five), small[0], five @ mix.T)


def test_a_folder_loads_in_silence(transformers, small, folder, capfd):
    assert_tokens(Dinov2(str(folder)).compute(noise(2, 2)), small[0], noise(2, 2))
    assert capfd.readouterr() == ("", "")
    assert transformers.logging.is_progress_bar_enabled()


def test_weights_of_half_precision_are_computed_in_full(transformers, torch, folder, tmp_path):
    network = transformers.Dinov2Model.from_pretrained(folder).to(torch.bfloat16)
    network.save_pretrained(tmp_path / "half")
    assert_tokens(Dinov2(str(tmp_path / "half")).compute(noise(1, 2)), network.float(), noise(1, 2))


@pytest.mark.parametrize(
    "damage",
    [
        shutil.rmtree,
        lambda folder: (folder / "config.json").unlink(),
        lambda folder: (folder / "config.json").write_text("{"),
        lambda folder: (folder / "model.safetensors").write_text("cut short"),
        lambda folder: configure(folder, model_type="vit"),
        lambda folder: configure(folder, patch_size=16),
        lambda folder: configure(folder, hidden_size=16),
        lambda folder: configure(folder, num_hidden_layers=2),
    ],
    ids=["absent", "no config", "bad config", "cut", "other", "patches", "wider", "deeper"],
)
def test_a_wrong_model_is_named(damage, folder):
    damage(folder)
    with pytest.raises(ConfigError, match=r"features\.model") as raised:
        Dinov2(str(folder)).compute(noise(1, 1))
    assert str(folder) in str(raised.value)


def test_code_in_a_folder_is_not_run(small, folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w').close()")
    configure(folder, auto_map={"AutoConfig": "own.Config", "AutoModel": "own.Model"})
    assert_tokens(Dinov2(str(folder)).compute(noise(1, 1)), small[0], noise(1, 1))
    assert not (folder / "ran").exists()


@pytest.mark.parametrize("name", ["pytorch_model.bin", "adapter_model.bin"])
def test_pickled_weights_are_not_opened_even_if_the_config_names_them(torch, small, folder, name):
    torch.save(small[0].state_dict(), folder / name)
    (folder / "model.safetensors").unlink()
    configure(folder, transformers_weights=name)
    with pytest.raises(ConfigError, match="safetensors"):
        Dinov2(str(folder)).compute(noise(1, 1))


def test_without_the_extra_the_error_gives_the_command(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ConfigError, match=r'pip install "\.\[deep\]"'):
        houghkit.train(squares(), "deep", {"features.model": str(tmp_path)}, jobs=1)


def test_the_number_of_torch_threads_is_put_back(transformers, torch, folder, monkeypatch):
    """The second call starts while the first is in the network, and ends after it."""
    forward, inside = transformers.Dinov2Model.forward, []
    started, release = ([threading.Event(), threading.Event()] for _ in range(2))

    def held(*given, **named):
        turn = len(inside)
        inside.append(torch.get_num_threads())
        started[turn].set()
        release[turn].wait(30)
        return forward(*given, **named)

    before, features = torch.get_num_threads(), Dinov2(str(folder))
    torch.set_num_threads(3)
    try:
        features.compute(noise(1, 1))
        monkeypatch.setattr(transformers.Dinov2Model, "forward", held)
        with ThreadPoolExecutor(2) as pool:
            calls = []
            for event in started:
                calls.append(pool.submit(features.compute, noise(1, 1)))
                event.wait(30)
            for event, call in zip(release, calls, strict=True):
                event.set()
                call.result()
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(torch.get_num_threads).result() == torch.get_num_threads() == 3
        assert inside == [1, 1]
    finally:
        torch.set_num_threads(before)


@pytest.fixture
def remembered(transformers, monkeypatch, tokens={}):  # noqa: B006 - shared among the tests
    """Computes the real tokens of each image only once."""
    compute = Dinov2.compute

    def once(self, image):
        if (key := (image.shape, image.tobytes())) not in tokens:
            tokens[key] = compute(self, image)
        return tokens[key]

    monkeypatch.setattr(Dinov2, "compute", once)


@pytest.mark.usefixtures("remembered")
@pytest.mark.parametrize("codebook", [SMALL["codebook"], FOREST], ids=["kmeans", "forest"])
@pytest.mark.parametrize(
    ("potentials", "latent"),
    [
        ([], "marginal"),
        (["l1-sparsity"], "aspect-ratio"),
        (["entropy"], "similarity"),
        ([], "views"),
        (["entropy"], {"name": "isa", "particles": 4, "epochs": 1, "steps": 2}),
        (["l1-sparsity"], {"name": "gradient", "steps": 2, "restarts": 1}),
    ],
    ids=["marginal", "aspect-ratio", "similarity", "views", "isa", "gradient"],
)
def test_it_works_with_every_other_component(codebook, potentials, latent):
    changes = {"codebook": codebook, "potentials": potentials, "latent": latent, "refiners": []}
    detector = STORE.train(squares(), resolve_config("deep", SMALL | changes))
    assert houghkit.evaluate(detector, squares(), jobs=1).mean_ap > 0.5


def test_jobs_and_saving_change_nothing(transformers, tmp_path):
    data = squares()[:2]
    one, two = (houghkit.train(data, "deep", SMALL, jobs=jobs) for jobs in (1, 2))
    two.save(tmp_path / "model.hough")
    loaded, image = houghkit.load(tmp_path / "model.hough"), data[0].image()
    assert_same_detections(one.detect(image, 0, 1), loaded.detect(image, 0, 2))
