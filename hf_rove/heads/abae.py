"""ABAE (He et al., 2017; thesis, equations 5.1 to 5.5): aspects that rebuild their sentences."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hf_rove.heads.pooling import mean_texts, softmax_texts, sum_texts
from hf_rove.texts import text_numbers

N_NEGATIVES, ORTHOGONALITY = 20, 0.1


class Abae(nn.Module):
    """Takes `(words, width)` unit vectors, and `(words,)` weights that scale the attention."""

    def __init__(self, width: int, n_aspects: int) -> None:
        super().__init__()
        self.aspects = nn.Parameter(torch.zeros(n_aspects, width))
        self.key = nn.Linear(width, width, bias=False)
        self.classifier = nn.Linear(width, n_aspects)

    def reset_parameters(self) -> None:
        nn.init.orthogonal_(self.aspects)

    @torch.no_grad()
    def start(self, aspects: Tensor) -> None:
        """Begin as the nearest of `aspects`, with no random weight that a seed could change."""
        self.aspects.copy_(aspects)
        self.classifier.weight.copy_(10 * aspects)
        self.classifier.bias.zero_()
        nn.init.eye_(self.key.weight)

    def forward(self, words: Tensor, weights: Tensor, starts: np.ndarray) -> tuple[Tensor, Tensor]:
        """`(texts, aspects)` logits and `(words,)` attention."""
        sentences, attention = self._attend(words, weights, starts)
        return self.classifier(sentences), attention

    def loss(self, words: Tensor, weights: Tensor, starts: np.ndarray) -> Tensor:
        """A text's negatives are the means of the texts before it, so shuffle the batches."""
        sentences = self._attend(words, weights, starts)[0]
        rebuilt = F.normalize(self.classifier(sentences).softmax(1) @ self.aspects)
        n = len(sentences)
        others = (torch.arange(n)[:, None] - torch.arange(1, min(n, N_NEGATIVES + 1))) % n
        rivals = rebuilt @ F.normalize(mean_texts(words, starts, weights)).T
        own = (rebuilt * sentences).sum(1, keepdim=True)
        margins = (1 - own + rivals.gather(1, others.to(words.device))).relu()
        unit = F.normalize(self.aspects)
        overlap = unit @ unit.T - torch.eye(len(unit), device=unit.device)
        return margins.sum(1).mean() + ORTHOGONALITY * overlap.square().sum()

    def _attend(self, words: Tensor, weights: Tensor, starts: np.ndarray) -> tuple[Tensor, Tensor]:
        keys = self.key(mean_texts(words, starts, weights))[text_numbers(starts)]
        attention = softmax_texts((words * keys).sum(1) + (weights + 1e-9).log(), starts)
        return F.normalize(sum_texts(words * attention[:, None], starts)), attention
