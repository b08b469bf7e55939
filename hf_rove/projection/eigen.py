"""The leading eigenvectors of a symmetric matrix, and the product that makes such a matrix."""

import numpy as np

from hf_rove.engine.linear import copy, floats
from hf_rove.engine.tile import COLUMNS, ROWS, float_tile
from hf_rove.jit import kernel, lean_kernel

_TOLERANCE = 1e-4  # of each residual, against its eigenvalue
_SLAB = 256  # rows summed at a time, which then stay in the processor's cache


@kernel
def column_products(rows: np.ndarray) -> np.ndarray:
    """`rows.T @ rows`, twice as fast as BLAS at these sizes."""
    n, width = rows.shape
    n_panels = -(-width // COLUMNS)
    out, zeros = np.zeros((width, width), np.float32), np.zeros((3, n_panels * COLUMNS), np.float32)
    panels = floats(n_panels * _SLAB, COLUMNS).reshape(n_panels, _SLAB, COLUMNS)
    panels[-1] = 0
    for first in range(0, n, _SLAB):
        slab = rows[first : first + _SLAB]
        for panel in range(n_panels):
            _pack(slab, panel * COLUMNS, panels[panel])
            for i in range(0, min(width, (panel + 1) * COLUMNS), ROWS):
                float_tile(slab.T, zeros[0], panels[:, : len(slab)], zeros, out, i, panel, True)
    for i in range(COLUMNS, width):
        for j in range(i - i % COLUMNS):
            out[i, j] = out[j, i]
    return out


@lean_kernel
def _pack(slab: np.ndarray, first: int, panel: np.ndarray) -> None:
    for t in range(len(slab)):
        copy(slab[t, first : first + COLUMNS], panel[t])


@kernel
def top_eigen(matrix: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Up to `k` eigenvalues, falling, and their vectors as rows. The matrix has none below zero.

    Lanczos's method, with each new vector made orthogonal to all before it.
    """
    size, k = len(matrix), min(k, len(matrix))
    n_steps = 3 * k + 6
    if size > n_steps + 16:
        basis, small = np.empty((size // 2 + 17, size), np.float32), np.zeros((size, 2), np.float32)
        basis[0] = np.sin(np.arange(1, size + 1) ** 2.0)  # no real vector is orthogonal to it
        basis[0] /= np.linalg.norm(basis[0])
        done = 0
        while n_steps < len(basis) and _extend(matrix, basis, small, done, n_steps):
            band = np.diag(small[:n_steps, 0])
            for i in range(n_steps - 1):
                band[i, i + 1] = band[i + 1, i] = small[i, 1]
            values, vectors = _falling(band, k)
            residuals = np.abs(vectors[:, -1]) * small[n_steps - 1, 1]
            if (residuals <= _TOLERANCE * values).all():
                return values, vectors @ basis[:n_steps]
            done, n_steps = n_steps, n_steps + 12
    return _falling(matrix, k)


@kernel
def _falling(matrix: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1][:k].copy(), vectors.T[::-1][:k].copy()


@kernel
def _extend(matrix: np.ndarray, basis: np.ndarray, small: np.ndarray, done: int, end: int) -> bool:
    """False if the vectors run out, as where the rank is low or eigenvalues repeat."""
    for step in range(done, end):
        new = basis[step + 1]
        np.dot(matrix, basis[step], new)
        for turn in range(2):
            for old in range(step, -1, -1):
                share = np.float32(0)
                for j in range(len(new)):
                    share += new[j] * basis[old, j]
                for j in range(len(new)):
                    new[j] -= share * basis[old, j]
                small[step, 0] += share * (old == step)
                if not turn and old < step:  # only the last two matter, but for rounding
                    break
        small[step, 1] = np.linalg.norm(new)
        if not small[step, 1] > 1e-5 * small[: step + 1, 0].max():
            return False
        new /= small[step, 1]
    return True
