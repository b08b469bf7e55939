import numpy as np
import pytest
import pyttb
import tensorly
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import kl_div
from tensorly.decomposition import non_negative_parafac_hals

from hf_rove.clauses.factorization import factorize


@pytest.fixture
def dense():
    random = np.random.default_rng(0)
    parts = [random.gamma(0.5, size=(size, 3)) for size in (7, 6, 5, 4)]
    return random.poisson(6 * np.einsum("ir,jr,kr,lr->ijkl", *parts)).astype(float)


def ours(dense, **settings):
    factors = factorize(np.argwhere(dense), dense[dense > 0], 3, rounds=300, **settings)
    return factors.values(np.argwhere(dense >= 0)).reshape(dense.shape)


def test_kl_fits_as_well_as_pyttb(dense):
    np.random.seed(0)
    theirs = pyttb.cp_apr(pyttb.tensor(dense).to_sptensor(), 3, printitn=0)[0].full().data
    assert kl_div(dense, ours(dense)).sum() == pytest.approx(kl_div(dense, theirs).sum(), rel=1e-3)
    assert ours(dense) == pytest.approx(theirs, abs=0.1)


def test_least_squares_fits_as_well_as_tensorly(dense):
    theirs = tensorly.cp_to_tensor(non_negative_parafac_hals(dense, 3, 200, random_state=0))
    assert ours(dense, loss="least_squares") == pytest.approx(theirs, abs=0.1)


def test_the_papers_toy_example():
    girl, boy, biologist, gather, study, mushrooms, berries = 0, 1, 2, 0, 1, 0, 1
    seen = [(girl, gather, mushrooms), (boy, gather, mushrooms), (boy, gather, berries)]
    factors = factorize([*seen, (biologist, study, mushrooms)], np.ones(4), 2, loss="least_squares")
    asked = [(girl, gather, berries), (biologist, study, mushrooms), (biologist, gather, berries)]
    assert factors.values(asked) == pytest.approx([0.447, 1, 0], abs=1e-3)


@given(st.sets(st.tuples(*[st.integers(0, 5)] * 6), min_size=1, max_size=20), st.integers(1, 9))
def test_kl_keeps_every_axiss_totals(entries, rank):
    indices, values = np.array(sorted(entries)), np.arange(1.0, len(entries) + 1)
    factors = factorize(indices, values, rank, rounds=5)
    for column, matrix in zip(indices.T, factors.matrices, strict=True):
        assert matrix @ factors.weights == pytest.approx(np.bincount(column, values), abs=1e-3)


def test_a_huge_shape_costs_nothing():
    factors = factorize([[0] * 6, [99_999] * 6], [1, 3], 2, rounds=8)
    assert factors.values([[99_999] * 6]) == pytest.approx([3], rel=1e-3)


@pytest.mark.parametrize(("indices", "values"), [([[-1]], [1]), ([[0]], [np.nan]), ([[0]], [1, 2])])
def test_bad_entries_are_refused(indices, values):
    with pytest.raises(ValueError, match="indices"):
        factorize(indices, values, 2)
