"""The embedders that the thesis sets against RoVe: a word table, alone or with a spelling part."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hf_rove.configuration import RoveConfig
from hf_rove.heads.pooling import max_texts
from hf_rove.texts import text_numbers
from hf_rove.words.alphabet import N_SLOTS, SLOTS, fold, spell, starts_of, tidy
from hf_rove.words.base import Embedder, Words
from hf_rove.words.lexicon import Lexicon
from hf_rove.words.table import Table

MIN_GRAM, MAX_GRAM = 3, 5
_KERNEL, _CHARACTER_WIDTH = 5, 32


class WordTable(Embedder):
    """A vector for each known word, as in word2vec. All other words share entry 0."""

    lexicon: Lexicon

    def __init__(self, config: RoveConfig, width: int | None = None) -> None:
        super().__init__(config)
        width = width or config.hidden_size
        self.lexicon = Lexicon(config.lexicon_size, config.lexicon_bytes, width)

    def witness(self) -> Tensor:
        return self.lexicon.vectors.weight[:32, :8]

    def embed(self, words: Sequence[str]) -> Words:
        return Words.plain(
            self.vectors([fold(tidy(w), self.config.language) for w in words], words)
        )

    def vectors(self, folded: list[str], words: Sequence[str]) -> Tensor:
        ids, device = self.lexicon.ids, self.lexicon.priors.device
        entries = [ids.get(word, 0) for word in folded]
        return self.lexicon.vectors(torch.tensor(entries, dtype=torch.long, device=device))


class SubwordTable(WordTable):
    """As fastText: an unknown word is the mean of its hashed character n-grams."""

    def __init__(self, config: RoveConfig) -> None:
        super().__init__(config)
        self.grams = Table(config.n_buckets, config.hidden_size, std=0.02)

    def vectors(self, folded: list[str], words: Sequence[str]) -> Tensor:
        known = super().vectors(folded, words)
        bags = [[] if word in self.lexicon.ids else _gram_hashes(word) for word in folded]
        starts = starts_of(list(map(len, bags)))
        rows = np.fromiter(chain.from_iterable(bags), np.int64) % self.config.n_buckets
        weights = 1 / np.diff(starts)[text_numbers(starts)]
        means = self.grams.bags(
            *(torch.from_numpy(a).to(known.device) for a in (rows, weights, starts))
        )
        return torch.where(means.any(1, keepdim=True), means, known)


def _gram_hashes(word: str) -> list[int]:
    """FNV-1a over signed bytes, which is what fastText's own tables are indexed by."""
    marked, hashes = f"<{word}>", []
    for n in range(MIN_GRAM, MAX_GRAM + 1):
        for start in range(len(marked) - n + 1):
            value = 2166136261
            for byte in memoryview(marked[start : start + n].encode()).cast("b"):
                value = (value ^ byte) * 16777619 & 0xFFFFFFFF
            hashes.append(value)
    return hashes


class TableWithCnn(WordTable):
    """A word table of `lexicon_width` beside a max-pooled convolution over the characters."""

    def __init__(self, config: RoveConfig) -> None:
        super().__init__(config, config.lexicon_width)
        self.characters = nn.Embedding(2 * N_SLOTS + 1, _CHARACTER_WIDTH, padding_idx=0)
        self.filters = nn.Linear(
            _KERNEL * _CHARACTER_WIDTH, config.hidden_size - config.lexicon_width
        )

    def witness(self) -> Tensor:
        return self.filters.bias

    def vectors(self, folded: list[str], words: Sequence[str]) -> Tensor:
        known = super().vectors(folded, words)
        codes, upper, starts = spell(words, self.config.language)
        owners = text_numbers(starts)
        places = np.arange(len(codes))[:, None] + np.arange(_KERNEL) - _KERNEL // 2
        inside = (starts[owners, None] <= places) & (places < starts[owners + 1, None])
        ids = (SLOTS[codes].astype(np.int64) + 1 + N_SLOTS * upper).take(places, mode="clip")
        windows = self.characters(torch.from_numpy(ids * inside).to(known.device)).flatten(1)
        pooled = max_texts(F.relu(self.filters(windows)), starts)
        return torch.cat([known, pooled.to(known.dtype)], 1)
