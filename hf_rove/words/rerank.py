"""Let the context choose among a word's lexicon entries: is "fro" "for" or "from" here?"""

import numpy as np
import torch
from torch import Tensor, nn

from hf_rove.dense import Dense, array, is_cpu_prediction
from hf_rove.jit import kernel, lean_kernel, prefetch
from hf_rove.words.base import Words
from hf_rove.words.search import NO_ENTRY
from hf_rove.words.table import Table

_SURE = 0.995  # a word whose best option has this share is left as it is
_FIT, _COST = 0.5, 0.2  # how far the query moves a score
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
        width = table.embedding_dim
        unsure = torch.from_numpy(_unsure(array(words.scores.float().cpu()))).to(states.device)
        query = self.query(states.index_select(0, unsure), self.norm).to(table.weight.dtype)
        if is_cpu_prediction(table.weight):  # the same, without gathering the entries' vectors
            scores, mix = words.scores.clone(), query.new_zeros(len(query), width)
            inputs = (query, table.weight, unsure, words.entries, words.costs)
            _choose(*map(array, (*inputs, scores, mix)))
        else:
            entries, before, costs = (tensor.index_select(0, unsure) for tensor in words[1:])
            used, rows = entries.unique(return_inverse=True)
            vectors = table(used).index_select(0, rows.flatten()).unflatten(0, rows.shape)
            fits = _FIT * (vectors * query[:, None, :width]).sum(2)
            fits = fits + _COST * query[:, width, None] * costs
            after = before + torch.cat([fits, query[:, width + 1, None]], 1)
            change = after.softmax(1) - before.softmax(1)
            mix = (vectors * change[:, :-1, None]).sum(1)
            scores = words.scores.index_copy(0, unsure, after)
        add = states.index_add if torch.is_grad_enabled() else states.index_add_
        return add(0, unsure, self.update(mix).to(states.dtype)), scores


@lean_kernel
def _softmax(scores: np.ndarray, shares: np.ndarray) -> np.float32:
    """Fill `shares`, and return the largest."""
    best, total = np.float32(NO_ENTRY), np.float32(0)
    for score in scores:
        best = max(best, score)
    for k in range(len(scores)):
        gap = scores[k] - best
        shares[k] = 1 if gap == 0 else np.exp(gap) if gap > -30 else 0
        total += shares[k]
    for k in range(len(scores)):
        shares[k] /= total
    return 1 / total


@kernel
def _unsure(scores: np.ndarray) -> np.ndarray:
    places, shares, n = np.empty(len(scores), np.int64), np.empty(scores.shape[1], np.float32), 0
    for i in range(len(scores)):
        places[n] = i
        n += _softmax(scores[i], shares) < _SURE
    return places[:n]


@kernel
def _choose(
    queries: np.ndarray,
    table: np.ndarray,
    unsure: np.ndarray,
    entries: np.ndarray,
    costs: np.ndarray,
    scores: np.ndarray,
    mix: np.ndarray,
) -> None:
    """Update the unsure words' `scores`, and add the change in their mixes to `mix`."""
    width = table.shape[1]
    before, after = np.empty(scores.shape[1], np.float32), np.empty(scores.shape[1], np.float32)
    for i, word in enumerate(unsure):
        for ahead in range(entries.shape[1] if i + 1 < len(unsure) else 0):
            for j in range(0, width, 16):
                prefetch(table, entries[unsure[i + 1], ahead] * width + j)
        _softmax(scores[word], before)
        for k in range(entries.shape[1]):
            if scores[word, k] > NO_ENTRY:
                fit, entry = np.float32(0), entries[word, k]
                for j in range(width):
                    fit += queries[i, j] * table[entry, j]
                scores[word, k] += _FIT * fit + _COST * queries[i, width] * costs[word, k]
        scores[word, -1] += queries[i, width + 1]
        _softmax(scores[word], after)
        for k in range(entries.shape[1]):
            change, entry = after[k] - before[k], entries[word, k]
            for j in range(width if change else 0):
                mix[i, j] += change * table[entry, j]
