"""A linear layer with quicker arithmetic for prediction on a CPU."""

import platform
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hf_rove.derived import Derived
from hf_rove.jit import kernel

# oneDNN uses the widest vectors on every x86 processor; torch's default, MKL, not on AMD's.
_ONEDNN = torch.backends.mkldnn.is_available() and platform.machine() in ("x86_64", "AMD64")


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

    def forward(self, rows: Tensor) -> Tensor:
        weight, bias, n = self.weight, self.bias, rows.shape[0]
        if not (n and is_cpu_prediction(weight)):
            if rows.is_cpu and torch.is_autocast_enabled("cpu"):
                return F.linear(_padded(rows.bfloat16()), weight, bias)[:n]
            return F.linear(rows, weight, bias)
        if self.int8:
            table, scales, offsets = self.prepared.get(self._to_int8, (weight, bias), bias)
            rounded, row_scales = _round_rows(rows.detach().contiguous().numpy(), _usual_size(n))
            products = torch._int_mm(torch.from_numpy(rounded), table).numpy()
            return torch.from_numpy(_rescale(products[:n], row_scales, scales, offsets))
        if _ONEDNN:
            table = self.prepared.get(self._to_onednn, (weight, bias), bias)
            return torch.ops.mkldnn._linear_pointwise(_padded(rows), table, bias, "none", [], "")[
                :n
            ]
        return F.linear(rows, weight, bias)

    def _to_int8(self) -> tuple[Tensor, np.ndarray, np.ndarray]:
        rounded, scales = _round_rows(self.weight.detach().numpy(), self.out_features)
        return torch.from_numpy(rounded.T.copy()), scales, self.bias.detach().numpy()

    def _to_onednn(self) -> Tensor:
        return torch.ops.mkldnn._reorder_linear_weight(self.weight.detach(), 256)


def _usual_size(n_rows: int) -> int:
    """oneDNN compiles a kernel for each new shape, so keep to 8 sizes between powers of two."""
    step = 1 << max(2, n_rows.bit_length() - 4)
    return -(-n_rows // step) * step


def _padded(rows: Tensor) -> Tensor:
    missing = _usual_size(rows.shape[0]) - rows.shape[0]
    return F.pad(rows, (0, 0, 0, missing)) if missing else rows


@kernel
def _round_rows(rows: np.ndarray, n_padded: int) -> tuple[np.ndarray, np.ndarray]:
    rounded = np.empty((n_padded, rows.shape[1]), np.int8)
    rounded[len(rows) :] = 0
    scales = np.empty(len(rows), np.float32)
    bits = rows.view(np.int32)  # magnitudes order as their bits do, and integer maxima vectorise
    for i in range(len(rows)):
        largest = np.int32(0x2000_0000)
        for j in range(rows.shape[1]):
            largest = max(largest, np.int32(bits[i, j] & 0x7FFF_FFFF))
        scales[i] = np.int32(largest).view(np.float32) / np.float32(127)
        inverse = np.float32(1) / scales[i]
        for j in range(rows.shape[1]):
            rounded[i, j] = np.int32(np.rint(rows[i, j] * inverse))
    return rounded, scales


@kernel
def _rescale(
    products: np.ndarray, row_scales: np.ndarray, scales: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """Overwrite the int32 products with their float32 values."""
    for i in range(len(products)):
        scale = row_scales[i]
        for j in range(products.shape[1]):
            value = np.float32(products[i, j]) * scale * scales[j] + offsets[j]
            products[i, j] = np.float32(value).view(np.int32)
    return products.view(np.float32)
