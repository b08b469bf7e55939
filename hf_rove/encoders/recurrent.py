"""Layers around torch's LSTM and GRU. Each maps `(words, width)` to `(words, width)`."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from hf_rove.dense import Dense
from hf_rove.dropout import Dropout
from hf_rove.texts import spread

_GROUP_PLACES = 512  # words and padding in a group of texts, unless it would have too few texts
_GROUP_TEXTS = 16


class Recurrent(nn.Module):
    """`depth` layers of a cell, each reading all directions of the last; then a linear layer."""

    def __init__(
        self, width: int, dropout: float, cell: type, n_directions: int = 1, depth: int = 1
    ) -> None:
        super().__init__()
        inputs = [width] + [n_directions * width] * (depth - 1)
        self.cells = nn.ModuleList(
            nn.ModuleList(cell(size, width) for _ in range(n_directions)) for size in inputs
        )
        self.dropout = Dropout(dropout)
        self.output = Dense(n_directions * width, width)

    def forward(self, states: Tensor, starts: np.ndarray) -> Tensor:
        if not len(states):
            return states
        orders = [list(_groups(starts, backward)) for backward in (False, True)]
        for cells in self.cells.children():
            sides = zip(cells.children(), orders, strict=False)
            states = torch.cat([_run(cell, states, groups) for cell, groups in sides], 1)
        return self.output(self.dropout(states))


def _groups(starts: np.ndarray, backward: bool) -> Iterator[np.ndarray]:
    """`(steps, texts)` word numbers of texts of like length, padded at the end with -1.

    Padded groups reach oneDNN's fused cell, which is two or three times as fast as packing.
    """
    lengths = np.diff(starts)
    order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
    while len(order):
        longest = lengths[order[0]]
        texts = order[: max(_GROUP_TEXTS, _GROUP_PLACES // longest)]
        texts = texts[4 * lengths[texts] + 64 >= longest]
        steps = np.arange(longest)[:, None]
        places = starts[texts + 1] - 1 - steps if backward else starts[texts] + steps
        yield np.where(steps < lengths[texts], places, -1)
        order = order[len(texts) :]


def _run(cell: nn.Module, states: Tensor, groups: list[np.ndarray]) -> Tensor:
    index = np.concatenate([group.ravel() for group in groups])
    parts = spread(states, index).split([group.size for group in groups])
    outputs = [
        cell(part.unflatten(0, group.shape))[0].flatten(0, 1)
        for part, group in zip(parts, groups, strict=True)
    ]
    back = torch.from_numpy(np.argsort(index)[-len(states) :]).to(states.device)
    return torch.cat(outputs).index_select(0, back)
