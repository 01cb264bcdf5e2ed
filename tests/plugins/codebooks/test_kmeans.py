import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from houghkit.components import Context, Patches, TrainingPatches
from houghkit_plugins.codebooks._largest import take_largest
from houghkit_plugins.codebooks.kmeans import FittedKMeans, KMeansISM

pytestmark = pytest.mark.filterwarnings("error")


def stacked(windows):
    """Patches from (n, size, size, channels) windows."""
    n, size, _, channels = windows.shape
    features, zeros = windows.reshape(n * size, size, channels), np.zeros(n, np.int32)
    return TrainingPatches(features, size, np.arange(n) * size, zeros, zeros, np.zeros((n, 2)))


def planted(size=4, channels=16, dtype=np.uint8, n=300):
    """Noisy copies of five patterns, in turn."""
    rng = np.random.default_rng(0)
    patterns = rng.uniform(0, 200, (5, size, size, channels))[np.arange(n) % 5]
    return stacked((patterns + rng.uniform(0, 40, patterns.shape)).astype(dtype))


@given(
    seed=st.integers(0, 999), n=st.integers(1, 150), k=st.integers(1, 40), top=st.integers(1, 500)
)
def test_take_largest_equals_sorting(seed, n, k, top):
    k = min(k, n)
    matrix = np.random.default_rng(seed).integers(-top, top, (7, n)).astype(np.float32)
    places, values = np.empty((k, 7), np.int32), np.empty((k, 7), np.float32)
    take_largest(matrix.copy(), places, values)
    assert (-np.sort(-matrix)[:, :k] == values.T).all()
    assert (np.take_along_axis(matrix, places.T, 1) == values.T).all()
    assert all(len(set(row)) == k for row in places.T)


@pytest.mark.parametrize("normalise", [False, True])
@pytest.mark.parametrize(
    "layout", [(16, 32, np.uint8), (4, 16, np.uint8), (1, 384, np.float16), (5, 1, np.float32)]
)
def test_matches_are_the_nearest_entries(layout, normalise):
    patches = planted(*layout)
    codebook = KMeansISM(entries=40, normalise=normalise).fit([patches], Context())
    matches = codebook.assign(patches)
    descriptors = np.concatenate([run for _, run in codebook.describe(patches)])
    assert np.allclose(np.linalg.norm(descriptors, axis=1), 1) == normalise
    distances = cdist(codebook.centres, descriptors, "sqeuclidean")
    found = np.take_along_axis(distances, matches.entries, 0)
    np.testing.assert_allclose(found, np.sort(distances, axis=0)[:3], atol=1e-5 * distances.max())
    shares = np.exp((found[0] - found) / codebook.bandwidth)
    np.testing.assert_allclose(matches.weights, shares / shares.sum(axis=0), atol=0.01)
    # No entry is the nearest for two different patterns.
    pairs = set(zip(matches.entries[0], np.arange(300) % 5, strict=True))
    assert len(pairs) == len(set(matches.entries[0]))


def test_a_loud_channel_does_not_drown_the_others():
    rng = np.random.default_rng(0)
    kinds = np.arange(400) % 2
    windows = rng.normal(size=(400, 1, 1, 9)) * [100, *[1] * 8]
    windows[:, 0, 0, 1:] += 20 * kinds[:, None]
    patches = stacked(windows)
    codebook = KMeansISM(entries=2, dimensions=1).fit([patches], Context())
    assert len(set(codebook.assign(patches).entries[0] ^ kinds)) == 1


@pytest.mark.parametrize("normalise", [False, True])
@pytest.mark.parametrize(
    ("patches", "entries"),
    [(planted(n=1), 1), (planted(n=2), 2), (stacked(np.zeros((50, 4, 4, 16), np.uint8)), 1)],
)
def test_fewer_different_patches_than_entries(patches, entries, normalise):
    codebook = KMeansISM(normalise=normalise).fit([patches], Context())
    matches = codebook.assign(planted())
    assert codebook.n_entries == len(matches.entries) == entries
    np.testing.assert_allclose(matches.weights.sum(axis=0), 1, rtol=1e-6)


@pytest.fixture(scope="module")
def codebook():
    return KMeansISM(entries=10).fit([planted()], Context(jobs=1))


def test_no_patches(codebook):
    nothing = np.empty(0, np.int32)
    matches = codebook.assign(Patches(np.zeros((2, 2, 16), np.uint8), 4, nothing, nothing))
    assert matches.entries.shape == matches.weights.shape == (3, 0)


def test_same_for_any_jobs_and_after_reloading(codebook):
    again = FittedKMeans(**KMeansISM(entries=10).fit([planted()], Context(jobs=2)).state())
    first, second = codebook.assign(planted()), again.assign(planted())
    assert (first.entries == second.entries).all()
    assert (first.weights == second.weights).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"centres": np.zeros((10, 5))}, "shapes"),
        ({"centres": np.zeros(48)}, "shapes"),
        ({"mean": np.zeros(7)}, "shapes"),
        ({"centres": np.full((10, 48), np.nan)}, "finite"),
        ({"neighbours": 11}, "neighbours"),
        ({"step": 0}, "step"),
        ({"bandwidth": 0.0}, "bandwidth"),
    ],
)
def test_a_damaged_state_is_refused(codebook, change, message):
    with pytest.raises(ValueError, match=message):
        FittedKMeans(**codebook.state() | change)
