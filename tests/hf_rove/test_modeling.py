import copy
import pickle
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from hf_rove import Noise, RoveConfig, RoveModel, RoveTokenizer
from hf_rove.words import cache

TEXTS = ["the wman sent my invoce", "", "Привет, мир 😀 \ud800", "x" * 100_000, "a", " \n"]


def uncached(model, texts):
    """With gradients on, no cache and no prediction kernel is used."""
    pooled = model(**RoveTokenizer()(texts, padding=True, return_tensors="pt")).pooler_output
    return torch.nn.functional.normalize(pooled).detach().numpy()


@pytest.fixture
def noisy(tickets):
    return [
        text
        for seed in (0, 1, 2)
        for text in Noise(0.2, seed).batch([row["text"] for row in tickets])
    ]


def test_any_text_gets_a_unit_vector(build):
    model = build()
    vectors = model.encode(TEXTS)
    assert vectors.dtype == np.float32
    assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert model.encode([]).shape == (0, 32)
    with pytest.raises(ValueError, match="must be a string, not None"):
        model.encode(["fine", None])


@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_a_vector_does_not_depend_on_its_batch_or_the_cache(build, noisy, precision):
    model, texts = build(precision=precision), noisy + TEXTS[:3]
    together = model.encode(texts)
    alone = np.concatenate([model.clear_cache() or model.encode([text]) for text in texts[::8]])
    for other, own in ((alone, together[::8]), (uncached(model, texts), together)):
        if precision == "float32":
            assert_allclose(own, other, atol=1e-5)
        assert (own * other).sum(1).min() > 0.999


@pytest.mark.parametrize("side", ["left", "right"])
def test_padding_changes_nothing(build, side):
    model, tokenizer = build(), RoveTokenizer(padding_side=side)
    batch = tokenizer(["my invoce", TEXTS[0]], padding=True, return_tensors="pt")
    padded = model(**batch).last_hidden_state[0, batch["attention_mask"][0].bool()]
    alone = model(**tokenizer("my invoce", return_tensors="pt")).last_hidden_state[0]
    torch.testing.assert_close(padded, alone)


def test_composed_and_decomposed_accents_agree(build):
    forms = [unicodedata.normalize(form, "İşçi déjà ёж") for form in ("NFC", "NFD")]
    assert_allclose(*build().encode(forms), atol=1e-6)


@pytest.mark.parametrize("precision", ["float32", "int8"])
@pytest.mark.parametrize("change", ["step", "fused step", "load", "new word"])
def test_the_cache_is_never_stale(build, precision, change):
    model, texts = build(precision=precision), ["the wman sent zorblax", "crsh"]
    before = model.encode(texts)
    if change == "load":
        model.load_state_dict(
            {
                k: v + 0.1 * v.roll(1, 0) if "weight" in k else v
                for k, v in model.state_dict().items()
            }
        )
    elif change == "new word":
        model.add_words(["zorblax crsh"])
    else:
        optimizer = torch.optim.Adam(model.parameters(), 0.05, fused=change == "fused step")
        model(**RoveTokenizer()(texts[0], return_tensors="pt")).pooler_output.sum().backward()
        model.encode(texts)
        optimizer.step()
    after = model.encode(texts)
    assert not np.allclose(after, before, atol=1e-3)
    assert np.array_equal(after, copy.deepcopy(model).encode(texts))


def test_threads_and_a_full_cache_change_nothing(build, noisy, monkeypatch):
    model = build()
    expected = model.encode(noisy)
    monkeypatch.setattr(cache, "CAPACITY", 16)
    model.clear_cache()
    with ThreadPoolExecutor(4) as pool:
        assert_allclose(np.stack(list(pool.map(model.encode, noisy))), expected, atol=1e-5)


def test_a_model_pickles(build):
    model = build()
    expected = model.encode(TEXTS)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).encode(TEXTS), expected)


def test_the_thesis_preset_sees_bme_alone():
    model = RoveModel(RoveConfig(preset="thesis"))
    same, swapped, other = model.encode(["information", "Infomration", "informatics"])
    assert len(same) == 300
    assert_allclose(same, swapped, atol=1e-6)
    assert not np.allclose(same, other, atol=1e-3)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"encoder": "rnn"}, "encoder is 'rnn'; choose from gated_bisru"),
        ({"hidden_size": 1}, "hidden_size is 1; give a whole number from 2"),
        ({"preset": "paper"}, "choose from default, thesis"),
    ],
)
def test_a_wrong_setting_is_named(setting, message):
    with pytest.raises(ValueError, match=message):
        RoveConfig(**setting)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float64])
def test_other_dtypes_give_the_same_vectors(build, noisy, dtype):
    assert (build().to(dtype).encode(noisy) * build().encode(noisy)).sum(1).min() > 0.99


def test_a_batch_with_no_words_has_gradients_too(build):
    assert_allclose(uncached(build(), [""]), build().encode([""]))


def test_threads_get_no_dropout_from_a_model_in_training(build, noisy):
    model = build().train()
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda n: model.encode(noisy[:n], 8)[0], range(1, 200, 9)))
    assert model.training and np.array_equal(results, [model.encode(noisy[0])] * len(results))
