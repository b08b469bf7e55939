"""An embedding table that is read by weighted bags and can be stored in int8."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class Table(nn.Embedding):
    """Set `sparse` for gradients that hold only the rows in use, for `TableAdamW`."""

    scales: Tensor

    def __init__(self, n_rows: int, width: int, std: float) -> None:
        self.std = std
        super().__init__(n_rows, width)
        # A checkpoint's row times its scale is the weight. In memory the scales are all 1.
        self.register_buffer("scales", torch.ones(n_rows))
        self.register_load_state_dict_post_hook(Table.unpack)

    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight, std=self.std)

    def bags(self, rows: Tensor, weights: Tensor, starts: Tensor | None = None) -> Tensor:
        """Weighted sums of rows: of each line of 2-d `rows`, or between `starts` of 1-d `rows`."""
        table: Tensor = self.weight
        if self.sparse and torch.is_grad_enabled():
            used, rows = rows.unique(return_inverse=True)
            table = self(used)
        return F.embedding_bag(
            rows,
            table,
            starts,
            mode="sum",
            per_sample_weights=weights.to(table.dtype),
            include_last_offset=starts is not None,
        )

    def grow(self, rows: Tensor) -> None:
        weight = torch.cat([self.weight.detach(), rows.to(self.weight)])
        self.weight = nn.Parameter(weight, self.weight.requires_grad)
        self.scales = weight.new_ones(len(weight))
        self.num_embeddings = len(weight)

    def packed(self) -> dict[str, Tensor]:
        """The table's entries of a state dict, in int8 with one scale a row."""
        # Scales of 8 significant bits make the products exact, so packing again changes nothing.
        scales = (self.weight.detach().abs().amax(1) / 127).clamp(min=1e-12).bfloat16().float()
        rounded = (self.weight.detach() / scales[:, None]).round().clamp(-127, 127)
        return {"weight": rounded.char(), "scales": scales}

    def unpack(self, *_: Any) -> None:
        if not self.scales.eq(1).all():
            self.weight.data = self.weight.data * self.scales[:, None].to(self.weight.dtype)
            self.scales = torch.ones_like(self.scales)
