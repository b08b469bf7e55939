"""Let the context choose among a word's lexicon entries: is "fro" "for" or "from" here?"""

import numpy as np
import torch
from torch import Tensor, nn

from hf_rove.dense import Dense, is_cpu_prediction
from hf_rove.jit import kernel
from hf_rove.words.embedder import Words
from hf_rove.words.search import NO_ENTRY
from hf_rove.words.table import Table

_SURE = 0.995  # a word whose best option has this share is left as it is
_N_SPARE = 16  # two query columns beyond the entries' width, rounded up to a vector register


class Reranker(nn.Module):
    """A word's state asks a query of its entries' vectors, and moves by the change in their mix.

    The query also scales the edit costs, so that a clean text is corrected less than a noisy one,
    and shifts the new-word option, which keeps names from being pulled to look-alikes.
    """

    def __init__(self, width: int, lexicon_width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.query = Dense(width, lexicon_width + _N_SPARE)
        self.update = Dense(lexicon_width, width)

    def forward(self, states: Tensor, words: Words, table: Table) -> tuple[Tensor, Tensor]:
        """New `(words, width)` states and `(words, candidates + 1)` logits."""
        before = words.scores.T.contiguous().softmax(0).T  # torch is slow along a short last axis
        unsure = (before.amax(1) < _SURE).nonzero()[:, 0]
        entries, scores, costs, before, asking = (
            tensor.index_select(0, unsure) for tensor in (*words[1:], before, states)
        )
        width = table.embedding_dim
        query = self.query(self.norm(asking)).to(table.weight.dtype)
        vectors = None
        if is_cpu_prediction(table.weight):
            arrays = (tensor.detach().numpy() for tensor in (query, table.weight, entries, scores))
            fits = torch.from_numpy(_dots(*arrays))
        else:
            used, rows = entries.unique(return_inverse=True)
            vectors = table(used).index_select(0, rows.flatten()).unflatten(0, rows.shape)
            fits = (vectors * query[:, None, :width]).sum(2)
        fits = 0.5 * fits + 0.2 * query[:, width, None] * costs
        scores = scores + torch.cat([fits, query[:, width + 1, None]], 1)
        change = scores.T.contiguous().softmax(0).T - before
        if vectors is None:
            mix = table.bags(entries, change[:, :-1])
        else:  # unlike a bag, this has a second derivative, which a gradient penalty needs
            mix = (vectors * change[:, :-1, None]).sum(1)
        moves = self.update(mix).to(states.dtype)
        return states.index_add(0, unsure, moves), words.scores.index_copy(0, unsure, scores)


@kernel
def _dots(
    queries: np.ndarray, table: np.ndarray, entries: np.ndarray, scores: np.ndarray
) -> np.ndarray:
    """Each query against its entries' rows, without gathering them."""
    dots = np.zeros(entries.shape, np.float32)
    for i in range(entries.shape[0]):
        for k in range(entries.shape[1]):
            if scores[i, k] > NO_ENTRY:
                total, entry = np.float32(0), entries[i, k]
                for j in range(table.shape[1]):
                    total += queries[i, j] * table[entry, j]
                dots[i, k] = total
    return dots
