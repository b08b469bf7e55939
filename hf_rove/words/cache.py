"""Compute each distinct word once."""

import threading
from collections.abc import Callable, Sequence
from itertools import repeat

import numpy as np
import torch
from torch import Tensor

from hf_rove.words.alphabet import MAX_WORD_LENGTH

CAPACITY = 1 << 16
_BLOCK = 512  # new words computed together: few enough to stay in the processor's cache

Embed = Callable[[Sequence[str]], Sequence[Tensor]]


def distinct(words: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The distinct words, and each word's place among them."""
    places: dict[str, int] = {}
    index = [places.setdefault(word, len(places)) for word in words]
    return list(places), np.array(index, np.int64)


class WordCache:
    """Keeps the rows that `embed` gives for up to `CAPACITY` words, and starts again when full.

    Rows are only ever appended to the arrays, so a reader needs no lock once it has its places.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._places: dict[str, int] = {}
        self._columns: list[np.ndarray] = []
        self._size = 0

    def look_up(self, words: Sequence[str], embed: Embed) -> tuple[list[Tensor], Tensor]:
        """Tensors with a row for each word held, and the row of each of `words`."""
        with self._lock:
            places = np.fromiter(map(self._places.get, words, repeat(-1)), np.int64, len(words))
            missing = np.flatnonzero(places < 0)
            if len(missing) or not self._columns:
                new, index = distinct([words[i] for i in missing.tolist()])
                if not self._columns or self._size + len(new) > len(self._columns[0]):
                    missing, (new, index) = np.arange(len(words)), distinct(words)
                    self._restart(max(CAPACITY, len(new)), embed)
                places[missing] = self._size + index
                self._append(new, embed)
            return [torch.from_numpy(column) for column in self._columns], torch.from_numpy(places)

    def _restart(self, capacity: int, embed: Embed) -> None:
        columns = [column.numpy() for column in embed([])]
        self._columns = [np.empty((capacity, *c.shape[1:]), c.dtype) for c in columns]
        self._places, self._size = {}, 0

    def _append(self, words: list[str], embed: Embed) -> None:
        for start in range(0, len(words), _BLOCK):
            block = words[start : start + _BLOCK]
            for column, rows in zip(self._columns, embed(block), strict=True):
                column[self._size : self._size + len(block)] = rows.numpy()
            places = enumerate(block, self._size)
            self._size += len(block)
            self._places.update({word: i for i, word in places if len(word) <= MAX_WORD_LENGTH})
