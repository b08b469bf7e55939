"""The word tables that the thesis sets against RoVe: as word2vec, fastText and floret."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from hf_rove.configuration import RoveConfig
from hf_rove.texts import text_numbers
from hf_rove.words.alphabet import starts_of
from hf_rove.words.base import Embedder, Words
from hf_rove.words.characters import WORD_KERNEL, CharacterFilters
from hf_rove.words.lexicon import RARE, Lexicon
from hf_rove.words.table import Table
from hf_rove.words.vocabulary import entry_form

MIN_GRAM, MAX_GRAM = 3, 5
FLORET_HASHES = 2
_FNV_BASIS = 2166136261


class WordTable(CharacterFilters):
    """A vector for each known word, and entry 0 for all others.

    With `subwords`, an unknown word is the mean of its hashed n-grams, as in fastText. With `cnn`,
    the table is `lexicon_width` wide, and a convolution over the characters fills the rest.
    """

    lexicon: Lexicon
    new_entry_scale = 0.3

    def __init__(self, config: RoveConfig, subwords: bool = False, cnn: bool = False) -> None:
        super().__init__(config)
        width, self.has_cnn = config.lexicon_width if cnn else config.hidden_size, cnn
        self.lexicon = Lexicon(config.lexicon_size, config.lexicon_bytes, width)
        self.grams = Table(config.n_buckets, width, std=0.02) if subwords else None
        if cnn:
            self.add_filters(WORD_KERNEL, config.hidden_size - width)

    def embed(self, words: Sequence[str]) -> Words:
        forms, lexicon = [entry_form(word, self.config) for word in words], self.lexicon
        entries = lexicon.priors.new_tensor(
            [lexicon.ids.get(f, 0) for f in forms], dtype=torch.long
        )
        if self.training:  # or nothing would learn what an unknown word looks like
            hidden = torch.rand(len(entries), device=entries.device) < self.config.lexicon_dropout
            entries = entries.masked_fill(hidden & (lexicon.priors[entries] < RARE), 0)
        vectors = lexicon.vectors(entries)
        if self.grams is not None:
            pairs = zip(forms, entries.tolist(), strict=True)
            bags = [[] if entry else list(map(_fnv, _grams(form))) for form, entry in pairs]
            means = _mean_rows(self.grams, bags)
            vectors = torch.where(means.any(1, keepdim=True), means, vectors)
        return Words.plain(torch.cat([vectors, self.spelt(words)], 1) if self.has_cnn else vectors)


class FloretTable(Embedder):
    """The mean of two hashed rows for the whole word and for each of its n-grams."""

    def __init__(self, config: RoveConfig) -> None:
        super().__init__(config)
        self.lexicon = None
        self.grams = Table(config.n_buckets, config.hidden_size, std=0.3)

    def embed(self, words: Sequence[str]) -> Words:
        from mmh3 import mmh3_x64_128_digest as murmur

        bags = []
        for form in (entry_form(word, self.config) for word in words):
            digests = b"".join(murmur(k, _FNV_BASIS) for k in (f"<{form}>".encode(), *_grams(form)))
            bags.append(np.frombuffer(digests, "<u4").reshape(-1, 4)[:, :FLORET_HASHES].ravel())
        return Words.plain(_mean_rows(self.grams, bags))


def _mean_rows(table: Table, bags: Sequence[Sequence[int] | np.ndarray]) -> Tensor:
    starts = starts_of(list(map(len, bags)))
    rows = np.fromiter(chain.from_iterable(bags), np.int64) % table.num_embeddings
    weights = 1 / np.diff(starts)[text_numbers(starts)]
    return table.bags(
        *(torch.from_numpy(a).to(table.weight.device) for a in (rows, weights, starts))
    )


def _grams(word: str) -> Iterator[bytes]:
    marked = f"<{word}>"
    for n in range(MIN_GRAM, MAX_GRAM + 1):
        yield from (marked[start : start + n].encode() for start in range(len(marked) - n + 1))


def _fnv(gram: bytes) -> int:
    """FNV-1a over signed bytes, which is what fastText's own tables are indexed by."""
    value = _FNV_BASIS
    for byte in memoryview(gram).cast("b"):
        value = (value ^ byte) * 16777619 & 0xFFFFFFFF
    return value
