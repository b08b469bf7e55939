import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F

from hf_rove import RoveConfig, RoveForSequenceClassification, RoveForTokenClassification, RoveModel
from hf_rove.encoders import ENCODERS
from hf_rove.presets import PRESETS
from hf_rove.texts import Texts
from hf_rove.words.alphabet import starts_of

LENGTHS = [3, 0, 1, 150, 2, *[5] * 20]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("name", ENCODERS)
def test_a_text_gives_the_same_alone_as_in_a_batch(name):
    layer, states = ENCODERS[name](6, 0.0), torch.randn(sum(LENGTHS), 6)
    alone = [layer(own, np.array([0, len(own)])) for own in states.split(LENGTHS)]
    together = layer(states, starts_of(LENGTHS))
    torch.testing.assert_close(together, torch.cat(alone))
    with torch.no_grad():
        torch.testing.assert_close(layer(states, starts_of(LENGTHS)), together)


def test_the_stacked_bilstm_is_torchs():
    layer, theirs = ENCODERS["stacked_bilstm"](4, 0.0), nn.LSTM(4, 4, 2, bidirectional=True)
    for depth, cells in enumerate(layer.cells):
        for cell, suffix in zip(cells, ("", "_reverse"), strict=True):
            for name, weight in cell.named_parameters():
                getattr(theirs, f"{name[:-1]}{depth}{suffix}").data = weight.data
    states = torch.randn(7, 4)
    torch.testing.assert_close(layer(states, np.array([0, 7])), layer.output(theirs(states)[0]))


def test_the_cnn_is_torchs_convolution_and_pooling():
    layer, states = ENCODERS["cnn"](4, 0.0), torch.randn(9, 4)
    rows = layer.mapping[1](layer.mapping[0](states).relu()).relu().T
    for dense, size in zip(layer.filters, (3, 5, 3), strict=True):
        filters = dense.weight.unflatten(1, (size, 4)).transpose(1, 2)
        rows = F.conv1d(rows, filters, dense.bias, padding="same").relu()
    expected = layer.output(F.max_pool1d(rows, 3, 1, 1).T)
    torch.testing.assert_close(layer(states, np.array([0, 9])), expected)


def test_a_stream_gives_what_the_whole_text_gives(build):
    model, words = build(encoder="sru", rerank_after=0), ["my", "invoce", "is", "late", "agian"]
    stream = model.stream()
    parts = [stream.feed(words[0])[None], stream.feed([]), stream.feed(words[1:4])]
    rows = np.concatenate([*parts, list(map(stream.feed, words[4:]))])
    assert rows == pytest.approx(model.read(Texts.of([words])).states.detach().numpy(), abs=1e-5)
    with pytest.raises(ValueError, match="never looks ahead"):
        build().stream()


def test_m_alone_is_blind_to_order_and_no_context_to_neighbours():
    bag = RoveModel(RoveConfig(preset="thesis_m_alone"))
    assert bag.encode("stop now") == pytest.approx(bag.encode("pots won"), abs=1e-5)
    bare = RoveModel(RoveConfig(preset="thesis_no_context")).eval()
    states = bare.read(Texts.of([["a", "cat"], ["cat", "naps"]])).states
    assert states[1].equal(states[2])


def test_a_setting_wins_over_the_preset_even_at_its_default():
    config = RoveConfig(preset="thesis", hidden_size=256, num_hidden_layers=2)
    assert (config.hidden_size, config.num_hidden_layers, config.encoder) == (256, 2, "bisru")


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_saves_and_loads(preset, small, tmp_path):
    head = RoveForTokenClassification if "crf" in preset else RoveForSequenceClassification
    model = head(RoveConfig(preset=preset, **small)).eval()
    model.save_pretrained(tmp_path)
    texts, loaded = Texts.of([["teh", "Soup"], [], ["x"]]), head.from_pretrained(tmp_path)
    with loaded.predicting():
        logits = loaded.logits(texts)
    torch.testing.assert_close(logits, model.logits(texts))
    assert [w.requires_grad for w in loaded.parameters()] == [
        w.requires_grad for w in model.parameters()
    ]


def test_a_frozen_checkpoint_stays_while_its_gru_learns(checkpoint):
    model = RoveForSequenceClassification.from_pretrained(checkpoint, preset="vectors_gru")
    model.train().logits(Texts.of([["my", "invoice"]])).sum().backward()
    assert all(weight.grad is None for weight in model.rove.parameters())
    assert model.context.encoder.cells[0][0].weight_hh_l0.grad.shape == (3 * 256, 256)
