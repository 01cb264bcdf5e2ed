import json

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.special import expit

from houghkit.components import Context, LabelledHypotheses
from houghkit.components.context import Cancelled
from houghkit.components.latent_tools import objective, weights_by_epoch
from houghkit_plugins.latent._objective import Objective
from houghkit_plugins.latent.gradient import Gradient, precision_slope
from houghkit_plugins.latent.isa import ISA, quantise, vote_scale
from tests.plugins.latent.planted import make_instances, planted_hypotheses

SMALL_ISA = ISA(particles=40, epochs=12, steps=25)
LEARNERS = [SMALL_ISA, attrs.evolve(SMALL_ISA, generalised=False), Gradient()]
every_learner = pytest.mark.parametrize("learner", LEARNERS, ids=["isa", "disjoint", "gradient"])
VIEWS = np.arange(24) % 3


def equation_5(scores, positive):
    at_least = scores[None, :] >= scores[positive, None]
    return np.mean(at_least[:, positive].sum(axis=1) / at_least.sum(axis=1))


@pytest.fixture(scope="module")
def planted():
    hypotheses = planted_hypotheses(VIEWS, 300, 900, density=0.6, contrast=10)
    return make_instances(len(VIEWS), hypotheses=hypotheses)


@given(
    seed=st.integers(0, 999),
    positives=st.integers(1, 200),
    negatives=st.integers(0, 300),
    shape=st.tuples(st.integers(1, 4), st.integers(1, 100)),
    top=st.sampled_from([1, 3, 65535]),
    levels=st.sampled_from([2, 256]),
)
def test_compiled_objective_is_equation_5(seed, positives, negatives, shape, top, levels):
    rng = np.random.default_rng(seed)
    n = positives + negatives
    votes = rng.integers(top + 1, size=(shape[1], n)) * (rng.random(n) < 0.8)
    votes >>= rng.integers(2, size=n) * rng.integers(12)
    matrices = rng.integers(levels, size=(6, *shape), dtype=np.uint8)
    matrices[1::2] = matrices[::2]
    matrices[1::2, -1, -1] ^= 1
    expected = [equation_5((w @ votes).max(axis=0), np.arange(n) < positives) for w in matrices]
    found = Objective(votes.astype(np.uint16), positives, shape[0])(matrices)
    np.testing.assert_allclose(found, expected, rtol=1e-12)


@given(seed=st.integers(0, 999))
def test_recorded_objective_is_equation_5(seed):
    rng = np.random.default_rng(seed)
    votes, weights = rng.integers(3, size=(50, 4)), rng.integers(2, size=(2, 4))
    positive = rng.permutation(50) < 10
    found = objective(weights, LabelledHypotheses(csr_array(votes, dtype="f4"), positive))
    assert found == pytest.approx(equation_5((weights @ votes.T).max(axis=0), positive))


@pytest.mark.parametrize("size", [1e-20, 1, 1e20])
@pytest.mark.parametrize("n", [5, 2000])
def test_quantised_votes_rank_alike_at_any_scale(size, n):
    found = planted_hypotheses(np.arange(n) % 2, 50, 150, density=1)
    hypotheses = LabelledHypotheses(found.votes * np.float32(size), found.positive)
    votes = quantise(hypotheses, np.argsort(~found.positive), vote_scale(hypotheses))
    (value,) = Objective(votes, 50, 1)(np.full((1, 1, n), 255, np.uint8))
    assert value == pytest.approx(objective(np.ones((1, n)), found), abs=1e-3)


def test_slope_is_the_gradient_of_the_smooth_precision():
    rng = np.random.default_rng(0)
    positive = np.arange(80) < 25
    scores = rng.normal(size=80) + positive
    width = 0.5 * scores.std()

    def smooth(scores):
        above = expit((scores[None, :] - scores[positive, None]) / width)
        return np.mean((above[:, positive].sum(axis=1) + 0.5) / (above.sum(axis=1) + 0.5))

    expected = np.array([(smooth(scores + d) - smooth(scores)) / 1e-6 for d in np.eye(80) * 1e-6])
    found = precision_slope(scores, positive, np.ones(80), 0.5)
    np.testing.assert_allclose(found, expected, atol=0.03 * np.abs(expected).max())


