"""The recurrence of the SRU (thesis, equation 2.2), over texts that lie end to end.

    c[t] = sigmoid(f[t]) * c[t-1] + (1 - sigmoid(f[t])) * a[t]

`gates` is `(words, 2, width)` for a and f, and the result is c. With a third row r, the result is
silu(r) * c. The first `n_rightward` columns run left to right and the others right to left.
`starts` is `(texts + 1,)`: where each text begins, and where the last one ends.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from hf_rove.encoders.scan_kernels import scan_backward, scan_forward
from hf_rove.jit import array
from hf_rove.texts import check_starts


def scan(gates: Tensor, starts: np.ndarray, n_rightward: int) -> Tensor:
    if not gates.is_cpu or gates.dtype not in (torch.float32, torch.bfloat16):
        return parallel_scan(gates, starts, n_rightward)
    if gates.requires_grad and torch.is_grad_enabled():
        return _FusedScan.apply(gates, starts, n_rightward)
    return _fused(gates, starts, n_rightward, keep_cells=False)[0]


def parallel_scan(gates: Tensor, starts: np.ndarray, n_rightward: int) -> Tensor:
    """For any device: log2(longest text) rounds, each of which doubles the span of every cell."""
    lengths = np.diff(starts)
    begins = torch.zeros(len(gates), 1, dtype=torch.bool, device=gates.device)
    begins[starts[:-1][lengths > 0]] = True
    ends = begins.roll(-1, 0)

    def turn(columns: Tensor) -> Tensor:
        return torch.cat([columns[:, :n_rightward], columns[:, n_rightward:].flip(0)], 1)

    keep = gates[:, 1].sigmoid()
    cells = turn((1 - keep) * gates[:, 0])
    keep = turn(torch.cat([keep[:, :n_rightward] * ~begins, keep[:, n_rightward:] * ~ends], 1))
    for level in range(int(lengths.max(initial=1) - 1).bit_length()):
        shift = (0, 0, 1 << level, -(1 << level))
        cells, keep = cells + keep * F.pad(cells, shift), keep * F.pad(keep, shift)
    return F.silu(gates[:, 2]) * turn(cells) if gates.shape[1] == 3 else turn(cells)


def _fused(
    gates: Tensor, starts: np.ndarray, n_rightward: int, keep_cells: bool
) -> tuple[Tensor, np.ndarray]:
    n_words, _, width = gates.shape
    check_starts(starts, n_words)
    if not 0 <= n_rightward <= width:
        raise ValueError(f"n_rightward must be from 0 to {width}, not {n_rightward}")
    output = gates.new_empty(n_words, width)
    cells = np.empty((n_words if keep_cells else 0, width), np.float32)
    scan_forward(_bits(gates), starts, n_rightward, cells, _bits(output))
    return output, cells


def _bits(tensor: Tensor) -> np.ndarray:
    return array(tensor if tensor.dtype == torch.float32 else tensor.detach().view(torch.int16))


class _FusedScan(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, gates: Tensor, starts: np.ndarray, n_rightward: int) -> Tensor:
        output, ctx.cells = _fused(gates, starts, n_rightward, keep_cells=True)
        ctx.layout = (starts, n_rightward)
        ctx.save_for_backward(gates)
        return output

    @staticmethod
    def backward(ctx: Any, d_output: Tensor) -> tuple[Tensor, None, None]:  # type: ignore[override]
        (gates,) = ctx.saved_tensors
        if torch.is_grad_enabled():  # a gradient of this gradient follows, as in gradient penalty
            output = parallel_scan(gates, *ctx.layout)
            return torch.autograd.grad(output, gates, d_output, create_graph=True)[0], None, None
        d_gates = gates.new_empty(gates.shape)
        scan_backward(_bits(gates), *ctx.layout, ctx.cells, _bits(d_output), _bits(d_gates))
        return d_gates, None, None
