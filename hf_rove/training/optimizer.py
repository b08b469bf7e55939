"""An optimiser for tables, whose cost follows the rows in a batch and not the table's size."""

from typing import Any

import torch
from torch import Tensor, nn

from hf_rove.dense import Dense
from hf_rove.words.table import Table

# A row moves only when its word occurs, so it takes steps this much larger than the matrices'.
TABLE_RATE = 5.0
_BETA = 0.99


def sparse_tables(model: nn.Module, sparse: bool = True) -> list[Tensor]:
    """Switch the model's tables to sparse gradients, and return their weights."""
    tables = [module for module in model.modules() if isinstance(module, Table)]
    for table in tables:
        table.sparse = sparse
    return [table.weight for table in tables]


def dense_weights(model: nn.Module) -> list[Tensor]:
    return [module.weight for module in model.modules() if isinstance(module, Dense)]


def clip_gradients(model: nn.Module, limit: float) -> Tensor:
    """Clip all but the tables' gradients, whose steps do not depend on their size."""
    weights = [w for w in model.parameters() if w.grad is not None and not w.grad.is_sparse]
    return nn.utils.clip_grad_norm_(weights, limit, foreach=True)


@torch.no_grad()
def update_rows(weight: Tensor, state: dict[str, Tensor], lr: float, average: bool = False) -> None:
    """Adam without momentum, with one second moment and one step count for each row.

    With `average`, `state["average"]` follows each row over that row's own updates.
    """
    if not state:
        state |= {"moments": weight.new_zeros(len(weight)), "steps": weight.new_zeros(len(weight))}
        state["step"] = torch.zeros(())  # torch's Adam looks for it when it loads a state
    if average and "average" not in state:
        state["average"] = weight.detach().clone()
    assert weight.grad is not None
    gradient = weight.grad.coalesce()
    rows, values = gradient.indices()[0], gradient.values()
    squares = torch.linalg.vector_norm(values, dim=1).square() / values.shape[1]
    moments = state["moments"][rows].lerp(squares, 1 - _BETA)
    steps = state["steps"][rows] + 1
    state["moments"][rows], state["steps"][rows] = moments, steps
    sizes = (moments / (1 - _BETA**steps)).sqrt()
    # A row that only grazed the batch, as a weak candidate does, must not take a whole step.
    sizes += 0.1 * sizes.mean() + 1e-12
    moved = weight.index_select(0, rows).addcmul_(values, (-lr / sizes)[:, None])
    weight.index_copy_(0, rows, moved)
    if average:
        mean = state["average"].index_select(0, rows).lerp_(moved, (9 / (10 + steps))[:, None])
        state["average"].index_copy_(0, rows, mean)


class TableAdamW(torch.optim.AdamW):
    """One optimiser for a whole model: `update_rows` for its tables and AdamW for the rest.

    With `matrices` false, `Dense` weights are left out, for another optimiser to take.
    """

    def __init__(
        self, model: nn.Module, lr: float, table_lr: float, matrices: bool = True, **settings: Any
    ) -> None:
        tables = [weight for weight in sparse_tables(model) if weight.requires_grad]
        taken = set(map(id, tables if matrices else tables + dense_weights(model)))
        rest = [w for w in model.parameters() if w.requires_grad and id(w) not in taken]
        groups: list[dict[str, Any]] = [
            {"params": [weight for weight in rest if weight.ndim > 1]},
            {"params": [weight for weight in rest if weight.ndim <= 1], "weight_decay": 0.0},
            {"params": tables, "lr": table_lr},
        ]
        super().__init__(groups, lr, fused=True, **settings)

    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for weight in self.param_groups[-1]["params"]:
            if weight.grad is not None:
                update_rows(weight, self.state[weight], self.param_groups[-1]["lr"])
                weight.grad = None
        super().step()
