import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from houghkit.core.greedy import GreedyLoop
from houghkit.core.table import VoteTable
from tests.framework.core.equations import Level, assert_scores, generators, random_table

PATCH = 3
removals = st.sampled_from([0, 0.5, 0.75, 1])


def pyramid(rng, n_levels, groups=2):
    """Levels with so many different entries that no two peaks tie."""
    table = random_table(rng, entries=400, groups=groups)
    height, width = rng.integers(6, 22, 2)
    levels = [
        Level.random(
            rng, table, (math.ceil(height / cell), math.ceil(width / cell)), cell=cell, sigma=0.9
        )
        for cell in 0.9 * 1.27 ** np.arange(n_levels)  # no centre lies on another level's edge
    ]
    shared = VoteTable(**table)
    return levels, [level.accumulator(shared) for level in levels]


def naive_loop(levels, count, support, relative_support, removal):
    """Rescores every cell of every level at every step."""
    still_open = [np.ones(level.entries[0].shape) for level in levels]
    for _ in range(count):
        scores = [level.scores() * mask for level, mask in zip(levels, still_open, strict=True)]
        best = np.argmax([level.max() for level in scores])
        level, score = levels[best], scores[best].max()
        if score == 0:
            return
        group, y, x = np.unravel_index(scores[best].argmax(), scores[best].shape)
        box, by_position, by_instance, by_entry = level.backproject(group, y, x)
        supports = by_position > max(support, relative_support * score)
        reach = math.ceil(2 * level.sigma - 0.5)
        still_open[best][max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1] = 0
        for each in levels:
            each.weaken(supports, level.cell, removal)
        yield score, group, box, level.cell, by_position * supports, by_instance, by_entry


def dense(shares, size):
    assert len(set(shares["index"])) == len(shares)
    return np.bincount(shares["index"], shares["weight"], size)


@given(generators, st.integers(1, 4), st.sampled_from([(0, 0), (0.05, 0), (0, 0.02)]), removals)
def test_the_loop_equals_a_naive_one(rng, n_levels, thresholds, removal):
    levels, accumulators = pyramid(rng, n_levels)
    loop = GreedyLoop(accumulators, PATCH, *thresholds, removal)
    loop.run(4, 0)
    scores, groups, boxes, support, instances, entries = loop.result()
    expected = list(naive_loop(levels, 4, *thresholds, removal))
    assert len(scores) == len(expected) > 0
    for i, (score, group, box, cell, by_position, by_instance, by_entry) in enumerate(expected):
        assert_scores(scores[i], score)
        assert groups[i] == group
        np.testing.assert_allclose(boxes[i], box, atol=1e-3)
        assert_scores(dense(instances[i], 5), by_instance)
        assert_scores(dense(entries[i], 400), by_entry)
        y, x = np.nonzero(by_position)
        patches = np.sort(support[i], order=["y", "x"])
        assert_scores([patches["x"], patches["y"]], (np.array([x, y]) + 0.5) * cell)
        assert_scores(patches["side"], PATCH * cell)
        assert_scores(patches["weight"], by_position[y, x])
    for level, accumulator in zip(levels, accumulators, strict=True):
        assert_scores(accumulator.scores(), level.scores())


@given(generators, st.sampled_from([1, 3, 32]), removals)
def test_a_peaks_traces_add_up_to_its_score(rng, groups, removal):
    levels, accumulators = pyramid(rng, 2, groups)
    loop = GreedyLoop(accumulators, PATCH, 0, 0, removal)
    loop.run(6, 0)
    scores, groups, _, support, instances, entries = loop.result()
    assert len(scores) > 0
    assert (np.diff(scores) <= 0).all()
    for i, score in enumerate(scores):
        assert_scores(support[i]["weight"].sum(), score)
        assert_scores(entries[i]["weight"].sum(), score)
        assert_scores(levels[0].table["latent"][groups[i]] @ dense(instances[i], 5), score)


@given(generators, st.sampled_from([1, 4, 9]), st.sampled_from([0.3, 1]))
def test_removal_is_exact(rng, groups, removal):
    """What is left equals, bit for bit, a level on which the removed voters were weak at first."""
    (level,), _ = pyramid(rng, 1, groups)
    weights = np.ones(level.entries.shape, np.float32)
    accumulator = level.accumulator(weights=weights)
    loop = GreedyLoop([accumulator], PATCH, 0, 0.01, removal)
    loop.run(1, 0)
    patches = loop.result()[3][0]
    assert len(patches) > 0
    rows, columns = ((patches[axis] / level.cell).astype(int) for axis in "yx")
    weights[:, rows, columns] = 1 - removal
    np.testing.assert_array_equal(accumulator.scores(), level.accumulator(weights=weights).scores())


@given(st.integers(0, 2**32))
def test_the_loop_resumes_and_stops_at_a_floor(seed):
    def scores(*runs):
        loop = GreedyLoop(pyramid(np.random.default_rng(seed), 2)[1], PATCH, 0, 0.02, 0.5)
        for count, floor in runs:
            loop.run(count, floor)
        assert len(loop) == len(loop.result()[0])
        return loop.result()[0].tolist()

    whole = scores((3, 0))
    assert scores((1, 0), (3, 0)) == whole
    assert scores((100, (whole[1] + whole[2]) / 2)) == whole[:2]
    assert scores((100, whole[0])) == scores((0, 0)) == []


@pytest.mark.parametrize(("support", "removal"), [(0, 1), (0, 0), (1e9, 1)])
def test_the_loop_ends_even_if_nothing_is_removed(support, removal):
    levels, accumulators = pyramid(np.random.default_rng(0), 2)
    loop = GreedyLoop(accumulators, PATCH, support, 0, removal)
    loop.run(10**9, 0)
    assert 0 < len(loop) < sum(level.entries[0].size for level in levels)
    assert np.isfinite(loop.result()[2]).all()
