"""Compute each distinct word once."""

import threading
from collections.abc import Callable, Sequence
from itertools import repeat

import numpy as np

from hf_rove.engine.threads import in_parts
from hf_rove.words.alphabet import MAX_WORD_LENGTH

CAPACITY = 1 << 16
_BLOCK = 1024  # new words computed together: few enough to stay in the processor's cache

Fill = Callable[[Sequence[str], Sequence[np.ndarray]], None]  # writes the words' rows


def distinct(words: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The distinct words, and each word's place among them."""
    places: dict[str, int] = {}
    index = [places.setdefault(word, len(places)) for word in words]
    return list(places), np.array(index, np.int64)


class WordCache:
    """Keeps the rows that `fill` gives for up to `CAPACITY` words, and starts again when full.

    Rows are only ever appended to the arrays, so a reader needs no lock once it has its places.
    `columns` have no rows, and show the arrays' shapes.
    """

    def __init__(self, columns: Sequence[np.ndarray], fill: Fill) -> None:
        self._lock = threading.Lock()
        self._places: dict[str, int] = {}
        self._columns, self._fill, self._size = list(columns), fill, 0

    def look_up(self, words: Sequence[str]) -> tuple[list[np.ndarray], np.ndarray]:
        """Arrays with a row for each word held, and the row of each of `words`."""
        with self._lock:
            places = np.fromiter(map(self._places.get, words, repeat(-1)), np.int64, len(words))
            missing = (places < 0).nonzero()[0]
            if len(missing):
                new, index = distinct([words[i] for i in missing.tolist()])
                if self._size + len(new) > len(self._columns[0]):
                    if self._size:
                        missing, (new, index) = np.arange(len(words)), distinct(words)
                    self._restart(max(CAPACITY, len(new)))
                places[missing] = self._size + index
                self._append(new)
            return self._columns, places

    def forget(self) -> None:
        with self._lock:
            self._restart(0)

    def _restart(self, capacity: int) -> None:
        self._columns = [np.empty((capacity, *c.shape[1:]), c.dtype) for c in self._columns]
        self._places, self._size = {}, 0

    def _append(self, words: list[str]) -> None:
        def work(first: int, end: int) -> None:
            for start in range(first, end, _BLOCK):
                block = words[start : min(start + _BLOCK, end)]
                rows = slice(self._size + start, self._size + start + len(block))
                self._fill(block, [column[rows] for column in self._columns])

        in_parts(work, len(words))
        places = enumerate(words, self._size)
        self._size += len(words)
        self._places.update({word: i for i, word in places if len(word) <= MAX_WORD_LENGTH})
