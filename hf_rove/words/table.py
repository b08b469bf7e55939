"""An embedding table that is read by weighted bags and can be stored in int8."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hf_rove.jit import array, kernel

_BLOCK = 4096  # rows packed at a time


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
            if table.is_cpu and table.dtype == torch.float32 and not weights.requires_grad:
                return _SparseBags.apply(table, rows, weights.float(), starts)
            used, rows = rows.unique(return_inverse=True)
            table = self(used)
        return _sum_bags(table, rows, weights, starts)

    def grow(self, rows: Tensor) -> None:
        weight = torch.cat([self.weight.detach(), rows.to(self.weight)])
        self.weight = nn.Parameter(weight, self.weight.requires_grad)
        self.scales = weight.new_ones(len(weight))
        self.num_embeddings = len(weight)

    def packed(self) -> dict[str, Tensor]:
        """The table's entries of a state dict, in int8 with one scale a row."""
        rounded, scales = zip(*map(_pack, self.weight.detach().split(_BLOCK)), strict=True)
        return {"weight": torch.cat(rounded), "scales": torch.cat(scales)}

    def packs_exactly(self) -> bool:
        packs = ((rows, *_pack(rows)) for rows in self.weight.detach().split(_BLOCK))
        return all(rows.equal(rounded * scales[:, None]) for rows, rounded, scales in packs)

    def unpack(self, *_: Any) -> None:
        if not self.scales.eq(1).all():
            self.weight.data = self.weight.data * self.scales[:, None].to(self.weight.dtype)
            self.scales = torch.ones_like(self.scales)


def _pack(rows: Tensor) -> tuple[Tensor, Tensor]:
    # Scales of 8 significant bits make the products exact, so packing again changes nothing.
    scales = (rows.abs().amax(1) / 127).clamp(min=1e-12).bfloat16().float()
    return (rows / scales[:, None]).round().clamp(-127, 127).char(), scales


def _sum_bags(table: Tensor, rows: Tensor, weights: Tensor, starts: Tensor | None) -> Tensor:
    return F.embedding_bag(
        rows,
        table,
        starts,
        mode="sum",
        per_sample_weights=weights.to(table.dtype),
        include_last_offset=starts is not None,
    )


class _SparseBags(torch.autograd.Function):
    """Gathers the gradient of the rows in use with no sort, which costs torch a tenth of a step."""

    @staticmethod
    def forward(ctx: Any, table: Tensor, rows: Tensor, weights: Tensor, starts: Any) -> Tensor:
        firsts = np.arange(len(rows) + 1) * rows.shape[-1] if starts is None else array(starts)
        ctx.shape, ctx.bags = table.shape, (array(rows).ravel(), array(weights).ravel(), firsts)
        return _sum_bags(table.detach(), rows, weights, starts)

    @staticmethod
    def backward(ctx: Any, d_sums: Tensor) -> tuple[Tensor, None, None, None]:  # type: ignore[override]
        used, d_rows = map(torch.from_numpy, _scatter(array(d_sums), *ctx.bags, ctx.shape[0]))
        d_table = torch.sparse_coo_tensor(
            used[None], d_rows, ctx.shape, is_coalesced=True, check_invariants=False
        )
        return d_table, None, None, None


@kernel
def _scatter(
    d_sums: np.ndarray, rows: np.ndarray, weights: np.ndarray, starts: np.ndarray, n_rows: int
) -> tuple[np.ndarray, np.ndarray]:
    places = np.zeros(n_rows, np.int32)
    places[rows] = 1
    used = np.flatnonzero(places)
    places[used] = np.arange(len(used))
    d_rows = np.zeros((len(used), d_sums.shape[1]), np.float32)
    for bag in range(len(starts) - 1):
        for at in range(starts[bag], starts[bag + 1]):
            place, weight = places[rows[at]], weights[at]
            for j in range(d_sums.shape[1]):
                d_rows[place, j] += weight * d_sums[bag, j]
    return used, d_rows
