"""Convolutions over characters, as in the thesis's chapters 3 and 4."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from hf_rove.configuration import RoveConfig
from hf_rove.dense import Dense
from hf_rove.heads.pooling import max_texts
from hf_rove.texts import text_numbers
from hf_rove.words.alphabet import N_SLOTS, SLOTS, Spellings, spell
from hf_rove.words.base import Embedder, Words

CHARACTER_WIDTH = 32
WORD_KERNEL, TEXT_KERNEL, TEXT_STRIDE = 5, 15, 2


class CharacterFilters(Embedder):
    """The parts of an embedder that reads characters."""

    def add_filters(self, kernel: int, width: int) -> None:
        self.characters = nn.Embedding(2 * N_SLOTS + 1, CHARACTER_WIDTH, padding_idx=0)
        self.filters = Dense(kernel * CHARACTER_WIDTH, width)

    def convolve(self, spellings: Spellings, spans: np.ndarray, stride: int = 1) -> Tensor:
        """Each word's maximum of the filters centred on it. No window leaves its span."""
        codes, upper, starts = spellings
        owners, kernel = text_numbers(spans), self.filters.in_features // CHARACTER_WIDTH
        centres = np.flatnonzero((np.arange(len(codes)) - spans[owners]) % stride == 0)
        places, owners = centres[:, None] + np.arange(kernel) - kernel // 2, owners[centres, None]
        inside = (spans[owners] <= places) & (places < spans[owners + 1])
        ids = (SLOTS[codes].astype(np.int64) + 1 + N_SLOTS * upper).take(places, mode="clip")
        windows = self.characters(torch.from_numpy(ids * inside).to(self.filters.bias.device))
        responses = self.filters(windows.flatten(1)).relu()
        return max_texts(responses, centres.searchsorted(starts)).to(windows.dtype)

    def spelt(self, words: Sequence[str]) -> Tensor:
        spellings = spell(words, self.config.language)
        return self.convolve(spellings, spellings.starts)


class WordCnn(CharacterFilters):
    """A max-pooled convolution over each word's characters."""

    def __init__(self, config: RoveConfig) -> None:
        super().__init__(config)
        self.lexicon = None
        self.add_filters(WORD_KERNEL, config.hidden_size)

    def embed(self, words: Sequence[str]) -> Words:
        return Words.plain(self.spelt(words))


class TextCnn(CharacterFilters):
    """CharCNN: its windows run across the spaces, so it has no cache of words."""

    def __init__(self, config: RoveConfig) -> None:
        super().__init__(config)
        self.lexicon = None
        self.add_filters(TEXT_KERNEL, config.hidden_size)

    def embed(self, words: Sequence[str]) -> Words:
        return self.forward(words, np.arange(len(words) + 1))[0]

    def forward(
        self, words: Sequence[str], starts: np.ndarray | None = None
    ) -> tuple[Words, Tensor]:
        spellings = spell([word + " " for word in words], self.config.language)
        spans = spellings.starts if starts is None else spellings.starts[starts]
        vectors = self.convolve(spellings, spans, TEXT_STRIDE)
        return Words.plain(vectors), torch.arange(len(words), device=vectors.device)
