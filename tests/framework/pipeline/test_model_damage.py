"""Whatever is done to a model file, it works or gets a clear error, in little memory."""

import copy
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest

import houghkit
from houghkit.errors import ModelFileError
from tests.framework.pipeline.archives import edited
from tests.support import TINY_KMEANS, assert_same_detections, tiny_scenes, train_tiny

TRIALS = 70
MOST_BYTES = 300_000_000
NUMBERS = [0, 1, -1, 2, 0.5, 1e-9, 1e-300, 16, 255, 500, 32767, -32768, 10**6, 2**31, 1e30, 1e308]
VALUES = [
    *NUMBERS,
    10**30,
    np.nan,
    np.inf,
    -np.inf,
    None,
    True,
    "",
    "1",
    [],
    {},
    [0],
    {"$array": "0"},
]
DTYPES = ["?", "u1", "i2", "i4", ">i4", "i8", "f2", "f4", ">f4", "f8", "c8", "U2", "V4"]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture(scope="module", params=[{}, TINY_KMEANS], ids=["forest", "kmeans"])
def sound(request, tmp_path_factory):
    changes = {"codebook": request.param, "potentials": ["l1-sparsity"], "latent": "aspect-ratio"}
    path = tmp_path_factory.mktemp("models") / "sound.hough"
    train_tiny(changes, tiny_scenes().select_classes("car")).save(path)
    return path


@pytest.fixture(scope="module")
def crop(image):
    return image[30:90, 40:120]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def works_or_refuses(path, image):
    """Whether the file gave detections."""
    tracemalloc.start()
    try:
        with suppress(houghkit.HoughkitError):
            found = houghkit.load(path).detect(image, 0, jobs=1)
            assert np.isfinite(found.xyxy).all()
            assert ((found.scores >= 0) & (found.scores <= 1)).all()
            return True
        return False
    finally:
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert peak < MOST_BYTES


def change_array(rng, manifest, arrays):
    name = pick(rng, list(arrays))
    array, kind = arrays[name], rng.integers(4)
    if kind < 2 and array.size:
        where = rng.integers(array.size) if kind else slice(None)
        array.flat[where] = np.array(pick(rng, [*NUMBERS, np.nan, np.inf])).astype(array.dtype)
    elif kind == 2:
        shapes = array[:0], array[:-1], array[..., :-1], array.T, array.ravel(), array[None]
        arrays[name] = pick(rng, [*shapes, array.repeat(2, -1), np.zeros((), array.dtype)])
    else:
        with suppress(ValueError, TypeError):
            arrays[name] = array.astype(pick(rng, DTYPES))


def places(value):
    """Every (container, key) in some JSON."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def change_number(rng, manifest, arrays):
    container, key = pick(rng, [(c, k) for c, k in places(manifest) if type(c[k]) in (int, float)])
    container[key] = pick(rng, NUMBERS)


def change_json(rng, manifest, arrays):
    container, key = pick(rng, list(places(manifest)))
    if rng.random() < 0.2:
        del container[key]
    else:
        container[key] = copy.deepcopy(pick(rng, VALUES))


@pytest.mark.parametrize("change", [change_array, change_number, change_json])
def test_altered_contents_with_valid_checksums(sound, change, crop, tmp_path):
    path, worked = tmp_path / "altered.hough", set()
    for seed in range(TRIALS):
        print("seed", seed)
        with edited(sound, path) as contents:
            change(np.random.default_rng(seed), *contents)
        worked.add(works_or_refuses(path, crop))
    assert worked == {True, False}


def test_random_bytes_are_noticed_or_change_nothing(sound, crop, tmp_path):
    path, expected = tmp_path / "damaged.hough", houghkit.load(sound).detect(crop, 0)
    for seed in range(TRIALS):
        rng, content = np.random.default_rng(seed), bytearray(sound.read_bytes())
        # Half the time, in the archive's directory, which no checksum covers.
        start = rng.integers(content.index(b"PK\1\2") if seed % 2 else 0, len(content))
        content[start : start + rng.integers(1, 3)] = rng.bytes(rng.integers(1, 3))
        path.write_bytes(content)
        with suppress(ModelFileError):
            assert_same_detections(houghkit.load(path).detect(crop, 0), expected)
