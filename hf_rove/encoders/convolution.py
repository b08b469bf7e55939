"""The thesis's convolutional encoders (2.4.2). Each maps `(words, width)` to `(words, width)`."""

import numpy as np
import torch
from torch import Tensor, nn

from hf_rove.dense import Dense
from hf_rove.dropout import Dropout
from hf_rove.encoders.sru import Sru
from hf_rove.texts import shifted

KERNELS = (3, 5, 3)


class Cnn(nn.Module):
    """Two dense layers, three convolutions, a maximum over three words, and a linear layer."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.mapping = nn.ModuleList(_BeforeRelu(width, width) for _ in range(2))
        self.filters = nn.ModuleList(_BeforeRelu(size * width, width) for size in KERNELS)
        self.dropout = Dropout(dropout)
        self.output = Dense(width, width)

    def forward(self, states: Tensor, starts: np.ndarray) -> Tensor:
        for layer in self.mapping:
            states = layer(states).relu()
        for size, layer in zip(KERNELS, self.filters, strict=True):
            window = [shifted(states, starts, by) for by in range(-(size // 2), size // 2 + 1)]
            states = layer(torch.cat(window, 1)).relu()
        # After a ReLU, the zeros beyond a text's ends cannot win.
        pooled = states.maximum(shifted(states, starts, -1)).maximum(shifted(states, starts, 1))
        return self.output(self.dropout(pooled))


class ConvLstm(nn.Module):
    """In spite of its name, the thesis defines it as the CNN followed by a biSRU."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.cnn, self.sru = Cnn(width, dropout), Sru(width, dropout, n_directions=2)

    def forward(self, states: Tensor, starts: np.ndarray) -> Tensor:
        return self.sru(self.cnn(states, starts), starts)


class _BeforeRelu(Dense):
    def reset_parameters(self) -> None:
        """Under torch's default scale, little signal would be left after five layers."""
        nn.init.kaiming_normal_(self.weight, nonlinearity="relu")
        nn.init.zeros_(self.bias)
