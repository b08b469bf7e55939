import numpy as np
import pytest
import torch
from datasets import Dataset
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import entropy
from sklearn.decomposition import PCA, KernelPCA, SparsePCA, dict_learning

from hf_rove import Projection, RoveForSequenceClassification
from hf_rove.projection.components import pca, sparse_codes, standardize
from hf_rove.projection.core import METHODS, fuse
from hf_rove.texts import Texts


def words(n, width, seed=0):
    """A falling spectrum around a mean, as real word vectors have."""
    random = np.random.default_rng(seed)
    axes = np.linalg.qr(random.normal(size=(width, width)))[0]
    spread = random.normal(size=(n, width)) / np.arange(1, width + 1) ** 0.7
    return (spread @ axes + 0.1 * random.normal(size=width)).astype(np.float32)


def cosines(first, second):
    return np.abs((first * second).sum(1)) / np.prod(np.linalg.norm([first, second], axis=2), 0)


@pytest.mark.parametrize("shape", [(12, 40), (90, 130), (130, 130), (700, 130), (300, 24)])
def test_pca_is_scikit_learns(shape):
    matrix = words(*shape)
    theirs = PCA(6, svd_solver="full").fit_transform(matrix.T.astype(float)).T / shape[0] ** 0.5
    theirs *= np.sign(theirs @ matrix.mean(0))[:, None]
    assert Projection(6, "pca", keep_mean=False)(matrix) == pytest.approx(theirs, abs=2e-4)


def test_repeated_eigenvalues_are_all_found():
    ours = Projection(6, "pca", keep_mean=False)(np.eye(100)[:80])
    assert np.square(ours).sum(1) == pytest.approx(np.full(6, 1 / 80), rel=1e-3)


def test_kernel_pca_is_scikit_learns():
    matrix = words(60, 90)
    theirs = KernelPCA(5, kernel="rbf").fit_transform(standardize(matrix)[0].T).T
    assert cosines(Projection(5, "kernel_pca", keep_mean=False)(matrix), theirs).min() > 0.9999


def test_sparse_pca_is_scikit_learns_on_separate_topics():
    random = np.random.default_rng(0)
    topics = np.repeat(random.normal(size=(3, 64)) * [[1.3], [1], [0.8]], [14, 10, 7], 0)
    matrix = topics + 0.1 * random.normal(size=topics.shape)
    theirs = SparsePCA(3, random_state=0).fit_transform(standardize(matrix.astype("f4"))[0].T).T
    assert cosines(Projection(3, "sparse_pca", keep_mean=False)(matrix), theirs).min() > 0.99


@pytest.mark.filterwarnings("ignore:Objective did not converge")
def test_sparse_pca_comes_near_scikit_learns_objective():
    centred, mean, _ = standardize(words(40, 48))
    atoms = pca(centred, mean, 4)
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    codes = sparse_codes(centred, atoms, 12)
    ours = np.square(centred - codes.T @ atoms).sum() / 2 + np.abs(codes).sum()
    assert ours < 1.02 * dict_learning(centred, 4, alpha=1, method="cd", random_state=0)[2][-1]


def test_fusion_weighs_by_the_softmax_of_entropy():
    results = [words(4, 9, seed) for seed in range(3)]
    weights = softmax([entropy(np.square(own).sum(1), base=2) for own in results])
    assert fuse(results) == pytest.approx(np.tensordot(weights, results, 1), abs=1e-6)


@given(st.integers(0, 80), st.integers(1, 70), st.integers(1, 12), st.sampled_from([*METHODS]))
def test_any_matrix_gives_k_rows_alone_or_in_a_batch(n, width, k, method):
    matrix, projection = words(n, width), Projection(k, method)
    rows = projection(matrix)
    assert rows.shape == (k, width) and not rows[1 + n :].any()
    assert rows[0] == pytest.approx(matrix.sum(0) / max(n, 1), abs=1e-5)
    assert np.isfinite(rows).all()
    assert np.array_equal(projection.batch([words(3, width), matrix, np.ones((2, width))])[1], rows)


def test_the_order_and_the_scale_of_the_words_carry_through():
    matrix = words(50, 32)
    assert Projection(5)(1000 * matrix[::-1]) / 1000 == pytest.approx(
        Projection(5)(matrix), abs=1e-3
    )


@pytest.mark.parametrize(
    ("matrices", "message"),
    [
        ([np.full((2, 3), np.nan)], "NaN"),
        ([np.ones(3)], "matrices"),
        ([np.ones((1, 2)), np.ones((1, 3))], "one width"),
    ],
)
def test_bad_matrices_are_refused(matrices, message):
    with pytest.raises(ValueError, match=message):
        Projection().batch(matrices)


def test_the_gradient_is_that_of_fixed_loadings():
    states = torch.from_numpy(words(9, 12)).requires_grad_()
    rows = Projection(3, "pca").of_states(states, np.array([0, 0, 9]))[1]
    centred = states - states.mean(1, keepdim=True)
    loadings = torch.linalg.svd(centred.detach())[0][:, :2].T
    fixed = loadings @ centred / 3
    fixed = torch.cat(
        [states.mean(0)[None], fixed * (fixed * rows[1:]).detach().sum(1, keepdim=True).sign()]
    )
    along = torch.from_numpy(words(3, 12, 1))
    ours, expected = (torch.autograd.grad(own, states, along)[0] for own in (rows, fixed))
    torch.testing.assert_close(ours, expected, atol=1e-4, rtol=0)


def test_the_map_gives_each_texts_projection(build):
    model, texts = build(), ["my invoce is late again", "", "a"]
    mapped = Dataset.from_dict({"text": texts}).map(Projection(3).mapper(model), batched=True)
    for text, rows in zip(texts, mapped["projection"], strict=True):
        states = model.read(Texts.of([text.split()])).states.detach()
        assert np.array(rows) == pytest.approx(Projection(3)(states), abs=1e-3)


@pytest.mark.parametrize("head_encoder", [None, "gru"])
def test_a_classifier_learns_through_it(build, tickets, head_encoder):
    settings = {"head_pooling": "projection", "projection_rows": 3, "head_encoder": head_encoder}
    model = build(RoveForSequenceClassification, num_labels=3, **settings)
    texts, labels = Texts.of(row["text"].split() for row in tickets[:30]), torch.arange(30) % 3
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(30):
        model.losses(model.logits(texts), labels, texts.starts).mean().backward()
        optimizer.step()
        optimizer.zero_grad()
    with model.predicting():
        assert model.logits(texts).argmax(1).equal(labels)
