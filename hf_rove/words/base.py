"""What every word embedder gives, and the cache that they share."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from hf_rove.configuration import RoveConfig
from hf_rove.dense import is_cpu_prediction
from hf_rove.derived import Derived
from hf_rove.words.cache import Fill, WordCache, distinct
from hf_rove.words.lexicon import Lexicon


class Words(NamedTuple):
    """Without a soft lexicon there are no candidates, and the last three have no columns."""

    vectors: Tensor  # (words, width)
    entries: Tensor  # (words, candidates) lexicon entries that the word may stand for
    scores: Tensor  # (words, candidates + 1) logits; the last is for a word not in the lexicon
    costs: Tensor  # (words, candidates) cost of the edits; 0 where the entry is the word itself

    @classmethod
    def plain(cls, vectors: Tensor) -> "Words":
        nothing = vectors.new_zeros(len(vectors), 0)
        return cls(vectors, nothing.long(), nothing, nothing)

    def select(self, rows: Tensor) -> "Words":
        return Words(*(column.index_select(0, rows) for column in self))


class Embedder(nn.Module):
    lexicon: Lexicon | None
    new_entry_scale = 0.0  # the spread of the random vector that a new entry starts with

    def __init__(self, config: RoveConfig) -> None:
        super().__init__()
        self.config = config
        self.cache: Derived[WordCache] = Derived()

    def embed(self, words: Sequence[str]) -> Words:
        raise NotImplementedError

    def forward(
        self, words: Sequence[str], starts: np.ndarray | None = None
    ) -> tuple[Words, Tensor]:
        """Rows for distinct words, and the row of each of `words`, whose texts have `starts`."""
        if self.training or not is_cpu_prediction(next(self.parameters())):
            self.cache.clear()  # a training step may follow
            unique, index = distinct(words)
            found = self.embed(unique)
            return found, torch.from_numpy(index).to(found.vectors.device)
        columns, rows = self.cache.get(self.new_cache, self).look_up(words)
        return Words(*map(torch.from_numpy, columns)), torch.from_numpy(rows)

    def new_cache(self) -> WordCache:
        return WordCache([column.numpy() for column in self.embed([])], self.filler())

    def filler(self) -> Fill:
        """What computes new words for the cache, on any thread."""

        @torch.no_grad()
        def fill(words: Sequence[str], out: Sequence[np.ndarray]) -> None:
            for column, rows in zip(out, self.embed(words), strict=True):
                column[:] = rows.numpy()

        return fill
