import numpy as np
import pytest
import torch
from torch.nn import functional as F

from hf_rove import RoveForAspectExtraction, RoveTokenizer
from hf_rove.heads.abae import Abae
from hf_rove.heads.contrastive import ContrastiveAttention
from hf_rove.training.aspects import map_aspects, sample_texts, train_aspects

SEEDS = {"billing": ["invoice"], "bug": ["crash", "error"], "shipping": ["parcel"]}
STARTS = np.array([0, 3, 4, 9])


@pytest.fixture
def words():
    torch.manual_seed(0)
    return F.normalize(torch.randn(9, 6))


def test_abae_is_equations_5_1_to_5_5(words):
    head = Abae(6, 4)
    torch.nn.init.normal_(head.aspects)
    texts = words.split([3, 1, 5])
    attention = [(text @ head.key.weight @ text.mean(0)).softmax(0) for text in texts]
    expected = 0
    for i, text in enumerate(texts):
        z = F.normalize(attention[i] @ text, dim=0)
        r = F.normalize(head.classifier(z).softmax(0) @ head.aspects, dim=0)
        for other in texts[:i] + texts[i + 1 :]:
            expected += max(0, 1 - r @ z + r @ F.normalize(other.mean(0), dim=0)) / 3
    unit = F.normalize(head.aspects)
    expected += 0.1 * torch.linalg.norm(unit @ unit.T - torch.eye(4)) ** 2
    torch.testing.assert_close(head.loss(words, torch.ones(9), STARTS), expected)
    torch.testing.assert_close(head(words, torch.ones(9), STARTS)[1], torch.cat(attention))


def test_one_telling_word_draws_the_attention(words):
    head = ContrastiveAttention(6, 3)
    head.start(words[[1, 6]])
    logits, attention = head(words, torch.ones(9), STARTS)
    assert logits.argmax(1)[[0, 2]].tolist() == [0, 1]
    assert (attention[:3].argmax(), attention[4:].argmax()) == (1, 2)


def test_every_name_gets_an_aspect_and_far_ones_get_none():
    affinities = np.array([[0.9, 0.1], [0.6, 0.5], [0.7, 0.0], [0.2, 0.1]])
    assert map_aspects(affinities) == [0, 1, 0, -1]


def test_a_long_stream_is_sampled_evenly():
    kept = np.array(sample_texts(map(str, range(120_000))), int)
    assert np.allclose(np.bincount(kept // 40_000) / 40_000, 1 / 3, atol=0.01)


@pytest.mark.parametrize("method", ["contrastive", "abae"])
def test_seeds_name_the_aspects_and_the_mapping_is_saved(tickets, tmp_path, method):
    texts = [row["text"] for row in tickets]
    model = train_aspects(texts, SEEDS, method=method, n_aspects=6, steps=20)
    model.save_pretrained(tmp_path)
    typed = ["my invoce is wrong", "the app crahsed", "where is the pakage", ""]
    inputs = RoveTokenizer()(typed, padding=True, return_tensors="pt")
    loaded = RoveForAspectExtraction.from_pretrained(tmp_path)
    with torch.no_grad():
        logits = loaded(**inputs).logits
        torch.testing.assert_close(logits, model(**inputs).logits)
    assert [loaded.labels[best] for best in logits[:3].argmax(1)] == list(SEEDS)
    torch.testing.assert_close(logits.exp().sum(1), torch.ones(4))


@pytest.mark.parametrize(
    ("texts", "settings", "message"),
    [
        (["a text", "", " ", "?"], {}, "there are 1 sentences"),
        (["a text"] * 25, {"n_aspects": 30}, "need at least 30"),
        (["a text"] * 25, {}, "2 different words"),
        ([], {"seeds": {"a": ["x"], "b": ["X"]}}, "a seed of a and of b"),
        ([], {"seeds": {"a": "food"}}, "give a list of words"),
    ],
)
def test_what_cannot_work_is_explained(checkpoint, texts, settings, message):
    with pytest.raises(ValueError, match=message):
        train_aspects(texts, checkpoint=str(checkpoint), **settings)
