"""Let the context choose among a word's lexicon entries: is "fro" "for" or "from" here?"""

import torch
from torch import Tensor, nn

from hf_rove.dense import Dense
from hf_rove.words.base import Words
from hf_rove.words.table import Table

SURE = 0.995  # a word whose best option has this share is left as it is
FIT, COST = 0.5, 0.2  # how far the query moves a score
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
        unsure = (words.scores.float().softmax(1).amax(1) < SURE).nonzero()[:, 0]
        query = self.query(self.norm(states.index_select(0, unsure))).to(table.weight.dtype)
        entries, before, costs = (tensor.index_select(0, unsure) for tensor in words[1:])
        used, rows = entries.unique(return_inverse=True)
        vectors = table(used).index_select(0, rows.flatten()).unflatten(0, rows.shape)
        fits = FIT * (vectors * query[:, None, :width]).sum(2)
        fits = fits + COST * query[:, width, None] * costs
        after = before + torch.cat([fits, query[:, width + 1, None]], 1)
        change = after.softmax(1) - before.softmax(1)
        update = self.update((vectors * change[:, :-1, None]).sum(1).to(vectors)).to(states.dtype)
        scores = words.scores.index_copy(0, unsure, after.to(before))
        return states.index_add(0, unsure, update), scores
