"""A linear layer with quicker arithmetic for prediction on a CPU."""

import platform
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hf_rove.derived import Derived
from hf_rove.jit import kernel

# oneDNN uses the widest vectors on every x86 processor; torch's default, MKL, not on AMD's.
_ONEDNN = torch.backends.mkldnn.is_available() and platform.machine() in ("x86_64", "AMD64")
_floats = partial(np.empty, dtype=np.float32)
_NO_NORM, _NO_ROWS = (_floats(0), _floats(0), 0.0), _floats((0, 0))


def array(tensor: Tensor) -> np.ndarray:
    """A CPU tensor as the kernels take it."""
    return (tensor.detach() if tensor.requires_grad else tensor).contiguous().numpy()


def is_cpu_prediction(weight: Tensor) -> bool:
    """Whether the caches and the forward-only kernels apply."""
    return (
        not torch.is_grad_enabled()
        and weight.is_cpu
        and weight.dtype == torch.float32
        and not torch.is_autocast_enabled("cpu")
    )


class Dense(nn.Linear):
    """Maps `(rows, in_features)` to `(rows, out_features)`.

    With `int8` set, prediction rounds each input row and each weight row to 8 bits with its own
    scale. The products are then exact, so a row's result does not depend on the other rows.
    """

    def __init__(self, in_features: int, out_features: int) -> None:
        super().__init__(in_features, out_features)
        self.int8 = False
        self.prepared: Derived[Any] = Derived()

    def forward(
        self, rows: Tensor, norm: nn.LayerNorm | None = None, onto: Tensor | None = None
    ) -> Tensor:
        """`onto + linear(norm(rows))`. In int8, neither takes a pass over memory of its own."""
        if self.int8 and rows.shape[0] and is_cpu_prediction(self.weight):
            return self._in_int8(rows, norm, onto)
        products = self._in_floats(rows if norm is None else norm(rows))
        return products if onto is None else onto + products

    def _in_floats(self, rows: Tensor) -> Tensor:
        weight, bias, n = self.weight, self.bias, rows.shape[0]
        if rows.is_cpu and torch.is_autocast_enabled("cpu"):
            products = F.linear(_padded(rows.bfloat16()), weight, bias)
            return products if len(products) == n else products[:n]  # a slice copies its gradient
        if not (_ONEDNN and n and is_cpu_prediction(weight)):
            return F.linear(rows, weight, bias)
        table = self.prepared.get(self._to_onednn, (weight, bias), bias)
        return torch.ops.mkldnn._linear_pointwise(_padded(rows), table, bias, "none", [], "")[:n]

    def _in_int8(self, rows: Tensor, norm: nn.LayerNorm | None, onto: Tensor | None) -> Tensor:
        n, bias = rows.shape[0], self.bias
        table, scales, offsets = self.prepared.get(self._to_int8, (self.weight, bias), bias)
        affine = () if norm is None else (array(norm.weight), array(norm.bias), norm.eps)
        rounded, row_scales = np.empty((usual_size(n), rows.shape[1]), np.int8), _floats(n)
        _round_rows(array(rows), rounded, row_scales, *affine or _NO_NORM)
        products = torch._int_mm(torch.from_numpy(rounded), table).numpy()[:n]
        _rescale(products, row_scales, scales, offsets, _NO_ROWS if onto is None else array(onto))
        return torch.from_numpy(products.view(np.float32))

    def _to_int8(self) -> tuple[Tensor, np.ndarray, np.ndarray]:
        rounded, scales = np.empty(self.weight.shape, np.int8), _floats(self.out_features)
        _round_rows(array(self.weight), rounded, scales, *_NO_NORM)
        return torch.from_numpy(rounded.T.copy()), scales, array(self.bias)

    def _to_onednn(self) -> Tensor:
        return torch.ops.mkldnn._reorder_linear_weight(self.weight.detach(), 256)


def usual_size(n_rows: int) -> int:
    """oneDNN compiles a kernel for each new shape, so keep to 8 sizes between powers of two."""
    step = 1 << max(2, n_rows.bit_length() - 4)
    return -(-n_rows // step) * step


def _padded(rows: Tensor) -> Tensor:
    missing = usual_size(rows.shape[0]) - rows.shape[0]
    return F.pad(rows, (0, 0, 0, missing)) if missing else rows


@kernel
def _round_rows(
    rows: np.ndarray,
    rounded: np.ndarray,
    scales: np.ndarray,
    gains: np.ndarray,
    shifts: np.ndarray,
    eps: float,
) -> None:
    """Fill the first rows of `rounded`, and `scales`. With `gains`, normalise each row first."""
    width = rows.shape[1]
    row, share = np.empty(width, np.float32), np.float32(1 / width)
    bits = row.view(np.int32)  # magnitudes order as their bits do, and integer maxima vectorise
    for i in range(len(rows)):
        if len(gains):
            mean = squares = np.float32(0)
            for j in range(width):
                mean += rows[i, j]
            mean *= share
            for j in range(width):
                squares += (rows[i, j] - mean) * (rows[i, j] - mean)
            inverse = np.float32(1) / np.sqrt(squares * share + np.float32(eps))
            for j in range(width):
                row[j] = (rows[i, j] - mean) * inverse * gains[j] + shifts[j]
        else:
            for j in range(width):
                row[j] = rows[i, j]
        largest = np.int32(0x2000_0000)
        for j in range(width):
            largest = np.int32(max(largest, np.int32(bits[j] & 0x7FFF_FFFF)))
        scales[i] = np.int32(largest).view(np.float32) / np.float32(127)
        inverse = np.float32(1) / scales[i]
        for j in range(width):
            rounded[i, j] = np.int32(np.rint(row[j] * inverse))


@kernel
def _rescale(
    products: np.ndarray,
    row_scales: np.ndarray,
    scales: np.ndarray,
    offsets: np.ndarray,
    onto: np.ndarray,
) -> None:
    """Overwrite the int32 products with their float32 values, plus `onto` if it has rows."""
    for i in range(len(products)):
        scale = row_scales[i]
        for j in range(products.shape[1]):
            value = np.float32(products[i, j]) * scale * scales[j] + offsets[j]
            if len(onto):
                value += onto[i, j]
            products[i, j] = np.float32(value).view(np.int32)
