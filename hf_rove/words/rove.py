"""A word's vector before any context: its spelling beside a mix of its lexicon entries."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hf_rove.configuration import RoveConfig
from hf_rove.dense import Dense
from hf_rove.engine import is_stock
from hf_rove.engine.words import WordEngine
from hf_rove.words.alphabet import Spellings, spell
from hf_rove.words.base import Embedder, Words
from hf_rove.words.cache import Fill
from hf_rove.words.lexicon import RARE, Lexicon
from hf_rove.words.search import NO_ENTRY
from hf_rove.words.spelling import n_spelling_rows, spelling_bags
from hf_rove.words.table import Table


class RoveEmbedder(Embedder):
    def __init__(self, config: RoveConfig) -> None:
        super().__init__(config)
        self.bag_shape = (config.n_begin, config.n_end, config.n_buckets)
        width, inner = config.hidden_size, config.intermediate_size
        self.spelling = Table(n_spelling_rows(*self.bag_shape), width - config.lexicon_width, 0.05)
        self.lexicon = None
        if config.lexicon_width:
            self.lexicon = Lexicon(config.lexicon_size, config.lexicon_bytes, config.lexicon_width)
            # Tells the model how likely it is that the word is new, and that it is misspelt.
            self.doubt = nn.Linear(2, self.spelling.embedding_dim, bias=False)
        self.mlp: Any = None
        if inner:
            self.mlp = nn.Sequential(
                nn.LayerNorm(width), Dense(width, inner), nn.ReLU(inplace=True), Dense(inner, width)
            )

    def doubt_rows(self) -> Tensor:
        return 0.2 * self.doubt.weight.T.contiguous()

    def filler(self) -> Fill:
        is_usual = self.lexicon is not None and self.mlp is not None and is_stock(self)
        return WordEngine(self) if is_usual else super().filler()

    def embed(self, words: Sequence[str]) -> Words:
        device = self.spelling.weight.device
        spellings = spell(words, self.config.language)
        bags = spelling_bags(spellings, *self.bag_shape)
        vectors = self.spelling.bags(*(torch.from_numpy(array).to(device) for array in bags))
        if self.lexicon is None:
            _, entries, scores, costs = Words.plain(vectors)
        else:
            entries, scores, costs = self._candidates(self.lexicon, spellings)
            shares = scores.softmax(1)
            meanings = self.lexicon.vectors.bags(entries, shares[:, :-1])
            doubts = shares[:, -1:], (shares[:, :-1] * (costs > 0)).sum(1, keepdim=True)
            # Not as a matrix product, for which oneDNN would keep a kernel for each batch size.
            for doubt, row in zip(doubts, self.doubt_rows(), strict=True):
                vectors = vectors.addcmul(doubt.to(row), row)
            vectors = torch.cat([vectors, meanings], 1)
        if self.mlp is not None:
            vectors = vectors + self.mlp(vectors)
        return Words(vectors, entries, scores, costs)

    def _candidates(self, lexicon: Lexicon, spellings: Spellings) -> tuple[Tensor, Tensor, Tensor]:
        device = lexicon.priors.device
        entries, scores, costs = (torch.from_numpy(a).to(device) for a in lexicon.match(spellings))
        if self.training and self.config.lexicon_dropout:
            # New names turn up in use, so the model has to manage on their spelling alone.
            hidden = torch.rand(len(entries), device=device) < self.config.lexicon_dropout
            hidden &= lexicon.priors[entries[:, 0]] < RARE
            scores[hidden] = F.pad(scores.new_full((entries.shape[1],), NO_ENTRY), (0, 1))
        return entries, scores, costs
