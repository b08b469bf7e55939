"""Each objective on a model that is a linear layer over summed word vectors, worked out by hand."""

import math

import numpy as np
import pytest
import torch
from torch.nn import functional as F

from hf_rove import RoveConfig, RoveForSequenceClassification
from hf_rove.heads.pooling import sum_texts
from hf_rove.training.averaging import Ema
from hf_rove.training.examples import Example
from hf_rove.training.mixup import Mixup
from hf_rove.training.objectives import Fgm, GradientPenalty, Pgd, RDrop, Uda, Vat, total_loss
from hf_rove.training.step import Pass, Step

WORDS, NOISY, LABELS = ["good", "awful"], ["godo", "awfl"], torch.tensor([1, 0])


class Linear(RoveForSequenceClassification):
    def __init__(self):
        torch.manual_seed(0)
        config = RoveConfig(hidden_size=4, n_buckets=8, num_hidden_layers=0, encoder="sru")
        config.problem_type = "single_label_classification"
        super().__init__(config)
        self.rove.dropout.p = self.dropout.p = 0
        self.classifier = torch.nn.Linear(4, 2)

    def features(self, states, starts, row_starts):
        return sum_texts(states, starts)


def examples(words):
    return [Example(([word],), label) for word, label in zip(words, LABELS.tolist(), strict=True)]


@pytest.fixture
def model():
    return Linear().train()


def step_of(model, progress=0.0):
    clean, random = examples(WORDS), np.random.default_rng(0)
    return Step(Pass(model, clean), lambda: clean, lambda _: examples(NOISY), progress, random)


def parts(model):
    """The word vectors, and the direction that favours class 1."""
    weight = model.classifier.weight
    return model.rove.words.embed(WORDS).vectors, weight[1] - weight[0]


def kl(target, logits):
    p, q = target.softmax(-1), logits.softmax(-1)
    return (p * (p / q).log()).sum(-1)


@pytest.mark.parametrize(
    ("objective", "size"), [(Fgm(0.3), 0.3), (Pgd(0.3, 2, 0.1), 0.2), (Pgd(0.3, 5, 0.1), 0.3)]
)
def test_attacks_move_straight_at_the_boundary(model, objective, size):
    x, w = parts(model)
    away = (1 - 2 * LABELS[:, None]) * w / w.norm()
    moved = x + size * x.norm(dim=1, keepdim=True) * away
    expected = F.cross_entropy(model.classifier(moved), LABELS)
    torch.testing.assert_close(objective(step_of(model)), expected)


def test_gradient_penalty(model):
    x, w = parts(model)
    errors = model.classifier(x).softmax(1)[:, 1] - LABELS
    got, expected = GradientPenalty(2.0)(step_of(model)), 2 * (errors**2).mean() * (w**2).sum()
    torch.testing.assert_close(got, expected)
    weights = [model.classifier.weight, model.rove.words.spelling.weight]
    torch.testing.assert_close(*(torch.autograd.grad(loss, weights) for loss in (got, expected)))


def test_vat_finds_the_boundarys_normal(model):
    x, w = parts(model)
    move = 0.9 * x.norm(dim=1, keepdim=True) * w / w.norm()
    up, down = (kl(model.classifier(x), model.classifier(x + sign * move)) for sign in (1, -1))
    choices = [(a + b).item() / 2 for a in (up[0], down[0]) for b in (up[1], down[1])]
    got = Vat(0.9, probe=0.1)(step_of(model)).item()
    assert min(abs(got / choice - 1) for choice in choices) < 1e-3


def test_rdrop_shares_the_loss_between_two_draws(model):
    draws = torch.tensor([[[0.0, 1], [2, 0]], [[1, 0], [0.5, 0]]])
    model.classify = lambda features, left=iter(draws): next(left)
    losses = F.cross_entropy(draws[0], LABELS) + F.cross_entropy(draws[1], LABELS)
    gaps = (kl(*draws) + kl(*draws.flip(0))).mean()
    torch.testing.assert_close(total_loss(step_of(model), [RDrop(3.0)]), (losses + 3 * gaps) / 2)


@pytest.mark.parametrize("at", ["words", "hidden", "pooled"])
def test_mixup(model, at):
    x, _ = parts(model)
    soft = 0.7 * F.one_hot(LABELS) + 0.3 * F.one_hot(LABELS.flip(0))
    expected = F.cross_entropy(model.classifier(0.7 * x + 0.3 * x.flip(0)), soft)
    torch.testing.assert_close(Mixup(at).blend(step_of(model).labelled, 0.7), expected)


def test_uda_pulls_only_the_noisy_copy(model):
    clean, noisy = (model.classifier(model.rove.words.embed(w).vectors) for w in (WORDS, NOISY))
    got, expected = Uda()(step_of(model)), kl(clean.detach(), noisy).mean()
    torch.testing.assert_close(got, expected)
    bias = model.classifier.bias
    torch.testing.assert_close(*(torch.autograd.grad(loss, bias) for loss in (got, expected)))


@pytest.mark.parametrize(
    ("annealing", "share"), [("linear", 0.5), ("log", 1 - math.exp(-2.5)), ("exp", math.exp(-2.5))]
)
def test_annealing_drops_the_rows_above_its_threshold(model, annealing, share):
    step = step_of(model, progress=0.5)
    step.labelled.losses = -(0.5 + 0.5 * share + torch.tensor([0.01, -0.01])).log()
    torch.testing.assert_close(total_loss(step, [Uda(0.0, annealing)]), step.labelled.losses[1])


def test_ema():
    layer = torch.nn.Linear(1, 1, bias=False)
    ema = Ema(layer, 0.5, interval=1)
    for step, value in enumerate([8.0, 4.0, 0.0], 100):
        layer.weight.data.fill_(value)
        ema.update(step)
    with ema.applied():
        assert layer.weight.item() == 3
    assert layer.weight.item() == 0
