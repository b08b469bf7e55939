"""Aspects by contrastive attention (after Tulkens and van Cranenburgh, 2020).

Each word votes for the aspects that it is near, so one telling word can outweigh the rest. The
sentence as a whole has a vote too.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hf_rove.heads.pooling import softmax_texts, sum_texts
from hf_rove.texts import text_numbers

SHARPNESS = 5.0


class ContrastiveAttention(nn.Module):
    """Called as `Abae` is. The last aspect is a zero vector, and stands for all other topics."""

    def __init__(self, width: int, n_aspects: int) -> None:
        super().__init__()
        self.aspects = nn.Parameter(torch.zeros(n_aspects, width))
        self.anchors = nn.Parameter(torch.zeros(n_aspects, width))  # for the whole sentence
        self.bias = nn.Parameter(torch.zeros(n_aspects))

    def reset_parameters(self) -> None:
        for weight in self.parameters():
            nn.init.zeros_(weight)

    @torch.no_grad()
    def start(self, aspects: Tensor) -> None:
        self.reset_parameters()
        self.aspects[: len(aspects)] = SHARPNESS * aspects

    def forward(self, words: Tensor, weights: Tensor, starts: np.ndarray) -> tuple[Tensor, Tensor]:
        """`(texts, aspects)` logits, and `(words,)` attention for the best but the last aspect."""
        votes = words @ self.aspects.T + (weights + 1e-9).log()[:, None]
        logits = 2 * (sum_texts(votes.exp(), starts) + 1e-6).log() + self.bias
        sentences = F.normalize(sum_texts(words * weights[:, None], starts))
        logits = logits + SHARPNESS * sentences @ self.anchors.T
        best = logits[:, :-1].argmax(1, keepdim=True)[text_numbers(starts)]
        return logits, softmax_texts(votes.gather(1, best)[:, 0], starts)
