"""`RoveEmbedder`, fused: from new words straight into the cache's rows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hf_rove.engine.choices import ask_for, mix, softmax
from hf_rove.engine.linear import CHUNK, Matrix, Norm, apply, floats
from hf_rove.jit import array, kernel, lean_kernel
from hf_rove.words.alphabet import spell
from hf_rove.words.spelling import Bags, spelling_bags

if TYPE_CHECKING:
    from hf_rove.words.rove import RoveEmbedder


class _Weights(NamedTuple):
    spelling: np.ndarray
    meanings: np.ndarray
    doubts: np.ndarray  # (2, the spelling's width)
    norm: Norm
    inner: Matrix
    outer: Matrix


class WordEngine:
    """For an embedder with a lexicon and an MLP."""

    def __init__(self, embedder: "RoveEmbedder") -> None:
        assert embedder.lexicon is not None
        self.lexicon, self.config = embedder.lexicon, embedder.config
        self.bag_shape, (norm, inner, _, outer) = embedder.bag_shape, embedder.mlp
        tables = (embedder.spelling.weight, self.lexicon.vectors.weight, embedder.doubt_rows())
        spelling, meanings, doubts = map(array, tables)
        self.weights = _Weights(
            spelling, meanings, doubts, Norm.of(norm), inner.pack(), outer.pack()
        )

    def __call__(self, words: Sequence[str], out: Sequence[np.ndarray]) -> None:
        """Fill `out`, which holds the columns of `Words`."""
        spellings = spell(words, self.config.language)
        out[1][:], out[2][:], out[3][:] = self.lexicon.match(spellings)
        _embed(self.weights, spelling_bags(spellings, *self.bag_shape), *out)


@kernel
def _embed(
    weights: _Weights,
    bags: Bags,
    vectors: np.ndarray,
    entries: np.ndarray,
    scores: np.ndarray,
    costs: np.ndarray,
) -> None:
    n_words = len(vectors)
    shares, hidden = floats(1, scores.shape[1])[0], floats(CHUNK, weights.inner.n_outputs)
    plain = Norm(shares[:0], shares[:0], 0.0)
    for first in range(0, n_words, CHUNK):
        end = min(first + CHUNK, n_words)
        _compose(weights, bags, vectors, entries, scores, costs, first, end, shares)
        rows, inner = vectors[first:end], hidden[: end - first]
        apply(rows, weights.norm, weights.inner, inner, False)
        for i in range(len(inner)):
            for j in range(inner.shape[1]):
                inner[i, j] = inner[i, j] if inner[i, j] > 0 else 0
        apply(inner, plain, weights.outer, rows, True)


@lean_kernel
def _compose(
    weights: _Weights,
    bags: Bags,
    vectors: np.ndarray,
    entries: np.ndarray,
    scores: np.ndarray,
    costs: np.ndarray,
    first: int,
    end: int,
    shares: np.ndarray,
) -> None:
    cut, starts = weights.spelling.shape[1], bags.starts
    for w in range(first, end):
        if w + 1 < len(vectors):
            ask_for(weights.spelling, bags.rows[starts[w + 1] : starts[w + 2]])
            ask_for(weights.meanings, entries[w + 1])
        own, spelt = slice(starts[w], starts[w + 1]), vectors[w, :cut]
        mix(weights.spelling, bags.rows[own], bags.weights[own], spelt)
        softmax(scores[w], shares)
        mix(weights.meanings, entries[w], shares, vectors[w, cut:])
        misspelt = np.float32(0)
        for k in range(costs.shape[1]):
            misspelt += shares[k] if costs[w, k] > 0 else np.float32(0)
        for j in range(cut):
            spelt[j] += shares[-1] * weights.doubts[0, j] + misspelt * weights.doubts[1, j]
