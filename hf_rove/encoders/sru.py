"""Layers built on the SRU scan. Each maps `(words, width)` to `(words, width)`."""

import numpy as np
import torch
from torch import Tensor, nn

from hf_rove.dense import Dense
from hf_rove.dropout import Dropout
from hf_rove.encoders.scan import scan


class GatedBiSru(nn.Module):
    """A residual block in which half of the width runs each way: x + W(silu(r) * c)."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.gates = Dense(width, 3 * width)
        self.dropout = Dropout(dropout)
        self.output = Dense(width, width)

    def forward(self, states: Tensor, starts: np.ndarray) -> Tensor:
        n_words, width = states.shape
        gates = self.gates(self.norm(states)).view(n_words, 3, width)
        mixed = scan(gates, starts, width // 2)
        return states + self.output(self.dropout(mixed))


class Sru(nn.Module):
    """Equation 2.2, h = r * tanh(c) + (1 - r) * x, once for each direction, then a linear layer."""

    def __init__(self, width: int, dropout: float, n_directions: int = 1) -> None:
        super().__init__()
        self.n_directions = n_directions
        self.candidate = nn.Linear(width, n_directions * width, bias=False)
        self.forget = Dense(width, n_directions * width)
        self.reset = Dense(width, n_directions * width)
        self.dropout = Dropout(dropout)
        self.output = Dense(n_directions * width, width)

    def forward(self, states: Tensor, starts: np.ndarray) -> Tensor:
        return self._emit(states, scan(self._gates(states), starts, states.shape[1]))

    def resume(self, states: Tensor, cell: Tensor | None) -> tuple[Tensor, Tensor]:
        """The outputs and last cell for more words of one text, after the `(width,)` `cell`."""
        gates = self._gates(states)
        # A first word whose gate is shut holds its own candidate, so it can stand for the past.
        past = torch.zeros_like(gates[0, 0]) if cell is None else cell
        gates = torch.cat([torch.stack([past, torch.full_like(past, -1e4)])[None], gates])
        cells = scan(gates, np.array([0, len(gates)]), states.shape[1])
        return self._emit(states, cells[1:]), cells[-1]

    def _gates(self, states: Tensor) -> Tensor:
        return torch.stack([self.candidate(states), self.forget(states)], 1)

    def _emit(self, states: Tensor, cells: Tensor) -> Tensor:
        reset = self.reset(states).sigmoid()
        hidden = reset * cells.tanh() + (1 - reset) * states.repeat(1, self.n_directions)
        return self.output(self.dropout(hidden))
