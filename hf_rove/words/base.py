"""What every word embedder gives, and the cache that they share."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from hf_rove.configuration import RoveConfig
from hf_rove.dense import is_cpu_prediction
from hf_rove.derived import Derived
from hf_rove.words.cache import WordCache, distinct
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

    def witness(self) -> Tensor:
        """A small part of the weights that training moves; see `Derived`."""
        raise NotImplementedError

    def forward(
        self, words: Sequence[str], starts: np.ndarray | None = None
    ) -> tuple[Words, Tensor]:
        """Rows for distinct words, and the row of each of `words`, whose texts have `starts`."""
        witness = self.witness()
        if self.training or not is_cpu_prediction(witness):
            self.cache.clear()  # a training step may follow
            unique, index = distinct(words)
            return self.embed(unique), torch.from_numpy(index).to(witness.device)
        cache = self.cache.get(WordCache, _tensors(self), witness)
        columns, rows = cache.look_up(words, self.embed)
        return Words(*columns), rows


def _tensors(module: nn.Module) -> Iterator[Tensor]:
    """`module.parameters()` at a tenth of the cost, since every call checks them."""
    yield from (weight for weight in module._parameters.values() if weight is not None)
    for child in module._modules.values():
        if child is not None:
            yield from _tensors(child)
