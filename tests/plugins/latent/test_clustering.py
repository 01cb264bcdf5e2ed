from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from houghkit.components import Context
from houghkit.components.latent_tools import chi_squared_distances
from houghkit.data import Boxes, Dataset, Sample
from houghkit.errors import DataError
from houghkit_plugins.latent.aspect_ratio import AspectRatio
from houghkit_plugins.latent.marginal import Marginal
from houghkit_plugins.latent.similarity import Similarity
from houghkit_plugins.latent.views import Views
from tests.plugins.latent.planted import make_instances


def fit(learner, n, **columns):
    return learner.fit(make_instances(n, **columns), Context())


def test_marginal_is_one_group_of_all():
    assert fit(Marginal(), 3).weights.tolist() == [[1, 1, 1]]


def test_aspect_ratio_groups_run_from_tall_to_wide():
    sizes = [(40, 10), (10, 40), (5, 5), (100, 25), (1, 4), (90, 90)]
    grouping = fit(AspectRatio(3), 6, sizes=sizes)
    assert grouping.weights.tolist() == np.eye(3)[:, [2, 0, 1, 2, 0, 1]].tolist()
    assert grouping.record["aspect_ratios"] == pytest.approx([0.25, 1, 4], rel=1e-3)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n", [1, 5])
@pytest.mark.parametrize("learner", [AspectRatio(4), Similarity(4), Views()])
def test_instances_that_are_alike_form_one_group(learner, n):
    assert fit(learner, n, occurrences=np.eye(3)[[0] * n]).weights.tolist() == [[1] * n]


@given(seed=st.integers(0, 999), n=st.integers(1, 12), entries=st.integers(1, 20))
def test_distance_is_chi_squared(seed, n, entries):
    counts = np.random.default_rng(seed).poisson(0.5, (n, entries))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    a, b = shares[:, None], shares[None]
    expected = ((a - b) ** 2 / np.maximum(a + b, 1e-99)).sum(axis=2) / 2
    found = chi_squared_distances(csr_array(counts))
    np.testing.assert_allclose(found, expected, atol=1e-12)
    assert (found == found.T).all()


@pytest.mark.parametrize("linkage", ["ward", "average", "complete"])
def test_similarity_recovers_groups_and_shares_empty_instances(linkage):
    views = np.arange(30) % 3
    counts = np.random.default_rng(0).poisson(0.1 + 2 * (views[:, None] == np.arange(90) % 3))
    counts[-1] = 0
    weights = fit(Similarity(3, linkage), 30, occurrences=counts).weights
    together = weights.T @ weights
    assert (together[:-1, :-1] == (views[:-1, None] == views[:-1])).all()
    assert weights[:, -1].tolist() == [1, 1, 1]


def test_unlabelled_instances_belong_to_every_view():
    grouping = fit(Views(), 4, views=["Right", "", "Left", "Right"])
    assert grouping.record == {"names": ["Left", "Right"]}
    assert grouping.weights.tolist() == [[0, 1, 1, 0], [1, 1, 0, 1]]


def test_unlabelled_instances_can_form_a_group():
    grouping = fit(Views("own-group"), 3, views=["Right", "", "Left"])
    assert grouping.record == {"names": ["", "Left", "Right"]}
    assert grouping.weights.argmax(axis=0).tolist() == [2, 0, 1]
    assert grouping.weights.sum() == 3


def test_too_many_views_are_refused():
    with pytest.raises(DataError, match="'thing' has 65 different view labels"):
        fit(Views(), 65, views=np.arange(65).astype(str))


def test_views_refuses_data_with_no_usable_labels():
    def data(views):
        boxes = Boxes([[0, 0, 5, 5]] * 2, ["car"] * 2, ignore=[False, True], views=views)
        return Dataset((Sample(Path("a.png"), boxes, (9, 9)),), ("car",))

    Views().check(data(["Left", ""]))
    for views in (["", ""], ["", "Left"]):
        with pytest.raises(DataError, match="needs view labels"):
            Views().check(data(views))
