import numpy as np
import pytest
import torch
from torch.nn import functional as F

from hf_rove import RoveConfig, RoveModel
from hf_rove.words.alphabet import N_SLOTS, SLOTS
from hf_rove.words.embedders import EMBEDDERS
from spacy_rove.baselines.word_vectors import as_model, floret_model, train_floret, train_vectors


def model_with(embedder):
    torch.manual_seed(0)
    model = RoveModel(RoveConfig(embedder=embedder, hidden_size=16, n_buckets=64))
    model.add_words(["the soup"])
    if model.words.lexicon is not None:
        torch.nn.init.normal_(model.words.lexicon.vectors.weight)
    return model.eval()


def test_a_table_knows_only_its_words():
    soup, capital, typo, other = model_with("table").words.embed(["soup", "Soup", "suop", "x"])[0]
    assert soup.equal(capital) and typo.equal(other) and not soup.equal(typo)


def test_the_character_cnn_is_torchs_convolution():
    embedder, words = model_with("table_cnn").words, ["a", "Soup", "", "longer"]
    filters = embedder.filters.weight.unflatten(1, (5, -1)).transpose(1, 2)
    for word, vector in zip(words, embedder.embed(words).vectors, strict=True):
        expected = torch.zeros(6)
        if word:
            ids = [1 + int(SLOTS[ord(c.lower())]) + N_SLOTS * c.isupper() for c in word]
            characters = embedder.characters(torch.tensor(ids)).T
            expected = (
                F.conv1d(characters, filters, embedder.filters.bias, padding=2).relu().amax(1)
            )
        torch.testing.assert_close(vector[10:], expected)


@pytest.mark.parametrize("embedder", sorted(set(EMBEDDERS) - {"rove"}))
def test_they_save_and_load(embedder, tmp_path):
    model, texts = model_with(embedder), ["the suop", "", "суп"]
    model.save_pretrained(tmp_path)
    assert (RoveModel.from_pretrained(tmp_path).encode(texts) == model.encode(texts)).all()


def test_subwords_are_gensims_fasttext(tickets):
    rows = [row["text"].split() for row in tickets]
    theirs, words = train_vectors(rows, True, vector_size=8), ["invoice", "invoce", "счёт", "x"]
    ours = as_model(theirs).words.embed(words).vectors
    torch.testing.assert_close(ours - ours[0], torch.from_numpy(theirs[words] - theirs[words[0]]))


def test_floret_is_florets_own(tickets):
    theirs = train_floret([row["text"].split() for row in tickets], dim=8, bucket=99)
    words = ["invoice", "invoce", "счёт", "x"]
    ours = floret_model(theirs).words.embed(words).vectors
    expected = torch.stack([torch.from_numpy(theirs.get_word_vector(word)) for word in words])
    torch.testing.assert_close(ours - ours[0], expected - expected[0])


def test_a_cased_table_tells_capitals_apart():
    model = RoveModel(RoveConfig(embedder="table", hidden_size=8, cased=True)).eval()
    assert model.add_words(["Bill paid the bill"]) == ["Bill", "paid", "the", "bill"]
    name, noun = model.words.embed(["Bill", "bill"]).vectors
    assert not name.equal(noun)


def test_the_text_cnn_is_torchs_strided_convolution():
    embedder = RoveModel(RoveConfig(preset="char_cnn", hidden_size=8)).words
    text = "a long day out in the rain "
    characters = embedder.characters(torch.tensor([1 + int(SLOTS[ord(c)]) for c in text])).T
    filters = embedder.filters.weight.unflatten(1, (15, -1)).transpose(1, 2)
    expected = F.conv1d(characters, filters, embedder.filters.bias, 2, 7).relu().amax(1)
    vectors = embedder(["before", *text.split(), "after"], np.array([0, 1, 8, 9]))[0].vectors
    torch.testing.assert_close(vectors[1:8].amax(0), expected)
