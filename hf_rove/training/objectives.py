"""Terms that are added to the supervised loss. Each is a function of one `Step`.

Sizes of moves are shares of the length of a text's word vectors, so they carry over between
checkpoints.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from hf_rove.heads.sequence import SINGLE
from hf_rove.training.mixup import Mixup
from hf_rove.training.step import Pass, Step


def _gradient(loss: Tensor, inputs: Tensor, differentiable: bool = False) -> Tensor:
    return torch.autograd.grad(loss, inputs, retain_graph=True, create_graph=differentiable)[0]


@dataclass(frozen=True)
class Pgd:
    """The loss after `steps` moves up its gradient, kept within `size` (Madry et al., 2018)."""

    size: float = 0.02
    steps: int = 3
    step_size: float = 0.01

    def __call__(self, step: Step) -> Tensor:
        batch = step.labelled
        limit = self.size * batch.norms(batch.words.vectors.detach())
        loss, move = batch.losses.mean(), torch.zeros_like(batch.words.vectors)
        for _ in range(self.steps):
            move = move + batch.scaled(_gradient(loss, batch.words.vectors), self.step_size)
            move = move * (limit / batch.norms(move)).clamp(max=1)
            loss = batch.losses_of(batch.run(move)).mean()
        return loss


@dataclass(frozen=True)
class Fgm:
    """The loss one step up its gradient (Miyato et al., 2017)."""

    size: float = 0.02

    def __call__(self, step: Step) -> Tensor:
        return Pgd(self.size, 1, self.size)(step)


@dataclass(frozen=True)
class GradientPenalty:
    """The squared norm of each row's gradient at its word vectors."""

    weight: float = 1.0

    def __call__(self, step: Step) -> Tensor:
        batch = step.labelled
        gradient = _gradient(batch.losses.sum(), batch.words.vectors, differentiable=True)
        return self.weight * gradient.square().sum() / batch.n_rows


@dataclass(frozen=True)
class Vat:
    """KL to the prediction after the worst small move (Miyato et al., 2018); needs no labels.

    One power iteration from a random move of size `probe` finds the direction.
    """

    size: float = 0.05
    weight: float = 1.0
    probe: float = 0.02

    def __call__(self, step: Step) -> Tensor:
        model = step.labelled.model
        with _without_dropout(model):
            batch = Pass(model, step.unlabelled())
            target = batch.logits.detach()
            move = batch.scaled(torch.randn_like(batch.words.vectors), self.probe).requires_grad_()
            worst = _gradient(batch.divergence(target, batch.run(move)), move)
            return self.weight * batch.divergence(target, batch.run(batch.scaled(worst, self.size)))


@dataclass(frozen=True)
class RDrop:
    """Symmetric KL between two draws of dropout, which share the loss (Liang et al., 2021)."""

    weight: float = 1.0

    def __call__(self, step: Step) -> Tensor:
        batch = step.labelled
        first, second = batch.logits, batch.run()
        gap = (batch.divergence(first, second) + batch.divergence(second, first)) / 2
        return self.weight * gap + (batch.losses_of(second) - batch.losses).mean() / 2


_SCHEDULES: dict[str, Callable[[float], float]] = {
    "linear": lambda done: done,
    "log": lambda done: 1 - math.exp(-5 * done),
    "exp": lambda done: math.exp(5 * (done - 1)),
}


@dataclass(frozen=True)
class Uda:
    """KL from the clean prediction to that on a noisy copy (Xie et al., 2020); needs no labels.

    With `annealing` ("linear", "log" or "exp"), a labelled row stops counting while the model
    gives its label more than a threshold, which rises from chance to 1 on that schedule.
    """

    weight: float = 1.0
    annealing: str | None = None

    def __post_init__(self) -> None:
        if self.annealing not in (None, *_SCHEDULES):
            raise ValueError(f"annealing is {self.annealing!r}; choose from {list(_SCHEDULES)}")

    def __call__(self, step: Step) -> Tensor:
        model, clean = step.labelled.model, step.unlabelled()
        if self.annealing is not None:
            chance = 1 / model.config.num_labels if model.config.problem_type == SINGLE else 0
            threshold = chance + (1 - chance) * _SCHEDULES[self.annealing](step.progress)
            step.weights = ((-step.labelled.losses.detach()).exp() <= threshold).float()
        with torch.no_grad(), _without_dropout(model):
            target = Pass(model, clean).logits
        noisy = Pass(model, step.noised(clean))
        return self.weight * noisy.divergence(target, noisy.logits)


@contextmanager
def _without_dropout(model: nn.Module) -> Iterator[None]:
    was_training = model.training
    model.eval()
    try:
        yield
    finally:
        model.train(was_training)


Objective = Callable[[Step], Tensor]
OBJECTIVES: dict[str, Callable[[], Objective]] = {
    "fgm": Fgm,
    "pgd": Pgd,
    "gradient_penalty": GradientPenalty,
    "vat": Vat,
    "rdrop": RDrop,
    "mixup": Mixup,
    "uda": Uda,
}


def total_loss(step: Step, objectives: list[Objective]) -> Tensor:
    if objectives:  # some need the gradient at the word vectors, even where those are frozen
        step.labelled.words.vectors.requires_grad_()
    losses = step.labelled.losses
    extra = sum(objective(step) for objective in objectives)
    if step.weights is None:
        return losses.mean() + extra
    return (losses * step.weights).sum() / step.weights.sum().clamp(min=1) + extra
