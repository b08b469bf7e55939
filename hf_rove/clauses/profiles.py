"""A word's profile, P(factor | word), whether it is known, misspelt or new."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from hf_rove.clauses.extraction import JOINER
from hf_rove.words.alphabet import spell
from hf_rove.words.search import NO_ENTRY

# Chosen on held-out clauses of English text.
NEIGHBOURS, SHARPNESS = 20, 10.0  # the nearest entries, weighted by exp(SHARPNESS * cosine)
BORROWED = 6.0  # the neighbours count as this many sightings of the word
FLOOR = 0.02  # every profile's share of the overall one
_N_ANCHORS, _BLOCK = 6000, 512  # only the most frequent entries lend


class Profiles:
    """For one slot, whose `words` were seen `totals` times. `rove` is a `RoveModel` or None."""

    def __init__(self, words: Sequence[str], totals: np.ndarray, rove: Any) -> None:
        self.words, self.totals = words, totals
        self.ids = {word: i for i, word in enumerate(words)}
        self.filled = np.array([i for word, i in self.ids.items() if word], int)
        self.rove: Any = rove if len(self.filled) else None

    def take(self, counts: np.ndarray) -> "Profiles":
        """`counts` is `(words, rank)`: each word's sightings, shared among factors."""
        empty = counts[self.ids[""]] if "" in self.ids else 0
        empty = empty if len(self.filled) else 0  # then nothing is known of any filler
        self.counts, self.overall = counts, _shares(counts.sum(0, dtype=float) - empty)
        return self

    def __call__(self, words: Sequence[str]) -> np.ndarray:
        """Without a RoVe model, a word that is not listed has the overall profile."""
        shares, options = np.ones((len(words), 1)), [[word] for word in words]
        if self.rove is not None and self.rove.config.has_candidates:
            shares, options = self.spellings(words)
        ids = self._ids_of(options)
        rows, places = np.nonzero(ids >= 0)
        data, shape = shares[rows, places].astype(np.float32), (len(words), len(self.words))
        meant = sparse.csr_array((data, (rows, ids[rows, places])), shape)
        return self.blend(meant, self.overall if self.rove is None else self.near(words))

    def blend(self, meant: sparse.csr_array, near: np.ndarray) -> np.ndarray:
        """Each entry that may be meant has its own counts, and borrows the rest from `near`."""
        meant.data /= self.totals[meant.indices] + BORROWED
        own = meant @ self.counts
        return (1 - FLOOR) * (own + (1 - own.sum(1, keepdims=True)) * near) + FLOOR * self.overall

    def spellings(self, words: Sequence[str]) -> tuple[np.ndarray, list[list[str]]]:
        """RoVe's candidates and last the word itself, weighed again by this slot's own counts."""
        lexicon = self.rove.words.lexicon
        entries, scores, costs = lexicon.match(spell(words, self.rove.config.language))
        options = [
            [*map(lexicon.words.__getitem__, row), word]
            for row, word in zip(entries.tolist(), words, strict=True)
        ]
        ids = self._ids_of(options)
        seen = np.where(ids >= 0, self.totals[ids], 0)
        seen[:, :-1] *= (scores[:, :-1] > NO_ENTRY) * (costs > 0) * np.exp(-costs)
        weights = seen + len(self.words) * np.exp(scores, dtype=float) + 1e-300
        return weights / weights.sum(1, keepdims=True), options

    def near(self, words: Sequence[str] | None = None) -> np.ndarray:
        """The mean profile of the nearest other entries; by default, for the slot's own words."""
        return _shares((self._own_graph if words is None else self._graph(words)) @ self.counts)

    def _ids_of(self, options: Sequence[Sequence[str]]) -> np.ndarray:
        return np.array([[self.ids.get(word, -1) for word in row] for row in options])

    def _graph(self, words: Sequence[str]) -> sparse.csr_array:
        anchors, vectors = self._anchors
        n, found = min(NEIGHBOURS, len(anchors)), []
        for first in range(0, len(words), _BLOCK):
            block = words[first : first + _BLOCK]
            cosines = self.rove.encode(block, _BLOCK) @ vectors.T
            best = np.argpartition(cosines, -n)[:, -n:]
            weights, ids = np.exp(SHARPNESS * np.take_along_axis(cosines, best, 1)), anchors[best]
            weights *= (ids != self._ids_of([block]).T) / (self.totals[ids] + BORROWED)
            found.append((weights.ravel(), ids.ravel()))
        data, columns = map(np.concatenate, zip(*found, strict=True))
        starts = np.arange(len(words) + 1) * n
        return sparse.csr_array((data, columns, starts), (len(words), len(self.words)))

    @cached_property
    def _own_graph(self) -> sparse.csr_array:
        return self._graph(self.words)

    @cached_property
    def _anchors(self) -> tuple[np.ndarray, np.ndarray]:
        anchors = self.filled[np.argsort(-self.totals[self.filled], kind="stable")[:_N_ANCHORS]]
        return anchors, self.rove.encode(self.words[i] for i in anchors)


class PhraseProfiles(Profiles):
    """A prepositional phrase borrows from its preposition and its noun, taken as independent."""

    def __init__(self, words: Sequence[str], totals: np.ndarray, rove: Any) -> None:
        super().__init__(words, totals, rove)
        self.parts, self.owners = [], []
        for own in _halves(words):
            distinct, index = np.unique(np.array(own, object), return_inverse=True)
            owners = sparse.csr_array((np.ones(len(own), np.float32), (np.arange(len(own)), index)))
            self.owners.append(owners)
            self.parts.append(Profiles(distinct.tolist(), owners.T @ totals, rove))

    def take(self, counts: np.ndarray) -> Profiles:
        for part, owners in zip(self.parts, self.owners, strict=True):
            part.take(owners.T @ counts)
        return super().take(counts)

    def near(self, words: Sequence[str] | None = None) -> np.ndarray:
        if words is None:
            first, second = (
                owners
                @ part.blend(sparse.eye_array(owners.shape[1], dtype="f4").tocsr(), part.near())
                for part, owners in zip(self.parts, self.owners, strict=True)
            )
        else:
            first, second = (p(own) for p, own in zip(self.parts, _halves(words), strict=True))
        first *= second
        return _shares(np.divide(first, self.overall, out=first))

    def spellings(self, words: Sequence[str]) -> tuple[np.ndarray, list[list[str]]]:
        halves = zip(self.parts, _halves(words), strict=True)
        (firsts, prepositions), (seconds, nouns) = (part.spellings(own) for part, own in halves)
        options = [
            [f"{preposition}{JOINER}{noun}" for preposition in before for noun in after]
            for before, after in zip(prepositions, nouns, strict=True)
        ]
        return (firsts[:, :, None] * seconds[:, None]).reshape(len(words), -1), options


def _shares(counts: np.ndarray) -> np.ndarray:
    """In place, where the counts are float32."""
    counts = counts.astype(np.float32, copy=False)
    np.maximum(counts, 1e-9, out=counts)
    return np.divide(counts, counts.sum(-1, keepdims=True), out=counts)


def _halves(phrases: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    prepositions, _, nouns = zip(*(phrase.partition(JOINER) for phrase in phrases), strict=True)
    return prepositions, nouns


def profiles_for(slot: str, words: Sequence[str], totals: np.ndarray, rove: Any) -> Profiles:
    return (PhraseProfiles if slot == "phrase" else Profiles)(words, totals.astype("f4"), rove)
