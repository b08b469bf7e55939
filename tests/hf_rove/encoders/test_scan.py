import numpy as np
import pytest
import torch

from hf_rove.encoders import ENCODERS
from hf_rove.encoders.scan import parallel_scan, scan

STARTS = np.array([0, 0, 1, 8, 8, 21])


def loop(gates, starts, n_rightward):
    columns = []
    for j in range(gates.shape[2]):
        column = {}
        for first, end in zip(starts, starts[1:], strict=False):
            c = 0
            for t in range(first, end)[:: 1 if j < n_rightward else -1]:
                keep = gates[t, 1, j].sigmoid()
                column[t] = c = keep * c + (1 - keep) * gates[t, 0, j]
        columns.append(torch.stack([column[t] for t in range(len(gates))]))
    cells = torch.stack(columns, 1)
    return cells * gates[:, 2] * gates[:, 2].sigmoid() if gates.shape[1] == 3 else cells


@pytest.mark.parametrize("function", [scan, parallel_scan])
@pytest.mark.parametrize("n_gates", [2, 3])
@pytest.mark.parametrize("n_rightward", [0, 2, 5])
def test_values_and_gradients_follow_the_plain_loop(function, n_gates, n_rightward):
    torch.manual_seed(0)
    gates, upstream = (3 * torch.randn(21, n_gates, 5)).requires_grad_(), torch.randn(21, 5)
    got, expected = function(gates, STARTS, n_rightward), loop(gates, STARTS, n_rightward)
    torch.testing.assert_close(got, expected)
    gradients = (torch.autograd.grad(out, gates, upstream)[0] for out in (got, expected))
    torch.testing.assert_close(*gradients)


def test_bfloat16_is_float32_rounded():
    torch.manual_seed(0)
    gates, upstream = torch.randn(21, 3, 5).bfloat16(), torch.randn(21, 5).bfloat16()
    results = []
    for own in (gates.requires_grad_(), gates.float()):
        output = scan(own, STARTS, 2)
        gradient = torch.autograd.grad(output, own, upstream.to(own))[0]
        results.append([output.bfloat16(), gradient.bfloat16()])
    torch.testing.assert_close(*results)


def test_saturated_gates_stay_finite():
    gates = torch.tensor([-1e4, 1e4, 0.0, 1e4]).reshape(4, 1, 1).expand(4, 3, 2)
    starts = np.array([0, 4])
    torch.testing.assert_close(scan(gates, starts, 1), loop(gates, starts, 1))


def test_the_thesis_layer_is_equation_2_2():
    torch.manual_seed(0)
    layer, x = ENCODERS["bisru"](4, 0.0), torch.randn(6, 4, requires_grad=True)
    halves = []
    for own, order in ((slice(0, 4), range(6)), (slice(4, 8), reversed(range(6)))):
        c, hidden = torch.zeros(4), {}
        for t in order:
            f = (layer.forget.weight[own] @ x[t] + layer.forget.bias[own]).sigmoid()
            r = (layer.reset.weight[own] @ x[t] + layer.reset.bias[own]).sigmoid()
            c = f * c + (1 - f) * (layer.candidate.weight[own] @ x[t])
            hidden[t] = r * c.tanh() + (1 - r) * x[t]
        halves.append(torch.stack([hidden[t] for t in range(6)]))
    got, expected = layer(x, np.array([0, 6])), layer.output(torch.cat(halves, 1))
    torch.testing.assert_close(got, expected)
    gradients = (
        torch.autograd.grad(out.square().sum(), [x, *layer.parameters()]) for out in (got, expected)
    )
    torch.testing.assert_close(*gradients)


def test_starts_that_do_not_fit_are_refused():
    with pytest.raises(ValueError, match="from 0 to 3"):
        scan(torch.zeros(3, 2, 4), np.array([0, 9]), 2)
