"""An exponential moving average of the weights, used for prediction."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import nn
from transformers import TrainerCallback


class Ema(TrainerCallback):
    """average = decay * average + (1 - decay) * weights, starting from the first step's weights.

    To spare a pass over the tables at each step, it is taken every `interval` steps, at
    `decay ** interval`. Early on the decay is at most (1 + step) / (10 + step).
    """

    def __init__(self, model: nn.Module, decay: float, interval: int = 8) -> None:
        if not 0 < decay < 1:
            raise ValueError(f"ema is {decay}; give a decay between 0 and 1, such as 0.999")
        self.model, self.decay, self.interval = model, decay, interval
        self.averages: list[torch.Tensor] = []
        self._swapped = False

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.update(state.global_step)

    def update(self, step: int) -> None:
        weights = [weight.data for weight in self.model.parameters()]
        if not self.averages:
            self.averages = [weight.clone() for weight in weights]
        elif step % self.interval == 0:
            decay = min(self.decay, (1 + step) / (10 + step)) ** self.interval
            for average, weight in zip(self.averages, weights, strict=True):
                average.lerp_(weight, 1 - decay)

    def swap(self) -> None:
        """Exchange the model's weights and the averages."""
        for i, (weight, average) in enumerate(
            zip(self.model.parameters(), self.averages, strict=False)
        ):
            weight.data, self.averages[i] = average, weight.data
        self._swapped = not self._swapped

    def finish(self, adopt: bool) -> None:
        if adopt:
            self.swap()
        self.averages, self._swapped = [], False

    @contextmanager
    def applied(self) -> Iterator[None]:
        if self._swapped:
            yield
            return
        self.swap()
        try:
            yield
        finally:
            self.swap()
