"""The fused kernels against the torch modules that define the model."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from hf_rove import Noise, RoveForSequenceClassification, RoveForTokenClassification
from hf_rove.engine.linear import NO_NORM, apply, pack
from hf_rove.texts import Texts

SIZES = st.integers(1, 140)


def rounded(rows):
    scales = rows.abs().amax(1, keepdim=True) / 127
    return (rows * (1 / scales)).round().double() * scales


@given(
    n_rows=st.integers(0, 110),
    n_inputs=SIZES,
    n_outputs=SIZES,
    int8=st.booleans(),
    add=st.booleans(),
)
def test_a_product_is_torchs_and_writes_only_its_own(n_rows, n_inputs, n_outputs, int8, add):
    torch.manual_seed(n_rows)
    rows, weight, bias = (
        torch.randn(n_rows, n_inputs),
        torch.randn(n_outputs, n_inputs),
        torch.randn(n_outputs),
    )
    guarded = np.full((n_rows + 8, n_outputs), 7, np.float32)
    apply(rows.numpy(), NO_NORM, pack(weight, bias, int8), guarded[1 : n_rows + 1], add)
    exact = rounded if int8 else torch.Tensor.double
    expected = exact(rows) @ exact(weight).T + bias + 7 * add
    assert np.abs(guarded[1 : n_rows + 1] - expected.numpy()).max(initial=0) < (
        0.1 if int8 else 1e-4
    )
    assert (guarded[0] == 7).all() and (guarded[n_rows + 1 :] == 7).all()


@pytest.mark.parametrize("features", ["+avx,+avx2,+fma", ""])
def test_other_processors_get_the_same_products(features, tmp_path):
    if features and not torch.cpu.get_capabilities().get("avx2"):
        pytest.skip("this processor has no AVX2")
    script = """
import numpy as np, torch
from hf_rove.engine.linear import *
torch.manual_seed(0)
rows, weight, out = torch.randn(9, 35), torch.randn(21, 35), floats(9, 21)
for int8 in (False, True):
    apply(rows.numpy(), NO_NORM, pack(weight, torch.zeros(21), int8), out, False)
    assert COLUMNS == 16 and np.abs(out - (rows @ weight.T).numpy()).max() < 1e-4 + 0.3 * int8
"""
    cpu = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": features}
    subprocess.run([sys.executable, "-c", script], env=os.environ | cpu, check=True)


@pytest.fixture
def texts(tickets):
    """Short and empty texts, and some that span several chunks."""
    words = " ".join(Noise(0.2).batch([row["text"] for row in tickets] * 4, range(360))).split()
    lengths = [0, 1, 95, 96, 97, 0, 3, 400, *[7] * 100, 0]
    return Texts(words[: sum(lengths)], np.cumsum([0, *lengths]))


@pytest.mark.parametrize("n_threads", [1, 2])
@pytest.mark.parametrize("head", [RoveForSequenceClassification, RoveForTokenClassification])
@pytest.mark.parametrize(
    "settings", [{}, {"hidden_size": 33, "pooling": "mean", "rerank_after": 0}]
)
def test_fused_prediction_is_the_modules(build, texts, head, settings, n_threads, request):
    request.addfinalizer(lambda before=torch.get_num_threads(): torch.set_num_threads(before))
    torch.set_num_threads(n_threads)
    model = build(head, **settings)
    with model.predicting():
        assert model.rove.fused()
        logits, reading = model.logits(texts), model.rove.read(texts)
    expected = model.rove.read(texts)
    torch.testing.assert_close(reading.states, expected.states, atol=1e-4, rtol=0)
    torch.testing.assert_close(reading.scores.softmax(1), expected.scores.softmax(1))
    torch.testing.assert_close(logits, model.logits(texts), atol=1e-4, rtol=0)


@given(st.lists(st.text(st.characters(codec=None), max_size=90), max_size=5))
def test_any_words_are_read_alike_by_both_paths(shared_model, words):
    texts = Texts.of([words, words[:1]])
    with shared_model.predicting():
        states = shared_model.read(texts).states
    torch.testing.assert_close(states, shared_model.read(texts).states, atol=1e-4, rtol=0)


@pytest.mark.parametrize("starts", [[0, 9], [1, 2], [0, 3, 1, 2], []])
def test_wrong_starts_never_reach_a_kernel(build, starts):
    with pytest.raises(ValueError, match="must rise from 0 to 2"), torch.no_grad():
        build().read(Texts(["a", "b"], np.array(starts, np.int64)))


class Doubled(torch.nn.Module):
    """Stands for another library's wrapper, which shows the weights of the layer inside."""

    def __init__(self, inner):
        super().__init__()
        self.inner, self.weight, self.bias = inner, inner.weight, inner.bias

    def forward(self, rows):
        return 2 * self.inner(rows)


@pytest.mark.parametrize("place", ["classifier", "rove.layers.0.gates", "rove.words.mlp.1"])
def test_a_layer_that_a_user_swaps_in_is_run(build, texts, place):
    model = build(RoveForSequenceClassification)
    with torch.no_grad():
        model.logits(texts)
        model.set_submodule(place, Doubled(model.get_submodule(place)))
        logits = model.logits(texts)
    torch.testing.assert_close(logits, model.logits(texts), atol=1e-4, rtol=0)


def test_a_classifier_of_the_wrong_width_never_reaches_a_kernel(build, texts):
    model = build(RoveForSequenceClassification)
    model.classifier = torch.nn.Linear(3, 2)
    with pytest.raises(RuntimeError, match="cannot be multiplied"), torch.no_grad():
        model.logits(texts)


def test_a_head_sees_a_step_that_moved_only_some_rows_of_a_table(build, texts):
    model = build(RoveForSequenceClassification)
    table = model.rove.words.lexicon.vectors.weight
    with torch.no_grad():
        model.logits(texts)
    model.logits(texts).sum().backward()
    table.data[1:] -= table.grad[1:].sign()
    with torch.no_grad():
        logits = model.logits(texts)
    torch.testing.assert_close(logits, model.logits(texts), atol=1e-4, rtol=0)
