"""Find the lexicon entries that a spelling may stand for.

Entries and queries meet on the keys left by deleting up to two of their first seven letters
(as in SymSpell), with accents ignored. An entry's score is its log frequency minus the cost of
the edits. Each key lists its entries by falling frequency, so a list is left as soon as no later
entry can make the best few.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import intrinsic

from hf_rove.jit import kernel, lean_kernel, prefetch
from hf_rove.words.alphabet import BASES, MAX_WORD_LENGTH, SLOTS, Spellings
from hf_rove.words.edits import cheapest_edits

N_CANDIDATES = 6
MAX_ENTRIES = 1 << 21
# The score of "a word that is not in the lexicon" is the first plus the second for each letter.
NEW_WORD, NEW_WORD_LETTER = -5.5, -2.5
# Entries that score this much below the best entry, or below the new-word option, are left out.
MARGIN, NEW_WORD_MARGIN = 5.0, 3.0
NO_ENTRY = -1e4  # the score of an empty place: finite, so that gradients stay finite

# An entry is screened at these costs for any edit, and for one that brings in a new letter. They
# are lower bounds on the uniform costs. Under fitted ones they may drop an entry near the margin.
_EDIT, _NEW_LETTER = 3.8, 7.0
_PREFIX = 7
_N_KEYS = 1 + _PREFIX + _PREFIX * (_PREFIX - 1) // 2


class Index(NamedTuple):
    """Entries are numbered here by rank of frequency."""

    codes: np.ndarray  # (characters,)
    starts: np.ndarray  # (entries + 1,)
    priors: np.ndarray  # (entries,) log frequency
    letters: np.ndarray  # (entries,) a bit for each letter that occurs
    buckets: np.ndarray  # (a power of two + 1,) where each bucket's postings start
    postings: np.ndarray  # rank << 10 | deletions << 8 | 8 more bits of the key
    order: np.ndarray  # (entries,) the lexicon's own number of each rank


class Matches(NamedTuple):
    entries: np.ndarray  # (words, N_CANDIDATES) best first; the most frequent in empty places
    scores: np.ndarray  # (words, N_CANDIDATES + 1); the last is the new-word option
    costs: np.ndarray  # (words, N_CANDIDATES); 0 for the word itself, which always has a place


def build_index(entries: Spellings, priors: np.ndarray, order: np.ndarray) -> Index:
    """`entries` come in order of falling frequency, and `order` gives their own numbers."""
    letters, buckets, postings = _build(entries.codes, entries.starts, BASES)
    return Index(entries.codes, entries.starts, priors, letters, buckets, postings, order)


def search(words: Spellings, index: Index, costs: np.ndarray) -> Matches:
    return Matches(*_matches(words.codes, words.starts, index, costs, SLOTS, BASES))


@kernel
def _matches(
    codes: np.ndarray,
    starts: np.ndarray,
    index: Index,
    edit_costs: np.ndarray,
    slots: np.ndarray,
    bases: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    n_words = len(starts) - 1
    entries = np.zeros((n_words, N_CANDIDATES), np.int64)
    scores = np.full((n_words, N_CANDIDATES + 1), NO_ENTRY, np.float32)
    costs = np.ones((n_words, N_CANDIDATES), np.float32)
    _search(
        codes, starts, index.codes, index.starts, index.priors, index.letters, index.buckets,
        index.postings, edit_costs, slots, bases, entries, scores, costs,
        np.empty((4, _N_KEYS + 1), np.int64), np.empty((4, MAX_WORD_LENGTH + 1), np.float32),
        np.empty(32, np.int64), np.full(1024, -1, np.int64),
    )  # fmt: skip
    for w in range(n_words):
        for place in range(N_CANDIDATES):
            entries[w, place] = index.order[entries[w, place]]
    return entries, scores, costs


@lean_kernel
def _letter_bits(word: np.ndarray, bases: np.ndarray) -> int:
    bits = 0
    for code in word:
        bits |= 1 << (bases[code] & 31)
    return bits


@intrinsic
def _count_bits(_context: Any, bits: Any) -> Any:
    return bits(bits), lambda _context, builder, _signature, values: builder.ctpop(values[0])


@lean_kernel
def _common_length(places: np.ndarray, entry: np.ndarray, bases: np.ndarray) -> int:
    """The longest common subsequence (Hyyrö, 2004), given the query's places of each letter."""
    unused = -1
    for code in entry:
        matched = unused & places[bases[code] & 31]
        unused = (unused + matched) | (unused - matched)
    return _count_bits(~unused)


