"""A word's spelling as a weighted bag of table rows: BME, its shape, and hashed n-grams.

BME (thesis, 2.3.1) is one-hots of the first characters, counts of all characters, and one-hots
of the last. A linear layer over it is a sum of a few rows, so the dense vector is never formed.
"""

from typing import NamedTuple

import numpy as np

from hf_rove.jit import kernel
from hf_rove.words.alphabet import N_SLOTS, SLOTS, Spellings

N_LENGTHS, N_CASES = 24, 16
_EDGE = 0x20000  # stands before and after the word in its n-grams


class Bags(NamedTuple):
    rows: np.ndarray  # (features,) int64
    weights: np.ndarray  # (features,) float32
    starts: np.ndarray  # (words + 1,) int64


def n_spelling_rows(n_begin: int, n_end: int, n_buckets: int) -> int:
    bme = (n_begin + 1 + n_end) * N_SLOTS
    return bme + (N_LENGTHS + N_CASES + n_buckets if n_buckets else 0)


def spelling_bags(spellings: Spellings, n_begin: int, n_end: int, n_buckets: int) -> Bags:
    """With no buckets this is the thesis's BME and nothing else."""
    return Bags(*_bags(*spellings, SLOTS, n_begin, n_end, n_buckets))


@kernel
def _case(codes: np.ndarray, upper: np.ndarray) -> int:
    """Four bits: a capital first, a later capital, capitals only, a digit."""
    n_upper = n_digits = 0
    for i in range(len(codes)):
        n_upper += upper[i]
        n_digits += 48 <= codes[i] <= 57
    first = 1 if n_upper and upper[0] else 0
    return first + 2 * (n_upper > first) + 4 * (0 < n_upper == len(codes)) + 8 * (n_digits > 0)


@kernel
def _bucket(a: int, b: int, c: int, n_buckets: int) -> int:
    mixed = np.uint64((a << 40) | (b << 20) | c) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    return int(((mixed >> np.uint64(32)) * np.uint64(n_buckets)) >> np.uint64(32))


@kernel
def _bags(
    codes: np.ndarray,
    upper: np.ndarray,
    starts: np.ndarray,
    slots: np.ndarray,
    n_begin: int,
    n_end: int,
    n_buckets: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    n_words = len(starts) - 1
    rows = np.empty(4 * len(codes) + (n_begin + n_end + 3) * n_words, np.int64)
    weights = np.ones(len(rows), np.float32)
    bag_starts = np.zeros(n_words + 1, np.int64)
    shapes = (n_begin + 1 + n_end) * N_SLOTS
    grams = shapes + N_LENGTHS + N_CASES
    at = 0
    for w in range(n_words):
        word = codes[starts[w] : starts[w + 1]]
        n = len(word)
        for i in range(min(n, n_begin)):
            rows[at] = i * N_SLOTS + slots[word[i]]
            at += 1
        for i in range(min(n, n_end)):
            rows[at] = (n_begin + 1 + i) * N_SLOTS + slots[word[n - 1 - i]]
            at += 1
        middle = at
        for i in range(n):
            rows[at] = n_begin * N_SLOTS + slots[word[i]]
            at += 1
        if n_buckets:
            before, last = 0, _EDGE
            for i in range(n + 1):
                code = np.int64(word[i]) if i < n else _EDGE
                rows[at] = grams + _bucket(0xFFFFF, last, code, n_buckets)
                at += 1
                if i > 0:
                    rows[at] = grams + _bucket(before, 0xFFFFF, code, n_buckets)
                    rows[at + 1] = grams + _bucket(before, last, code, n_buckets)
                    at += 2
                before, last = last, int(code)
            weights[middle:at] = 1.5 / np.sqrt(n + 1)  # so that long words are no louder
            rows[at] = shapes + min(n, N_LENGTHS - 1)
            rows[at + 1] = shapes + N_LENGTHS + _case(word, upper[starts[w] : starts[w + 1]])
            weights[at + 1] = 2  # one row against dozens, and the best sign of a name
            at += 2
        bag_starts[w + 1] = at
    return rows[:at], weights[:at], bag_starts
