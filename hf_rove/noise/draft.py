"""A row while it is being edited, and how much an edit adds to its Damerau distance."""

from typing import NamedTuple

import numpy as np

from hf_rove.jit import compiler

from .rows import BREAK

# The callers allocate every array, so the kernels can skip reference counting, which would
# otherwise cost more than the edits.
kernel = compiler(_nrt=False)

SPACE = 32
MAX_WIDTH = 4  # code points in an editable letter with its marks, and on either side of a rule
_REACH = 4  # edits further apart than this hardly ever cancel each other
_WINDOW = 2 * (_REACH + MAX_WIDTH) * MAX_WIDTH + 1


class Draft(NamedTuple):
    """Clean character i reads `pool[at[i] : at[i] + size[i]]`, or itself while `at[i]` is -1."""

    width: np.ndarray  # of the editable letter that starts here; -1 on its marks; otherwise 0
    at: np.ndarray
    size: np.ndarray
    pool: np.ndarray
    new: np.ndarray  # the text that the edit under trial would write
    window: np.ndarray
    costs: np.ndarray  # three rows of the distance table
    state: np.ndarray  # of the random generator

    @classmethod
    def allocate(cls, length: int) -> "Draft":
        return cls(
            np.empty(length, np.int8),
            np.empty(length, np.int64),
            np.empty(length, np.int8),
            np.empty(MAX_WIDTH * length, np.uint32),
            np.empty(2 * MAX_WIDTH + 1, np.uint32),
            np.empty(_WINDOW, np.uint32),
            np.empty((3, _WINDOW), np.int64),
            np.empty(1, np.uint64),
        )


@kernel
def mix(state: np.uint64, value: np.uint64) -> np.uint64:
    """SplitMix64's output function, as a hash of two integers."""
    z = np.uint64(state) + (np.uint64(value) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@kernel
def uniform(state: np.ndarray) -> float:
    """Advance the generator and return a number in [0, 1)."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    return float(mix(state[0], np.uint64(0)) >> np.uint64(11)) * 2.0**-53


@kernel
def goes_on(draft: Draft, flags: np.ndarray, i: int) -> bool:
    """Whether character i is in the same word as the letter that ends just before it."""
    return 0 < i < len(flags) and draft.width[i] != 0 and not flags[i] & BREAK


@kernel
def survivor_before(draft: Draft, flags: np.ndarray, start: int) -> bool:
    """Whether the noisy word is known to keep a letter before `start`."""
    for i in range(start - 1, max(start - 16, -1), -1):
        if draft.width[i] == 0 or flags[i + 1] & BREAK:
            break
        if draft.at[i] < 0:
            return True
        if draft.size[i]:
            return draft.pool[draft.at[i] + draft.size[i] - 1] != SPACE
    return False


@kernel
def survivor_after(draft: Draft, flags: np.ndarray, end: int) -> bool:
    """Whether the noisy word is known to keep a letter from `end` on."""
    for i in range(end, end + 16):
        if not goes_on(draft, flags, i):
            break
        if draft.at[i] < 0 or draft.size[i]:
            return True
    return False


@kernel
def write(draft: Draft, start: int, end: int, n_new: int, used: int) -> None:
    """Spread `draft.new` over the clean characters, one each and the rest on the last."""
    for k in range(n_new):
        draft.pool[used + k] = draft.new[k]
    for k in range(end - start):
        left = max(n_new - k, 0)
        draft.at[start + k] = used + k
        draft.size[start + k] = left if start + k == end - 1 else min(left, 1)


@kernel
def local_distance(draft: Draft, text: np.ndarray, start: int, end: int) -> int:
    """Optimal string alignment distance between clean and noisy text around a stretch."""
    low, high = max(start - _REACH, 0), min(end + _REACH, len(text))
    while low < high and draft.at[low] < 0:
        low += 1
    while low < high and draft.at[high - 1] < 0:
        high -= 1
    noisy, n = draft.window, 0
    for i in range(low, high):
        for k in range(1 if draft.at[i] < 0 else draft.size[i]):
            noisy[n] = text[i] if draft.at[i] < 0 else draft.pool[draft.at[i] + k]
            n += 1
    older, old, row = draft.costs[0], draft.costs[1], draft.costs[2]
    for j in range(n + 1):
        row[j] = j
    for i in range(low, high):
        older, old, row = old, row, older
        row[0] = i - low + 1
        for j in range(n):
            best = min(old[j] + (text[i] != noisy[j]), old[j + 1] + 1, row[j] + 1)
            if i > low and j and text[i] == noisy[j - 1] and text[i - 1] == noisy[j]:
                best = min(best, older[j - 1] + 1)
            row[j + 1] = best
    return row[n]
