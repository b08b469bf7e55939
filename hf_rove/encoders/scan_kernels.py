"""The SRU scan and its gates, fused into one pass over the words, forward and backward.

Arrays hold float32, or bfloat16 as int16, which NumPy lacks. The cells are always float32.
"""

import operator
from typing import Any

import numba
import numpy as np
from numba.extending import overload

from hf_rove.jit import kernel, lean_kernel

_ONE = np.float32(1)
_LOG2_E = np.float32(np.log2(np.e))
# Taylor's series of 2 ** x, which on [-0.5, 0.5] is as exact as float32.
_C1, _C2, _C3, _C4, _C5, _C6 = np.cumprod(np.log(2) / np.arange(1, 7)).astype(np.float32)


def _get(row: np.ndarray, j: int) -> Any:
    """`row[j]` as float32. Only kernels can call this and `_put`."""


def _put(row: np.ndarray, j: int, value: Any) -> None:
    """`row[j] = value`"""


@overload(_get)
def _get_by_type(row, j):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
    if row.dtype == numba.float32:
        return lambda row, j: row[j]
    return lambda row, j: np.int32(np.int32(row[j]) << 16).view(np.float32)


@overload(_put)
def _put_by_type(row, j, value):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
    if row.dtype == numba.float32:
        return lambda row, j, value: operator.setitem(row, j, value)
    return lambda row, j, value: operator.setitem(
        row, j, (np.float32(value).view(np.int32) + 0x8000) >> 16
    )


@kernel
def _sigmoid(x: np.float32) -> np.float32:
    """In plain arithmetic, because a call to `exp` would keep the loops from vectorising."""
    power = min(max(-x * _LOG2_E, np.float32(-60)), np.float32(60))
    whole = np.rint(power)
    p = power - whole
    series = _ONE + p * (_C1 + p * (_C2 + p * (_C3 + p * (_C4 + p * (_C5 + p * _C6)))))
    return _ONE / (_ONE + series * np.int32((np.int32(whole) + 127) << 23).view(np.float32))


@lean_kernel
def advance(a: np.ndarray, f: np.ndarray, c: np.ndarray) -> None:
    """Move the cells on by one word."""
    for j in range(len(c)):
        c[j] = _get(a, j) + _sigmoid(_get(f, j)) * (c[j] - _get(a, j))


@lean_kernel
def emit(r: np.ndarray, c: np.ndarray, out: np.ndarray) -> None:
    for j in range(len(c)):
        _put(out, j, _get(r, j) * _sigmoid(_get(r, j)) * c[j])


@kernel
def scan_forward(
    gates: np.ndarray, starts: np.ndarray, n_rightward: int, cells: np.ndarray, output: np.ndarray
) -> None:
    """Fill `output`, and `cells` unless it has no rows. `gates` is `(words, 2 or 3, width)`."""
    width = gates.shape[2]
    for text in range(len(starts) - 1):
        for low, high, rightward in ((0, n_rightward, True), (n_rightward, width, False)):
            c = np.zeros(high - low, np.float32)
            for step in range(starts[text + 1] - starts[text]):
                t = starts[text] + step if rightward else starts[text + 1] - 1 - step
                a, f, out = gates[t, 0, low:high], gates[t, 1, low:high], output[t, low:high]
                advance(a, f, c)
                if gates.shape[1] == 3:
                    emit(gates[t, 2, low:high], c, out)
                else:
                    for j in range(len(c)):
                        _put(out, j, c[j])
                if len(cells):
                    kept = cells[t, low:high]
                    for j in range(len(c)):
                        kept[j] = c[j]


@kernel
def scan_backward(
    gates: np.ndarray,
    starts: np.ndarray,
    n_rightward: int,
    cells: np.ndarray,
    d_output: np.ndarray,
    d_gates: np.ndarray,
) -> None:
    """Fill `d_gates`."""
    width = gates.shape[2]
    for text in range(len(starts) - 1):
        for low, high, rightward in ((0, n_rightward, True), (n_rightward, width, False)):
            d_c, s = np.zeros(high - low, np.float32), np.empty(high - low, np.float32)
            for step in range(starts[text + 1] - starts[text]):
                t = starts[text + 1] - 1 - step if rightward else starts[text] + step
                a, f, c = gates[t, 0, low:high], gates[t, 1, low:high], cells[t, low:high]
                d_a, d_f = d_gates[t, 0, low:high], d_gates[t, 1, low:high]
                d_out = d_output[t, low:high]
                # A loop that writes several arrays would not vectorise, as they might overlap.
                if gates.shape[1] == 3:
                    r, d_r = gates[t, 2, low:high], d_gates[t, 2, low:high]
                    for j in range(len(c)):
                        s[j] = _sigmoid(_get(r, j))
                    for j in range(len(c)):
                        slope = s[j] * (_ONE + _get(r, j) * (_ONE - s[j]))
                        _put(d_r, j, _get(d_out, j) * c[j] * slope)
                    for j in range(len(c)):
                        d_c[j] += _get(d_out, j) * _get(r, j) * s[j]
                else:
                    for j in range(len(c)):
                        d_c[j] += _get(d_out, j)
                for j in range(len(c)):
                    s[j] = d_c[j] * (_ONE - _sigmoid(_get(f, j)))
                for j in range(len(c)):
                    _put(d_a, j, s[j])
                for j in range(len(c)):  # c[t] - a[t] = sigmoid(f[t]) * (c[t-1] - a[t])
                    _put(d_f, j, s[j] * (c[j] - _get(a, j)))
                for j in range(len(c)):
                    d_c[j] -= s[j]
