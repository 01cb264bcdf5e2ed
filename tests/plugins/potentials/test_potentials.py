import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy

from houghkit.components import BACKGROUND, Assignments, Observations
from houghkit_plugins.potentials.entropy import Entropy
from houghkit_plugins.potentials.sparsity import L1Sparsity

both = pytest.mark.parametrize("potential", [L1Sparsity(), Entropy()], ids=str)
WINDOWS = st.sampled_from([1, 5, 16, 17, 31, 71, 255])


@st.composite
def grids(draw):
    rng = np.random.default_rng(draw(st.integers(0, 9999)))
    k, n_entries = rng.integers(1, 4), rng.integers(3, 20)
    shuffled = rng.random((n_entries, *rng.integers(1, 24, 2))).argsort(axis=0)
    entries = np.ascontiguousarray(shuffled[:k], np.int32)
    step = draw(st.sampled_from([1, 2, 4, 14]))
    return Assignments(entries, step, draw(st.booleans()), rng.random(n_entries) < 0.6)


def around(planes, row, column, step, window):
    """The entries at the grid positions that lie in a window centred on one of them."""
    y, x = np.indices(planes.shape[-2:])
    return planes[..., 2 * step * np.maximum(abs(y - row), abs(x - column)) <= window]


@given(grid=grids(), window=WINDOWS)
def test_count_is_equation_8(grid, window):
    found = L1Sparsity(window).statistic(grid)
    assert (found.shape, found.dtype) == (grid.entries.shape, np.float32)
    for plane, row, column in np.argwhere(grid.voting[grid.entries]):
        planes = grid.entries[plane] if grid.independent else grid.entries
        same = around(planes, row, column, grid.step, window) == grid.entries[plane, row, column]
        assert found[plane, row, column] == same.sum()


def test_largest_window_on_a_flat_level():
    flat = Assignments(np.zeros((1, 300, 300), np.int32), 1, True, np.ones(1, bool))
    counts = L1Sparsity(255).statistic(flat)
    assert (counts[0, 150, 150], counts[0, 0, 0]) == (255**2, 128**2)
    assert not Entropy(255).statistic(flat).any()


@given(grid=grids(), window=WINDOWS, every=st.integers(1, 4))
def test_entropy_is_that_of_the_nearest_coarse_window(grid, window, every):
    found = Entropy(window, spacing=every * grid.step).statistic(grid)
    planes = grid.entries if grid.independent else grid.entries[:1]
    assert (found.shape, found.dtype) == (planes.shape, np.float32)
    for plane, *place in np.random.default_rng(0).integers(planes.shape, size=(20, 3)):
        coarse = planes[plane, ::every, ::every]
        nearest = np.minimum(np.floor(np.divide(place, every) + 0.5), np.array(coarse.shape) - 1)
        inside = around(coarse, *nearest, every * grid.step, window)
        expected = entropy(np.bincount(inside), base=len(inside)) if len(inside) > 1 else 1
        assert found[plane, *place] == pytest.approx(expected, abs=1e-6)


@both
@pytest.mark.parametrize("shape", [(2, 0, 5), (2, 5, 0), (2, 0, 0)])
def test_empty_grids(potential, shape):
    empty = Assignments(np.zeros(shape, np.int32), 2, True, np.ones(3, bool))
    assert potential.statistic(empty).shape == shape


@both
@pytest.mark.parametrize("step", [1, 2, 4, 14])
def test_nothing_beyond_the_margin_matters(potential, step):
    entries = np.random.default_rng(0).integers(4, size=(1, 60, 120), dtype=np.int32)
    whole = potential.statistic(Assignments(entries, step, True, np.ones(4, bool)))
    for cut in range(60, 68):
        part = Assignments(entries[..., :cut].copy(), step, True, np.ones(4, bool))
        safe = cut - potential.margin // step
        assert (potential.statistic(part)[..., :safe] == whole[..., :safe]).all()


@both
@given(seed=st.integers(0, 999), sizes=st.lists(st.integers(0, 30), max_size=4))
def test_thresholds_are_the_tightest_that_reject_no_positive(potential, seed, sizes):
    rng = np.random.default_rng(seed)
    batches = [
        Observations(rng.integers(8, size=n), rng.integers(BACKGROUND, 2, n), rng.random(n, "f4"))
        for n in sizes
    ]
    gate = potential.fit(iter(batches), 8, 2)
    for entry, label in np.ndindex(8, 2):
        seen = [
            s for b in batches for s in b.statistics[(b.entries == entry) & (b.labels == label)]
        ]
        low, high = gate.low[entry, label], gate.high[entry, label]
        assert all(low <= statistic <= high for statistic in seen)
        if isinstance(potential, L1Sparsity):
            assert (low, high) == (-np.inf, max(seen, default=np.inf))
        else:
            assert (low, high) == (min(seen, default=-np.inf), np.inf)


@both
def test_slack_loosens_and_unseen_entries_can_be_closed(potential):
    seen = Observations(np.array([0]), np.array([0]), np.float32([4]))
    gate = attrs.evolve(potential, slack=0.5, unseen="closed").fit([seen], 2, 1)
    passed = (gate.low <= np.arange(9)) & (np.arange(9) <= gate.high)
    expected = range(7) if isinstance(potential, L1Sparsity) else range(2, 9)
    assert np.flatnonzero(passed[0]).tolist() == list(expected)
    assert not passed[1].any()


@both
def test_gate_learned_on_structure_rejects_texture(potential):
    structure = np.random.default_rng(0).integers(50, size=(1, 40, 40), dtype=np.int32)
    texture = structure % 3
    on_structure, on_texture = (
        potential.statistic(Assignments(entries, 2, True, np.ones(50, bool)))
        for entries in (structure, texture)
    )
    labels = np.zeros(structure.size, int)
    gate = potential.fit([Observations(structure.ravel(), labels, on_structure.ravel())], 50, 1)
    assert not ((gate.low[texture, 0] <= on_texture) & (on_texture <= gate.high[texture, 0])).any()
