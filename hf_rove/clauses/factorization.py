"""Non-negative CP of a sparse tensor. Time and memory follow its entries, never its shape.

tensor[i, j, ...] ≈ sum over r of weights[r] * A[i, r] * B[j, r] * ...
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hf_rove.engine.choices import ask_for
from hf_rove.jit import kernel

Prior = Callable[[int, np.ndarray], np.ndarray]

MAX_RANK = 2048
_PRIOR_ROUNDS = 4  # for which one prior holds
_FLOOR = 1e-12  # keeps products clear of subnormal numbers, which are slow


class Factors(NamedTuple):
    weights: np.ndarray  # (rank,) falling
    matrices: list[np.ndarray]  # for each axis, (size, rank) with columns that sum to 1

    def values(self, indices: np.ndarray) -> np.ndarray:
        """The approximation at `(entries, axes)` indices."""
        rows = [
            own[column] for own, column in zip(self.matrices, np.transpose(indices), strict=True)
        ]
        return np.prod(rows, 0, dtype=float) @ self.weights


def factorize(
    indices: np.ndarray,
    values: np.ndarray,
    rank: int,
    *,
    loss: str = "kl",
    rounds: int = 100,
    prior: Prior | None = None,
    seed: int | list[int] = 0,
) -> Factors:
    """`indices` is `(entries, axes)`, each entry once. All other entries are zero.

    Args:
        loss: "kl", which suits counts, or "least_squares", as in the paper.
        prior: For "kl". From an axis's number and its `(size, rank)` expected counts, the counts to
            add to them. They keep a rare index from clinging to the factor that it starts in.
    """
    indices, values = np.asarray(indices), np.ascontiguousarray(values, np.float32)
    if indices.ndim != 2 or values.shape != indices.shape[:1] or not indices.size:
        raise ValueError(
            f"got {indices.shape} indices for {values.shape} values; give one row each"
        )
    if indices.min() < 0 or not (values >= 0).all() or not 0 < values.sum() < np.inf:
        raise ValueError("the indices and the values must be 0 or more, and some value above 0")
    check_settings(rank, loss)
    # The matrices lie one below another in a single table.
    ends = np.cumsum(indices.max(0).astype(np.int64) + 1)
    rows = np.ascontiguousarray(indices + np.append(0, ends[:-1]), np.int64)
    table = np.random.default_rng(seed).random((ends[-1], rank), np.float32)
    table += 0.1
    matrices = np.split(table, ends[:-1])
    weights = _LOSSES[loss](rows, values, table, ends, rounds, prior)
    order = np.argsort(-weights, kind="stable")
    for matrix in matrices:
        matrix[:] = matrix[:, order]
        matrix /= matrix.sum(0, dtype=float).clip(1e-30)
    return Factors(weights[order], matrices)


def check_settings(rank: int, loss: str) -> None:
    if not 1 <= rank <= MAX_RANK:
        raise ValueError(f"the rank is {rank}; give a whole number from 1 to {MAX_RANK}")
    if loss not in _LOSSES:
        raise ValueError(f"the loss is {loss!r}; choose from {', '.join(_LOSSES)}")


def _by_kl(
    rows: np.ndarray,
    values: np.ndarray,
    table: np.ndarray,
    ends: np.ndarray,
    rounds: int,
    prior: Prior | None,
) -> np.ndarray:
    """EM on a mixture of independent slots, which moves all matrices in one pass over the entries.

    Between rounds the table holds P(factor | index) / P(factor), which stays near 1.
    """
    counts, rank = np.empty_like(table), table.shape[1]
    shares = np.full(rank, 1 / rank, np.float32)
    added = np.zeros_like(table)
    for turn in range(rounds):
        counts[:] = 0
        _share_out(rows, values, table, shares, counts)
        shares = (counts[: ends[0]].sum(0, dtype=float) / values.sum(dtype=float)).astype(
            np.float32
        )
        if prior is not None and turn % _PRIOR_ROUNDS == 0:
            for axis, own in enumerate(map(slice, np.append(0, ends), ends)):
                added[own] = prior(axis, counts[own])
        _as_lifts(counts, added, shares, table)
    table[:] = counts
    return shares * values.sum(dtype=float)


@kernel
def _share_out(
    rows: np.ndarray, values: np.ndarray, table: np.ndarray, shares: np.ndarray, counts: np.ndarray
) -> None:
    fits = np.empty(len(shares))
    for entry in range(len(rows)):
        ahead = rows[min(entry + 2, len(rows) - 1)]
        ask_for(table, ahead)
        ask_for(counts, ahead)
        _product(table, rows[entry], -1, fits)
        total = 1e-300
        for r in range(len(fits)):
            fits[r] *= shares[r]
            total += fits[r]
        for r in range(len(fits)):
            share = fits[r] / total
            fits[r] = values[entry] * share if share > _FLOOR else 0
        for axis in range(rows.shape[1]):
            row = rows[entry, axis]
            for r in range(len(fits)):
                counts[row, r] += np.float32(fits[r])


@kernel
def _as_lifts(counts: np.ndarray, added: np.ndarray, shares: np.ndarray, table: np.ndarray) -> None:
    inverses = np.float32(1) / (shares + np.float32(_FLOOR))
    for row in range(len(counts)):
        total = np.float32(_FLOOR)
        for r in range(len(shares)):
            total += counts[row, r] + added[row, r]
        for r in range(len(shares)):
            lift = (counts[row, r] + added[row, r]) * inverses[r] / total
            table[row, r] = lift if lift > _FLOOR else np.float32(_FLOOR)


@kernel
def _product(table: np.ndarray, rows: np.ndarray, skipped: int, out: np.ndarray) -> None:
    for r in range(len(out)):
        out[r] = 1
    for axis in range(len(rows)):
        row = rows[axis]
        for r in range(len(out) if axis != skipped else 0):
            out[r] *= table[row, r]


def _by_least_squares(
    rows: np.ndarray,
    values: np.ndarray,
    table: np.ndarray,
    ends: np.ndarray,
    rounds: int,
    _: object,
) -> np.ndarray:
    """Hierarchical alternating least squares (Cichocki and Phan, 2009), with unit columns."""
    matrices, targets = np.split(table, ends[:-1]), np.empty_like(table)
    for matrix in matrices:
        matrix /= np.linalg.norm(matrix, axis=0)
    overlaps, sizes = np.stack([m.T @ m for m in matrices]), np.zeros(table.shape[1], np.float32)
    for axis in [*range(len(matrices))] * rounds:
        matrix, target = matrices[axis], np.split(targets, ends[:-1])[axis]
        target[:] = 0
        _gather(rows, values, table, axis, targets)
        matrix *= sizes
        _descend(matrix, target, np.delete(overlaps, axis, 0).prod(0))
        sizes = np.sqrt(np.einsum("ir,ir->r", matrix, matrix))
        matrix /= sizes
        overlaps[axis] = matrix.T @ matrix
    return sizes * np.prod([matrix.sum(0, dtype=float) for matrix in matrices], 0)


@kernel
def _gather(
    rows: np.ndarray, values: np.ndarray, table: np.ndarray, axis: int, targets: np.ndarray
) -> None:
    fits = np.empty(table.shape[1])
    for entry in range(len(rows)):
        ask_for(table, rows[min(entry + 2, len(rows) - 1)])
        _product(table, rows[entry], axis, fits)
        row = rows[entry, axis]
        for r in range(len(fits)):
            targets[row, r] += np.float32(values[entry] * fits[r] + 1e-30)


@kernel
def _descend(matrix: np.ndarray, target: np.ndarray, overlaps: np.ndarray) -> None:
    for i in range(len(matrix)):
        for r in range(len(overlaps)):
            rest = target[i, r]
            for other in range(len(overlaps)):
                rest -= matrix[i, other] * overlaps[r, other]
            matrix[i, r] = max(matrix[i, r] + rest / overlaps[r, r], _FLOOR)


_LOSSES = {"kl": _by_kl, "least_squares": _by_least_squares}
