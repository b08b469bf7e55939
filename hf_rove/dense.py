"""A linear layer that predicts on a CPU through the engine's kernels."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hf_rove.derived import Derived
from hf_rove.engine.linear import NO_NORM, Matrix, apply, pack
from hf_rove.engine.threads import in_parts
from hf_rove.jit import array


def is_cpu_prediction(weight: Tensor) -> bool:
    """Whether the caches and the forward-only kernels apply."""
    return (
        not torch.is_grad_enabled()
        and weight.is_cpu
        and weight.dtype == torch.float32
        and not torch.is_autocast_enabled("cpu")
    )


class Dense(nn.Linear):
    """Maps `(rows, in_features)` to `(rows, out_features)`. `int8` applies to prediction only."""

    def __init__(self, in_features: int, out_features: int) -> None:
        super().__init__(in_features, out_features)
        self.int8 = False
        self.packed: Derived[Matrix] = Derived()

    def pack(self) -> Matrix:
        return pack(self.weight, self.bias, self.int8)

    def forward(self, rows: Tensor) -> Tensor:
        weight, bias, n = self.weight, self.bias, rows.shape[0]
        if is_cpu_prediction(weight) and rows.shape[1:] == weight.shape[1:]:
            matrix, inputs = self.packed.get(self.pack, self), array(rows.float())
            out = np.empty((n, self.out_features), np.float32)
            in_parts(lambda a, b: apply(inputs[a:b], NO_NORM, matrix, out[a:b], False), n)
            return torch.from_numpy(out)
        if rows.is_cpu and torch.is_autocast_enabled("cpu") and usual_size(n) > n:
            return F.linear(F.pad(rows.bfloat16(), (0, 0, 0, usual_size(n) - n)), weight, bias)[:n]
        return F.linear(rows, weight, bias)


def usual_size(n_rows: int) -> int:
    """oneDNN compiles a kernel for each new shape, so keep to 8 sizes between powers of two."""
    step = 1 << max(2, n_rows.bit_length() - 4)
    return -(-n_rows // step) * step
