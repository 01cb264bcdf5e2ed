import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from houghkit.core.accumulator import MAX_SIGMA, Accumulator
from houghkit.core.table import VoteTable
from houghkit.core.voters import Voters
from tests.framework.core.equations import FULL, Level, assert_scores, generators, random_table

shapes = st.tuples(st.integers(1, 36), st.integers(1, 36))


@given(generators, shapes, st.integers(1, 3), st.integers(0, 40), st.floats(0.1, 4))
def test_scores_are_the_smoothed_votes(rng, shape, slots, reach, sigma):
    level = Level.random(rng, random_table(rng, slots=slots, reach=reach), shape, sigma=sigma)
    assert_scores(level.accumulator().scores(), level.scores())


@pytest.mark.parametrize("groups", [1, 4, 9])
@pytest.mark.parametrize("most_votes", [40, 900])
def test_entries_with_many_votes_cast_each_once(groups, most_votes):
    rng = np.random.default_rng(0)
    table = random_table(rng, groups=groups, reach=20, most_votes=most_votes)
    level = Level.random(rng, table, (25, 35))
    np.testing.assert_allclose(level.accumulator().scores(), level.scores(), rtol=2e-3)


@pytest.mark.parametrize("sigma", [0.5, 1.25, 3, MAX_SIGMA])
def test_smoothing_is_a_gaussian_with_a_peak_of_one(sigma):
    rng = np.random.default_rng(0)
    level = Level.random(rng, random_table(rng, groups=1, reach=0), (40, 50), sigma=0.1)
    raw = level.accumulator().scores()[0].astype(float)
    level.sigma = sigma
    peak = ndimage.gaussian_filter([[1.0]], sigma, mode="constant", truncate=3)
    expected = ndimage.gaussian_filter(raw, sigma, mode="constant", truncate=3) / peak
    assert_scores(level.accumulator().scores()[0], expected)


@given(generators, shapes, st.booleans(), st.lists(st.sampled_from([0, 0.25, 0.5, 1]), max_size=2))
def test_soft_weights_and_gates_multiply(rng, shape, soft, factors):
    level, weights, gates = Level.random(rng, random_table(rng), shape), None, []
    if soft:
        weights = rng.random(level.entries.shape, np.float32)
        level.share, level.strengths = 1, weights.astype(float)
    for outside in factors:
        # Whole numbers put some statistics exactly on a bound, which passes.
        statistics = rng.integers(0, 5, (rng.integers(1, 3), *shape)).astype(np.float32)
        low, high = (rng.choice(c, 12).astype(np.float32) for c in ([-np.inf, 1], [2, 3, np.inf]))
        passes = (low[level.entries] <= statistics) & (statistics <= high[level.entries])
        level.strengths *= np.where(passes, 1, outside)
        gates.append((statistics, low, high, outside))
    level.strengths = np.floor(level.strengths * FULL + 0.5) / FULL
    assert_scores(level.accumulator(weights=weights, gates=gates).scores(), level.scores())


def scores_under(level, latent):
    table = VoteTable(**level.table | {"latent": np.float32(latent)})
    return level.accumulator(table).scores()


@given(generators, shapes, st.integers(1, 4))
def test_a_latent_matrix_of_ones_is_plain_voting(rng, shape, groups):
    level = Level.random(rng, random_table(rng), shape)
    level.table["latent"] = np.ones((1, 5), np.float32)
    for group in scores_under(level, np.ones((groups, 5))):
        assert_scores(group, level.scores()[0])


@given(generators, shapes)
def test_a_disjoint_latent_matrix_votes_each_group_apart(rng, shape):
    table = random_table(rng)
    level, group_of = Level.random(rng, table, shape), rng.integers(0, 3, 5)
    together = scores_under(level, group_of == np.arange(3)[:, None])
    for group in range(3):
        own = group_of[table["instances"]] == group
        level.table = table | {
            "starts": np.r_[0, own.cumsum()].astype(np.int32)[table["starts"]],
            "offsets": table["offsets"][own],
            "instances": table["instances"][own],
        }
        assert_scores(together[group], scores_under(level, np.ones((1, 5)))[0])


@given(generators, st.tuples(st.integers(1, 18), st.integers(1, 18)))
def test_32_real_valued_groups_follow_equation_3(rng, shape):
    level = Level.random(rng, random_table(rng, groups=32), shape)
    by_instance = scores_under(level, np.eye(5))
    expected = np.tensordot(level.table["latent"], by_instance, 1)
    assert_scores(level.accumulator().scores(), expected)
    assert_scores(expected, level.scores())


@pytest.mark.parametrize(("side", "slots", "repeats"), [(101, 15, 1), (31, 256, 1), (3, 2, 5000)])
def test_no_overflow_when_every_voter_hits_one_cell(side, slots, repeats):
    n = side * side
    y, x = np.divmod(np.arange(n), side)
    table = VoteTable(
        np.arange(n + 1, dtype=np.int32) * repeats,
        np.repeat(side // 2 - np.column_stack([x, y]), repeats, axis=0).astype(np.int16),
        np.zeros(n * repeats, np.int32),
        np.ones(n, np.float32),
        np.ones((1, 1), np.float32),
        np.ones((1, 2), np.float32),
        slots,
    )
    entries = np.tile(np.arange(n, dtype=np.int32).reshape(side, side), (slots, 1, 1))
    scores = Accumulator(Voters(table, entries), 1, 1).scores()
    assert scores[0, side // 2, side // 2] == pytest.approx(n * repeats, rel=1e-3)
    assert scores.min() >= 0


@given(generators)
def test_the_table_knows_which_entries_vote(rng):
    table = random_table(rng, groups=1)
    entries = np.repeat(range(12), np.diff(table["starts"]))
    totals = np.bincount(entries, table["latent"][0, table["instances"]], 12) * table["weights"]
    np.testing.assert_array_equal(VoteTable(**table).voting(), totals > 0)
