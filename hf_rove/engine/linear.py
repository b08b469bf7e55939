"""Linear layers and LayerNorm over rows of float32.

In int8, each input row and each weight row is rounded to 8 bits with its own scale. In either
precision, a row's result does not depend on the other rows.
"""

from typing import NamedTuple

import numpy as np
from torch import Tensor, nn

from hf_rove.engine.tile import COLUMNS, ROWS, float_tile, int8_tile
from hf_rove.jit import array, kernel, lean_kernel

CHUNK = 16 * ROWS  # rows multiplied together


class Matrix(NamedTuple):
    panels: np.ndarray  # (panels, inputs or inputs / 4, COLUMNS)
    columns: np.ndarray  # (3, panels * COLUMNS) bias; in int8 also scale, and the sums' int32 start
    n_outputs: int
    int8: bool


def pack(weight: Tensor, bias: Tensor, int8: bool) -> Matrix:
    n_outputs, n_inputs = weight.shape
    n_panels, depth = -(-n_outputs // COLUMNS), -(-n_inputs // 4) if int8 else n_inputs
    rows, columns = floats(n_panels * COLUMNS, depth), floats(3, n_panels * COLUMNS)
    rows[:], columns[:] = 0, 0
    columns[0, :n_outputs] = array(bias)
    stage(array(weight), NO_NORM, int8, rows, columns[1], floats(1, n_inputs)[0])
    if int8:
        rounded = rows.view(np.int8)
        rounded[:n_outputs, :n_inputs] ^= -128
        columns[2].view(np.int32)[:] = -128 * rounded.sum(1, np.int32)
    panels = floats(n_panels * depth, COLUMNS).reshape(n_panels, depth, COLUMNS)
    panels[:] = rows.reshape(n_panels, COLUMNS, depth).transpose(0, 2, 1)
    return Matrix(panels, columns, n_outputs, int8)


class Norm(NamedTuple):
    gains: np.ndarray  # empty for no normalisation
    shifts: np.ndarray
    eps: float

    @classmethod
    def of(cls, norm: nn.LayerNorm) -> "Norm":
        return cls(array(norm.weight), array(norm.bias), norm.eps)


NO_NORM = Norm(np.empty(0, np.float32), np.empty(0, np.float32), 0.0)


@kernel
def floats(n_rows: int, width: int) -> np.ndarray:
    """An empty array that starts on a cache line, so that no vector load spans two."""
    spare = np.empty(n_rows * width + 16, np.float32)
    first = np.intp(-spare.ctypes.data % 64) // 4
    return spare[first : first + n_rows * width].reshape(n_rows, width)


@lean_kernel
def normalize(row: np.ndarray, norm: Norm, out: np.ndarray) -> None:
    width, mean, squares = len(row), np.float32(0), np.float32(0)
    for j in range(width):
        mean += row[j]
    mean /= np.float32(width)
    for j in range(width):
        squares += (row[j] - mean) * (row[j] - mean)
    inverse = np.float32(1) / np.sqrt(squares / np.float32(width) + np.float32(norm.eps))
    for j in range(width):
        out[j] = (row[j] - mean) * inverse * norm.gains[j] + norm.shifts[j]


@lean_kernel
def copy(row: np.ndarray, out: np.ndarray) -> None:
    """numba's own slice assignment does not vectorise."""
    for j in range(len(row)):
        out[j] = row[j]


@lean_kernel
def stage(
    rows: np.ndarray,
    norm: Norm,
    int8: bool,
    staged: np.ndarray,
    scales: np.ndarray,
    spare: np.ndarray,
) -> None:
    """Fill the first rows of `staged` and `scales` with what `multiply` reads."""
    width = rows.shape[1]
    for i in range(len(rows)):
        row = rows[i]
        if len(norm.gains):
            row = spare[:width] if int8 else staged[i]
            normalize(rows[i], norm, row)
        elif not int8:
            copy(row, staged[i])
        if int8:
            largest = np.int32(0x2000_0000)  # magnitudes order as their bits do, which vectorises
            for j in range(width):
                bits = np.float32(row[j]).view(np.int32)
                largest = np.int32(max(largest, np.int32(bits & 0x7FFF_FFFF)))
            scales[i] = np.int32(largest).view(np.float32) / np.float32(127)
            inverse, rounded = np.float32(1) / scales[i], staged[i].view(np.uint8)
            for j in range(width):
                rounded[j] = np.int32(np.rint(row[j] * inverse)) + 128


@lean_kernel
def multiply(
    staged: np.ndarray, scales: np.ndarray, matrix: Matrix, out: np.ndarray, add: bool
) -> None:
    """Set `out`, or `add` to it, for as many rows as it has."""
    for panel in range(len(matrix.panels)):
        for i in range(0, len(out), ROWS):
            if matrix.int8:
                int8_tile(staged, scales, matrix.panels, matrix.columns, out, i, panel, add)
            else:
                float_tile(staged, scales, matrix.panels, matrix.columns, out, i, panel, add)


@kernel
def apply(rows: np.ndarray, norm: Norm, matrix: Matrix, out: np.ndarray, add: bool) -> None:
    """`out = linear(norm(rows))`, or with `add`, `out += ...`."""
    staged, spare = floats(min(CHUNK, len(rows)), matrix.panels.shape[1]), floats(1, rows.shape[1])
    scales = np.empty(CHUNK, np.float32)
    for first in range(0, len(rows), CHUNK):
        stage(rows[first : first + CHUNK], norm, matrix.int8, staged, scales, spare[0])
        multiply(staged, scales, matrix, out[first : first + CHUNK], add)
