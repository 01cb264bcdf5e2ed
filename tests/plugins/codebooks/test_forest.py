import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from houghkit.components import BACKGROUND, Context, Patches, TrainingPatches
from houghkit_plugins.codebooks.forest import Forest, HoughForest

seeds = st.integers(0, 2**32)
SMALL = HoughForest(trees=1, depth=8, min_leaf=3, tests=128, sample=128)


def noise(seed, n=400, size=4, channels=6):
    rng = np.random.default_rng(seed)
    return TrainingPatches(
        rng.integers(0, 256, (30, 50, channels), np.uint8),
        size,
        rng.integers(0, 31 - size, n),
        rng.integers(0, 51 - size, n),
        rng.integers(BACKGROUND, 2, n, np.int32),
        rng.normal(0, 9, (n, 2)).astype(np.float32),
    )


def planted(seed, size, dtype=np.uint8, n=900):
    """A patch's first cell shows its class in one channel, and its offset in another."""
    rng = np.random.default_rng(seed)
    labels, sides = rng.integers(BACKGROUND, 2, n, np.int32), rng.choice([-1, 1], n)
    features = rng.integers(100, 110, (n, size, size, 4))
    features[:, 0, 0, 1] += 60 * labels
    features[:, 0, 0, 3] += 60 * sides
    features = features.reshape(-1, size, 4)
    if dtype != np.uint8:
        features = features * [1, 1e-3, 50, 7] - 3
    offsets = np.float32(sides[:, None] * [20, -5])
    rows = np.arange(n) * size
    return TrainingPatches(features.astype(dtype), size, rows, 0 * rows, labels, offsets)


def fit(patches, seed=0, jobs=1, **changes):
    forest = attrs.evolve(SMALL, **changes)
    return forest.fit([patches] * forest.trees, Context(seed, jobs))


def walk(forest, patches):
    """The (trees, n) entries and depths of the leaves, one test at a time."""
    nodes = np.repeat(forest.roots[:, None], len(patches), axis=1)
    depths, features = np.zeros_like(nodes), patches.features.astype(int)
    while forest.nodes[nodes, 0].any():
        child, threshold, channel, y, x, y2, x2, paired = forest.nodes[nodes].transpose(2, 0, 1)
        value = features[patches.rows + y, patches.columns + x, channel]
        value -= paired * features[patches.rows + y2, patches.columns + x2, channel]
        nodes = np.where(child, child + (value >= threshold), nodes)
        depths += child > 0
    return np.searchsorted(np.flatnonzero(forest.nodes[:, 0] == 0), nodes), depths


@given(seeds, st.integers(1, 16), st.sampled_from([1, 6, 32, 45]), st.sampled_from([0, 0.5]))
def test_descent_follows_the_tests(seed, size, channels, singles):
    forest = fit(noise(seed, size=size, channels=channels), trees=3, singles=singles)
    other = noise(seed + 1, seed % 1500, size, channels)
    rows, columns = np.indices((35 - size, 75 - size)).reshape(2, -1)
    wider = np.pad(other.features, [(0, 4), (0, 24), (0, 0)], mode="wrap")
    single = Patches(wider[:size, :size].copy(), size, rows[:1], columns[:1])
    for patches in (other, Patches(wider, size, rows, columns), single):
        np.testing.assert_array_equal(forest.assign(patches).entries, walk(forest, patches)[0])


@given(seeds, st.integers(1, 12), st.integers(1, 40), st.sampled_from([80, 512]))
def test_growing_keeps_to_its_limits(seed, depth, min_leaf, sample):
    patches = noise(seed)
    forest = fit(patches, trees=2, depth=depth, min_leaf=min_leaf, sample=sample)
    entries, depths = walk(forest, patches)
    assert 1 <= depths.max() <= depth
    assert np.bincount(entries.ravel(), minlength=forest.n_entries).min() >= min_leaf
    assert entries[0].max() < entries[1].min()


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float32])
@pytest.mark.parametrize("size", [1, 3])
def test_planted_classes_and_offsets_are_separated(size, dtype):
    seen, unseen = planted(0, size, dtype), planted(1, size, dtype)
    forest = fit(seen, depth=12, min_leaf=1, thresholds=16)
    (leaves,), (reached,) = forest.assign(seen).entries, forest.assign(unseen).entries
    member = np.unique(leaves, return_index=True)[1][reached]
    objects = unseen.labels != BACKGROUND
    assert np.mean(seen.labels[member] == unseen.labels) > 0.95
    assert np.mean((seen.offsets[member] == unseen.offsets)[objects]) > 0.95


def test_without_background_the_first_split_is_by_offset():
    patches = planted(0, 1)
    patches = attrs.evolve(patches, labels=0 * patches.labels)
    (leaves,) = fit(patches, depth=1, thresholds=64).assign(patches).entries
    assert np.mean(leaves == (patches.offsets[:, 0] > 0)) > 0.95


@pytest.mark.parametrize("column", ["features", "labels"])
def test_flat_features_or_pure_background_make_one_leaf(column):
    patches = noise(0)
    flat = np.full_like(getattr(patches, column), BACKGROUND if column == "labels" else 7)
    assert fit(attrs.evolve(patches, **{column: flat})).n_entries == 1


def test_the_seed_alone_decides_the_trees():
    one, threaded, other = (fit(noise(0), *run, trees=4).nodes for run in [(0, 1), (0, 3), (1, 1)])
    assert np.array_equal(one, threaded)
    assert not np.array_equal(one, other)


@pytest.mark.parametrize(
    ("field", "value"), [(0, -1), (0, 10**6), (2, -1), (2, 6), (3, -1), (3, 4), (6, 10**9), (7, 2)]
)
def test_altered_nodes_are_refused(field, value):
    state = fit(noise(0)).state()
    state["nodes"][0, field] = value
    with pytest.raises(ValueError, match=r"trees|children"):
        Forest(**state).assign(noise(0))


def test_a_cycle_or_a_stray_root_is_refused():
    forest = fit(noise(0))
    with pytest.raises(ValueError, match="trees"):
        attrs.evolve(forest, roots=np.int32([len(forest.nodes)]))
    forest.nodes[1, 0] = 1
    with pytest.raises(ValueError, match="children"):
        attrs.evolve(forest)


@pytest.mark.parametrize(
    "change",
    [
        {"rows": np.full(400, -1)},
        {"rows": np.full(400, 27)},
        {"columns": np.full(400, 47)},
        {"columns": np.zeros(399, int)},
        {"size": 0},
    ],
)
def test_patches_outside_their_map_are_refused(change):
    with pytest.raises(ValueError, match="inside"):
        fit(noise(0)).assign(attrs.evolve(noise(0), **change))


@pytest.mark.parametrize("column", ["labels", "offsets"])
def test_growing_refuses_a_short_column(column):
    with pytest.raises((IndexError, ValueError)):
        fit(attrs.evolve(noise(0), **{column: getattr(noise(0), column)[:-1]}))
