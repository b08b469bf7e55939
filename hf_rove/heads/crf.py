"""A linear-chain CRF (Lafferty et al., 2001) that learns from partly known labels.

The loss is log Z over all valid paths minus log Z over those that agree with what is known.
The kernels run on the CPU whatever the device, as they take a few hundred operations a word.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from hf_rove.heads.crf_kernels import decode, forward_backward, spans
from hf_rove.heads.scheme import Scheme
from hf_rove.jit import array
from hf_rove.texts import check_starts


class Decoded(NamedTuple):
    path: np.ndarray  # (words,) the best valid sequence of states
    marginals: np.ndarray  # (words, states)
    steps: np.ndarray  # (words,) probability of the path's state, given the path's next state


class Crf(nn.Module):
    def __init__(self, scheme: Scheme) -> None:
        super().__init__()
        self.scheme = scheme
        self.transitions = nn.Parameter(torch.zeros(scheme.valid.shape))

    def reset_parameters(self) -> None:
        nn.init.zeros_(self.transitions)

    def forward(self, emissions: Tensor, starts: np.ndarray, allowed: np.ndarray) -> Tensor:
        """Each text's negative log likelihood, from `(words, states)` emissions and `allowed`."""
        scores, transitions = emissions.double().cpu(), self.transitions.double().cpu()
        everything, known = (
            _LogZ.apply(scores, transitions, _Chains(starts, self.scheme.valid, mask))
            for mask in (np.True_, allowed)
        )
        if known.isinf().any():
            raise ValueError(
                f"the labels of text {int(known.argmin())} in this batch are not a valid sequence, "
                "as when I-X follows O; convert them to IOB2 (hf_rove.data.read does)"
            )
        return (everything - known).float().to(emissions.device)

    def decode(
        self, emissions: Tensor, starts: np.ndarray, allowed: Any = np.True_, temperature: float = 1
    ) -> Decoded:
        """`temperature` changes the probabilities and not the path."""
        scores, transitions = (
            np.divide(array(tensor.float().cpu()), temperature, dtype=np.float64)
            for tensor in (emissions, self.transitions)
        )
        masked = _Chains(starts, self.scheme.valid, allowed).masked(scores, transitions)
        return Decoded(*decode(*masked, starts))

    def entities(self, decoded: Decoded) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The path's entities: first word, end, type, and the probability of just that span."""
        firsts, ends, chances = spans(*decoded, self.scheme.opens, self.scheme.closes)
        return firsts, ends, self.scheme.kinds[decoded.path[firsts]], chances


class _Chains(NamedTuple):
    starts: np.ndarray
    valid: np.ndarray
    allowed: Any

    def masked(self, scores: np.ndarray, transitions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        check_starts(self.starts, len(scores))
        if scores.shape[1] + 1 != len(transitions):
            raise ValueError(f"emissions of shape {scores.shape} do not fit the CRF's labels")
        return np.where(self.allowed, scores, -np.inf), np.where(self.valid, transitions, -np.inf)

    def expectations(self, scores: Tensor, transitions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """log Z, and its gradients: the marginals and each text's transition counts."""
        arrays = (tensor.detach().numpy() for tensor in (scores, transitions))
        log_z, alphas, betas, counts = forward_backward(*self.masked(*arrays), self.starts, True)
        return torch.from_numpy(log_z), torch.from_numpy(alphas * betas), torch.from_numpy(counts)


class _LogZ(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, scores: Tensor, transitions: Tensor, chains: _Chains) -> Tensor:
        log_z, ctx.marginals, ctx.counts = chains.expectations(scores, transitions)
        ctx.chains = chains
        ctx.save_for_backward(scores, transitions)
        return log_z

    @staticmethod
    def backward(ctx: Any, d_log_z: Tensor) -> tuple[Tensor, Tensor, None]:  # type: ignore[override]
        marginals = _Marginals.apply(*ctx.saved_tensors, ctx.chains, ctx.marginals)
        by_word = d_log_z.repeat_interleave(torch.from_numpy(np.diff(ctx.chains.starts)))
        return marginals * by_word[:, None], torch.tensordot(d_log_z, ctx.counts, 1), None


class _Marginals(torch.autograd.Function):
    """Makes the emissions' gradient differentiable, which a gradient penalty needs.

    The Hessian of log Z is symmetric, so its product with a vector is the change of the
    expectations along that vector. In float64 a central difference gives it to about 1e-8.
    """

    @staticmethod
    def forward(
        ctx: Any, scores: Tensor, transitions: Tensor, chains: Any, known: Tensor
    ) -> Tensor:
        ctx.chains = chains
        ctx.save_for_backward(scores, transitions)
        return known.clone()

    @staticmethod
    def backward(ctx: Any, along: Tensor) -> tuple[Tensor, Tensor, None, None]:  # type: ignore[override]
        scores, transitions = ctx.saved_tensors
        step = 1e-4 / along.abs().max().clamp(min=1e-30)
        up, down = (ctx.chains.expectations(scores + s * along, transitions) for s in (step, -step))
        return (up[1] - down[1]) / (2 * step), (up[2] - down[2]).sum(0) / (2 * step), None, None
