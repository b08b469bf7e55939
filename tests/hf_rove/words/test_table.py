import pytest
import torch

from hf_rove.words.table import Table


@pytest.mark.parametrize("flat", [False, True])
@pytest.mark.parametrize("learnt_weights", [False, True])
def test_sparse_gradients_are_the_dense_ones(flat, learnt_weights):
    torch.manual_seed(0)
    table, upstream = Table(20, 3, std=1), torch.randn(4, 3)
    rows, weights = torch.randint(9, (4, 5)), torch.randn(4, 5, requires_grad=learnt_weights)
    bags = (rows.flatten(), weights.flatten(), torch.arange(5) * 5) if flat else (rows, weights)
    expected = (table.weight[rows] * weights[..., None]).sum(1)
    table.sparse = True
    got = table.bags(*bags)
    sparse, dense = (torch.autograd.grad(x, table.weight, upstream)[0] for x in (got, expected))
    torch.testing.assert_close((got, sparse.to_dense()), (expected, dense))
    assert sparse.coalesce().indices()[0].tolist() == rows.unique().tolist()
