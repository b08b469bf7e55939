"""The SRU scan and its gates, fused into one pass over the words, forward and backward."""

import numpy as np

from hf_rove.jit import kernel

_ONE = np.float32(1)
_LOG2_E = np.float32(np.log2(np.e))
# Taylor's series of 2 ** x, which on [-0.5, 0.5] is as exact as float32.
_C1, _C2, _C3, _C4, _C5, _C6 = np.cumprod(np.log(2) / np.arange(1, 7)).astype(np.float32)


@kernel
def _sigmoid(x: np.float32) -> np.float32:
    """In plain arithmetic, because a call to `exp` would keep the loops from vectorising."""
    power = min(max(-x * _LOG2_E, np.float32(-60)), np.float32(60))
    whole = np.rint(power)
    p = power - whole
    series = _ONE + p * (_C1 + p * (_C2 + p * (_C3 + p * (_C4 + p * (_C5 + p * _C6)))))
    return _ONE / (_ONE + series * np.int32((np.int32(whole) + 127) << 23).view(np.float32))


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
                for j in range(len(c)):
                    c[j] = a[j] + _sigmoid(f[j]) * (c[j] - a[j])
                if gates.shape[1] == 3:
                    r = gates[t, 2, low:high]
                    for j in range(len(c)):
                        out[j] = r[j] * _sigmoid(r[j]) * c[j]
                else:
                    for j in range(len(c)):
                        out[j] = c[j]
                if len(cells):
                    kept = cells[t, low:high]
                    for j in range(len(c)):
                        kept[j] = c[j]


@kernel
def scan_backward(
    gates: np.ndarray, starts: np.ndarray, n_rightward: int, cells: np.ndarray, d_output: np.ndarray
) -> np.ndarray:
    """The gradient of `gates`."""
    width = gates.shape[2]
    d_gates = np.empty_like(gates)
    for text in range(len(starts) - 1):
        for low, high, rightward in ((0, n_rightward, True), (n_rightward, width, False)):
            d_c = np.zeros(high - low, np.float32)
            for step in range(starts[text + 1] - starts[text]):
                t = starts[text + 1] - 1 - step if rightward else starts[text] + step
                a, f, c = gates[t, 0, low:high], gates[t, 1, low:high], cells[t, low:high]
                d_a, d_f = d_gates[t, 0, low:high], d_gates[t, 1, low:high]
                d_out = d_output[t, low:high]
                if gates.shape[1] == 3:
                    r, d_r = gates[t, 2, low:high], d_gates[t, 2, low:high]
                    for j in range(len(c)):
                        s = _sigmoid(r[j])
                        d_r[j] = d_out[j] * c[j] * s * (_ONE + r[j] * (_ONE - s))
                        d_c[j] += d_out[j] * r[j] * s
                else:
                    for j in range(len(c)):
                        d_c[j] += d_out[j]
                for j in range(len(c)):
                    keep = _sigmoid(f[j])
                    d_a[j] = d_c[j] * (_ONE - keep)
                    d_f[j] = d_a[j] * (c[j] - a[j])  # c[t] - a[t] = keep * (c[t-1] - a[t])
                    d_c[j] *= keep
    return d_gates
