"""A batch of texts as the model reads it: words end to end, with no padding."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from hf_rove.limits import MAX_WORDS
from hf_rove.words.alphabet import starts_of
from hf_rove.words.splitting import split_words

BATCH_WORDS = 1 << 14


class Texts(NamedTuple):
    words: list[str]
    starts: np.ndarray  # (texts + 1,) where each text begins, and where the last one ends

    @classmethod
    def of(cls, texts: Iterable[Sequence[str]]) -> "Texts":
        """From each text's words."""
        texts = list(texts)
        return cls(list(chain.from_iterable(texts)), starts_of(list(map(len, texts))))

    @classmethod
    def join(cls, parts: Iterable["Texts"]) -> "Texts":
        parts = list(parts)
        lengths = np.concatenate([np.diff(part.starts) for part in parts])
        return cls(list(chain.from_iterable(part.words for part in parts)), starts_of(lengths))


def batches_of(texts: Iterable[str], n_texts: int | None = None) -> Iterator[Texts]:
    """Split raw texts, in batches that end at `n_texts` texts or soon after `BATCH_WORDS` words."""
    batch: list[list[str]] = []
    n_words = 0
    for words in map(split_words, texts):
        batch.append(words)
        n_words += len(words) + 1
        if len(batch) == n_texts or n_words >= BATCH_WORDS:
            yield Texts.of(batch)
            batch, n_words = [], 0
    if batch:
        yield Texts.of(batch)


def check_starts(starts: np.ndarray, n_words: int) -> None:
    """The kernels check no bounds."""
    falls = len(starts) > 2 and (starts[1:] < starts[:-1]).any()
    if falls or not len(starts) or starts[0] or starts[-1] != n_words:
        raise ValueError(f"the texts' starts must rise from 0 to {n_words}, unlike {starts}")
    if n_words > MAX_WORDS and (longest := np.diff(starts).max()) > MAX_WORDS:
        raise ValueError(f"a text has {longest:,} words, and the limit is {MAX_WORDS:,}; split it")


def text_numbers(starts: np.ndarray) -> np.ndarray:
    """The text of each word."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def blocks(starts: np.ndarray, n_words: int) -> Iterator[tuple[slice, np.ndarray]]:
    """Runs of whole texts of about `n_words` words: their words, and their starts from zero."""
    first, n_texts = 0, len(starts) - 1
    while True:
        last = int(starts.searchsorted(starts[first] + n_words, side="right")) - 1
        last = min(max(last, first + 1), n_texts)
        yield slice(int(starts[first]), int(starts[last])), starts[first : last + 1] - starts[first]
        if last == n_texts:
            return
        first = last


def spread(rows: Tensor, index: np.ndarray) -> Tensor:
    """`rows[index]`, with zeros where the index is -1."""
    return F.embedding(torch.from_numpy(index + 1).to(rows.device), F.pad(rows, (0, 0, 1, 0)))


def shifted(rows: Tensor, starts: np.ndarray, by: int) -> Tensor:
    """For each word, the row `by` places on; zeros where that lies outside its text."""
    if not by:
        return rows
    owners, places = text_numbers(starts), np.arange(len(rows)) + by
    inside = (starts[owners] <= places) & (places < starts[owners + 1])
    return rows.roll(-by, 0) * torch.from_numpy(inside).to(rows)[:, None]