@lean_kernel
def _keys(word: np.ndarray, bases: np.ndarray, keys: np.ndarray) -> int:
    """Fill `keys` with hash << 2 | deletions, fewest deletions first, and return their number."""
    n = min(len(word), _PREFIX)
    has_letter = False
    for code in word:
        has_letter |= 97 <= code <= 122 or 0xDF <= code < 0x2000 or 0x3040 <= code < 0xD7B0
    # Numbers and punctuation are never misspelt forms of one another.
    most = min(2, max(1, n - 1)) if has_letter else 0
    count = 0
    for deletions in range(most + 1):
        for first in range(n if deletions else 1):
            for second in range(first + 1, n) if deletions == 2 else range(first, first + 1):
                key = np.uint64(has_letter)
                for i in range(n):
                    if deletions == 0 or (i != first and i != second):
                        key = key * np.uint64(1_000_003) + np.uint64(bases[word[i]])
                key = (key * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(28)
                keys[count] = np.int64(key) << 2 | deletions
                count += 1
    return count


@kernel
def _build(
    codes: np.ndarray, starts: np.ndarray, bases: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    n_entries, n_buckets = len(starts) - 1, 1
    while n_buckets < 8 * n_entries:
        n_buckets *= 2
    letters = np.empty(n_entries, np.uint32)
    keys = np.empty((n_entries, _N_KEYS), np.int64)
    n_keys = np.empty(n_entries, np.int64)
    buckets = np.zeros(n_buckets + 1, np.int32)
    for rank in range(n_entries):
        word = codes[starts[rank] : starts[rank + 1]]
        letters[rank] = _letter_bits(word, bases)
        n_keys[rank] = _keys(word, bases, keys[rank])
        for key in keys[rank, : n_keys[rank]]:
            buckets[(key >> 10) & (n_buckets - 1)] += 1
    for bucket in range(n_buckets):
        buckets[bucket + 1] += buckets[bucket]
    postings = np.empty(buckets[-1], np.int32)
    for rank in range(n_entries - 1, -1, -1):
        for key in keys[rank, : n_keys[rank]]:
            bucket = (key >> 10) & (n_buckets - 1)
            buckets[bucket] -= 1
            postings[buckets[bucket]] = rank << 10 | (key & 3) << 8 | (key >> 2) & 255
    return letters, buckets, postings


@lean_kernel
def _search(
    query_codes: np.ndarray,
    query_starts: np.ndarray,
    codes: np.ndarray,
    starts: np.ndarray,
    priors: np.ndarray,
    letters: np.ndarray,
    buckets: np.ndarray,
    postings: np.ndarray,
    edit_costs: np.ndarray,
    slots: np.ndarray,
    bases: np.ndarray,
    entries: np.ndarray,
    scores: np.ndarray,
    costs: np.ndarray,
    queue: np.ndarray,  # the keys of the next few words, and last their number
    rows: np.ndarray,
    places: np.ndarray,
    tried: np.ndarray,  # word and rank of recent tries; a miss only costs time
) -> None:
    n_words, last = len(query_starts) - 1, N_CANDIDATES - 1
    mask = len(buckets) - 2
    for w in range(-2, n_words):
        # The index does not fit in the processor's cache, so its parts are asked for ahead.
        if w + 2 < n_words:
            keys = queue[(w + 2) & 3]
            keys[-1] = _keys(query_codes[query_starts[w + 2] : query_starts[w + 3]], bases, keys)
            for key in keys[: keys[-1]]:
                prefetch(buckets, (key >> 10) & mask)
        if 0 <= w + 1 < n_words:
            keys = queue[(w + 1) & 3]
            for key in keys[: keys[-1]]:
                prefetch(postings, buckets[(key >> 10) & mask])
        if w < 0:
            continue
        keys, word = queue[w & 3], query_codes[query_starts[w] : query_starts[w + 1]]
        bits = _letter_bits(word, bases)
        places[:] = 0
        for i in range(len(word)):
            places[bases[word[i]] & 31] |= 1 << i
        scores[w, -1] = NEW_WORD + NEW_WORD_LETTER * len(word)
        bar = scores[w, -1] - NEW_WORD_MARGIN
        itself, own_score = -1, 0.0
        n_keys = keys[-1]
        for k in range(n_keys):
            deletions, check, bucket = keys[k] & 3, (keys[k] >> 2) & 255, (keys[k] >> 10) & mask
            for at in range(buckets[bucket], buckets[bucket + 1]):
                posting = postings[at]
                if posting & 255 != check:
                    continue
                rank = posting >> 10
                budget = priors[rank] - bar
                if k == 0:
                    budget = max(budget, 0)  # the word itself counts however rare it is
                elif budget < _EDIT * deletions:
                    break
                n_new = _count_bits(bits & ~letters[rank])
                n_edits = max(deletions, (posting >> 8) & 3, n_new)
                n_edits = max(n_edits, _count_bits(letters[rank] & ~bits))
                n_edits = max(n_edits, abs(starts[rank + 1] - starts[rank] - len(word)))
                slack = budget - (_NEW_LETTER - _EDIT) * n_new + 1e-3
                if slack < _EDIT * n_edits or tried[rank & 1023] == w * MAX_ENTRIES + rank:
                    continue
                tried[rank & 1023] = w * MAX_ENTRIES + rank
                entry = codes[starts[rank] : starts[rank + 1]]
                n_edits = max(len(word), len(entry)) - _common_length(places, entry, bases)
                if slack < _EDIT * n_edits:
                    continue
                cost = cheapest_edits(word, entry, edit_costs, slots, bases, budget, rows)
                if cost == 0:
                    itself, own_score = rank, priors[rank]
                if cost > budget or (n_keys == 1 and cost > 0):
                    continue
                score = np.float32(priors[rank] - cost)
                if _place(entries, scores, costs, w, rank, score, cost):
                    bar = max(bar, score - MARGIN, scores[w, last])
        if itself >= 0:
            scores[w, -1] = NO_ENTRY
        for place in range(N_CANDIDATES):
            if costs[w, place] == 0:
                itself = -1
            elif scores[w, place] < bar:
                entries[w, place], scores[w, place], costs[w, place] = 0, NO_ENTRY, 1
        if itself >= 0:  # it was crowded out
            entries[w, last], scores[w, last], costs[w, last] = itself, own_score, 0


@lean_kernel
def _place(
    entries: np.ndarray,
    scores: np.ndarray,
    costs: np.ndarray,
    w: int,
    rank: int,
    score: float,
    cost: float,
) -> bool:
    """Insert an entry among word `w`'s best, unless it is there or too weak."""
    place = N_CANDIDATES - 1
    if score <= scores[w, place]:
        return False
    for other in range(N_CANDIDATES):
        if entries[w, other] == rank and scores[w, other] > NO_ENTRY:
            return False
    while place > 0 and score > scores[w, place - 1]:
        entries[w, place] = entries[w, place - 1]
        scores[w, place] = scores[w, place - 1]
        costs[w, place] = costs[w, place - 1]
        place -= 1
    entries[w, place], scores[w, place], costs[w, place] = rank, score, cost
    return True
