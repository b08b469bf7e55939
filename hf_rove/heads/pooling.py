"""From a text's word states to one vector."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hf_rove.dense import Dense
from hf_rove.jit import array, kernel
from hf_rove.texts import spread, text_numbers


def sum_texts(rows: Tensor, starts: np.ndarray) -> Tensor:
    """Sum `(words, width)` rows into `(texts, width)`; an empty text gives zeros."""
    texts = torch.from_numpy(text_numbers(starts)).to(rows.device)
    return rows.new_zeros(len(starts) - 1, rows.shape[1]).index_add_(0, texts, rows)


def mean_texts(rows: Tensor, starts: np.ndarray, weights: Tensor | None = None) -> Tensor:
    weights = rows.new_ones(len(rows), 1) if weights is None else weights[:, None]
    return sum_texts(rows * weights, starts) / sum_texts(weights, starts).clamp(min=1e-9)


def last_texts(rows: Tensor, starts: np.ndarray) -> Tensor:
    """The row of each text's last word; an empty text gives zeros."""
    return spread(rows, np.where(starts[1:] > starts[:-1], starts[1:] - 1, -1))


def max_texts(rows: Tensor, starts: np.ndarray) -> Tensor:
    """Each column's maximum in each text; an empty text gives zeros."""
    if not len(rows):
        return sum_texts(rows, starts)
    best = torch.from_numpy(_argmax_texts(array(rows.float().cpu()), starts)).to(rows.device)
    return rows.gather(0, best) * torch.from_numpy(starts[1:] > starts[:-1]).to(rows)[:, None]


@kernel
def _argmax_texts(rows: np.ndarray, starts: np.ndarray) -> np.ndarray:
    best = np.zeros((len(starts) - 1, rows.shape[1]), np.int64)
    tops = np.empty(rows.shape[1], np.float32)
    for text in range(len(starts) - 1):
        tops[:] = -np.inf
        for t in range(starts[text], starts[text + 1]):
            for j in range(rows.shape[1]):
                best[text, j] = t if rows[t, j] > tops[j] else best[text, j]
                tops[j] = max(tops[j], rows[t, j])
    return best


def softmax_texts(scores: Tensor, starts: np.ndarray) -> Tensor:
    """The softmax of `(words,)` scores within each text."""
    texts = text_numbers(starts)
    weights = (scores[:, None] - max_texts(scores.detach()[:, None], starts)[texts]).exp()
    return (weights / sum_texts(weights, starts)[texts])[:, 0]


class MeanPooling(nn.Module):
    def forward(self, states: Tensor, starts: np.ndarray) -> Tensor:
        return mean_texts(states, starts)

    def terms(self, states: Tensor) -> Tensor:
        """One vector for each word, whose mean over any span points as the pooled vector does."""
        return states


class WeightedPooling(nn.Module):
    """A mean in which each word's state sets its own weight, then a linear layer."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.importance = nn.Linear(width, 1)
        self.output = Dense(width, width)

    def forward(self, states: Tensor, starts: np.ndarray) -> Tensor:
        return self.output(mean_texts(states, starts, self._weights(states)))

    def terms(self, states: Tensor) -> Tensor:
        return self.output(states) * self._weights(states)[:, None]

    def _weights(self, states: Tensor) -> Tensor:
        weight, bias = self.importance.weight[0], self.importance.bias
        return F.softplus((states.to(weight) * weight).sum(1) + bias).to(states.dtype)