@every_learner
def test_recovers_planted_groups(learner, planted):
    grouping = learner.fit(planted, Context(jobs=1))
    weights = grouping.weights
    assert 0 <= weights.min() <= weights.max() <= 1
    pairs = set(zip(weights.argmax(axis=0), VIEWS, strict=True))
    assert len(pairs) == len({group for group, _ in pairs}) == 3
    held_out = planted_hypotheses(VIEWS, 300, 900, seed=1, density=0.6, contrast=10)
    assert objective(weights, held_out) > objective(np.ones((1, 24)), held_out) + 0.15
    assert grouping.record["ap"] > grouping.record["ap_marginal"]


@pytest.mark.parametrize("learner", [ISA(particles=9, epochs=2, steps=9), Gradient(steps=5)])
def test_same_for_any_jobs(learner, planted):
    one, two, three = (learner.fit(planted, Context(jobs=jobs)) for jobs in (1, 2, 3))
    assert one.weights.tolist() == two.weights.tolist() == three.weights.tolist()
    assert one.record == two.record == three.record
    assert learner.fit(planted, Context(seed=1)).weights.tolist() != one.weights.tolist()


def test_isa_returns_the_best_epoch_on_all_hypotheses(planted):
    learner = ISA(generalised=False, particles=5, epochs=12, steps=4, min_negatives=3)
    grouping = learner.fit(planted, Context(jobs=1))
    record = json.loads(json.dumps(grouping.record))
    history = weights_by_epoch(record)
    assert [objective(w, planted.hypotheses()) for w in history] == record["ap_by_epoch"]
    assert record["ap"] == max(record["ap_by_epoch"])
    assert set(np.unique(history)) == {0, 1}
    assert (history.sum(axis=1) == 1).all()


def test_isa_selection_probabilities():
    values = np.tile([0.5, 0.5 - np.log(2)], 20000)  # fitness 1 and 1/2
    parents = ISA().select(values, 1, np.random.default_rng(0))
    stay = np.array([0.6, 0.3]) / 2
    assert np.mean(parents % 2) == pytest.approx(stay[1] + (1 - stay.sum()) / 3, abs=0.01)
    assert len(set(ISA(survival=1).select(np.ones(50), 1, np.random.default_rng(0)))) == 50


@pytest.mark.parametrize(
    ("votes", "positive", "reason"),
    [
        (1, [0, 0], "no positive"),
        (1, [1, 1], "no negative"),
        (0, [0, 1], "no votes"),
        (1, [], "no"),
    ],
)
@every_learner
def test_nothing_to_rank_gives_plain_voting(learner, votes, positive, reason):
    votes = csr_array(np.full((len(positive), 4), votes, np.float32))
    hypotheses = LabelledHypotheses(votes, np.array(positive, bool))
    grouping = learner.fit(make_instances(4, hypotheses=hypotheses), Context())
    assert grouping.weights.tolist() == [[1, 1, 1, 1]]
    assert grouping.record["skipped"].startswith(reason)


@pytest.mark.parametrize("votes", [[[1], [1]], [[0, 0], [1, 2]], [[1, 2], [0, 0]]])
@pytest.mark.parametrize("learner", [ISA(particles=1, epochs=1, steps=2), Gradient(steps=3)])
def test_fewer_instances_than_groups(learner, votes):
    n = len(votes[0])
    hypotheses = LabelledHypotheses(csr_array(votes, dtype="f4"), np.array([True, False]))
    weights = learner.fit(make_instances(n, hypotheses=hypotheses), Context()).weights
    assert weights.shape == (n, n)
    assert ((weights >= 0) & (weights <= 1)).all()


@every_learner
def test_stops_when_cancelled(learner, planted):
    context = Context(jobs=2)
    with pytest.raises(ZeroDivisionError):
        context.map(lambda x: 1 / x, [0, 0])
    with pytest.raises(Cancelled):
        learner.fit(planted, context)
