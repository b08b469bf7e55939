"""Dropout that draws one random byte for each value."""

import torch
from torch import Tensor, nn


class Dropout(nn.Dropout):
    """On a CPU torch's own takes longer than the layer before it. Here `p` is in steps of 1/256."""

    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and self.p):
            return values
        if not values.is_cpu:
            return super().forward(values)
        n_dropped, n = min(255, round(256 * self.p)), values.numel()
        draws = torch.empty(-(-n // 8), dtype=torch.int64).random_(-(2**63), None)
        kept = (draws.view(torch.uint8)[:n].view(values.shape) >= n_dropped).view(torch.uint8)
        return values * kept.to(values.dtype).mul_(256 / (256 - n_dropped))
