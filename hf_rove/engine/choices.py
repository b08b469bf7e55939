"""Kernels over a word's lexicon entries: their shares, their mix, and the context's choice."""

import numpy as np

from hf_rove.jit import lean_kernel, prefetch
from hf_rove.words.rerank import COST, FIT
from hf_rove.words.search import NO_ENTRY


@lean_kernel
def softmax(scores: np.ndarray, shares: np.ndarray) -> np.float32:
    """Fill `shares`, and return the largest."""
    best, total = np.float32(NO_ENTRY), np.float32(0)
    for k in range(len(scores)):
        best = scores[k] if scores[k] > best else best
    for k in range(len(scores)):
        gap = scores[k] - best
        shares[k] = 1 if gap == 0 else np.exp(gap) if gap > -30 else 0
        total += shares[k]
    for k in range(len(scores)):
        shares[k] /= total
    return 1 / total


@lean_kernel
def ask_for(table: np.ndarray, rows: np.ndarray) -> None:
    """The tables are far larger than the cache, so rows are asked for a word ahead."""
    for k in range(len(rows)):
        for j in range(0, table.shape[1], 16):
            prefetch(table, rows[k] * table.shape[1] + j)


@lean_kernel
def mix(table: np.ndarray, rows: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """Set `out` to the weighted sum of the table's rows."""
    for j in range(len(out)):
        out[j] = 0
    for k in range(len(rows)):
        row, weight = table[rows[k]], weights[k]
        for j in range(len(out) if weight else 0):
            out[j] += weight * row[j]


@lean_kernel
def choose(
    query: np.ndarray,
    table: np.ndarray,
    entries: np.ndarray,
    costs: np.ndarray,
    scores: np.ndarray,
    shares: np.ndarray,
    change: np.ndarray,
) -> None:
    """Move one word's `scores` as `Reranker` does, and set `change` to the change in its mix."""
    width = table.shape[1]
    softmax(scores, shares[0])
    for k in range(len(entries)):
        if scores[k] > NO_ENTRY:
            fit, row = np.float32(0), table[entries[k]]
            for j in range(width):
                fit += query[j] * row[j]
            scores[k] += FIT * fit + COST * query[width] * costs[k]
    scores[-1] += query[width + 1]
    softmax(scores, shares[1])
    for k in range(len(entries)):
        shares[1, k] -= shares[0, k]
    mix(table, entries, shares[1], change)
