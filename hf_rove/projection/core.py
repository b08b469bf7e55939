"""`Projection`: the settings, the fusion, and every way to apply them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hf_rove.engine.threads import in_parts
from hf_rove.jit import array
from hf_rove.projection.components import kernel_pca, pca, sparse_pca, standardize
from hf_rove.texts import batches_of, check_starts, text_numbers

METHODS = {"pca": (), "kernel_pca": (kernel_pca,), "sparse_pca": (sparse_pca,)}
METHODS |= {"fused": (kernel_pca, sparse_pca)}
MAX_ROWS = 1024


@dataclass(frozen=True)
class Projection:
    """Turns `(words, width)` into `(k, width)`, whatever the order or the number of the words.

    Args:
        k: The rows. Those beyond the text's rank, as in a text of under `k` words, are zeros.
        method: "pca", "kernel_pca", "sparse_pca", or "fused" for all three, weighted by the
            softmax of the entropy of their eigenvalues.
        keep_mean: Give the first row to the mean of the words. The paper has no such row.
    """

    k: int = 10
    method: str = "fused"
    keep_mean: bool = True

    def __post_init__(self) -> None:
        if not isinstance(self.k, int) or not 1 <= self.k <= MAX_ROWS:
            raise ValueError(f"k is {self.k!r}; give a whole number from 1 to {MAX_ROWS}")
        if self.method not in METHODS:
            raise ValueError(f"the method is {self.method!r}; choose from {', '.join(METHODS)}")

    def __call__(self, matrix: Any) -> np.ndarray:
        return self.batch([matrix])[0]

    def batch(self, matrices: Iterable[Any]) -> np.ndarray:
        """Float32 `(texts, k, width)`."""
        texts = [np.ascontiguousarray(matrix, np.float32) for matrix in matrices]
        shapes = {text.shape[1:] for text in texts}
        if len(shapes) != 1 or len(shape := shapes.pop()) != 1 or not shape[0]:
            given = [text.shape for text in texts[:5]]
            raise ValueError(f"got the shapes {given}; pass (words, width) matrices of one width")
        out = np.zeros((len(texts), self.k, *shape), np.float32)
        ends = np.cumsum([len(text) for text in texts])

        def work(first: int, end: int) -> None:
            for i in range(*ends.searchsorted([first, end], side="right")):
                if len(texts[i]):
                    self._project(texts[i], out[i])

        in_parts(work, int(ends[-1]))
        return out

    def of_states(self, states: Tensor, starts: np.ndarray) -> Tensor:
        """For texts that lie end to end. The gradient takes each row for a fixed mix of words."""
        check_starts(starts, len(states))
        return _Project.apply(states, starts, self)

    def mapper(self, model: Any, column: str = "text", output: str = "projection") -> Any:
        """A function for `dataset.map(..., batched=True)` over a `RoveModel`'s word vectors."""
        return partial(_map, self, model, column, output)

    def _project(self, words: np.ndarray, out: np.ndarray) -> None:
        centred, mean, scale = standardize(words)
        if not np.isfinite(scale):
            raise ValueError("a matrix holds NaN or infinity; pass finite numbers")
        if self.keep_mean:
            out[0], out = mean, out[1:]
        if len(out) and len(scores := pca(centred, mean, len(out))):
            others = [_like(method(centred, scores), scores) for method in METHODS[self.method]]
            if others:
                scores = fuse([scores, *others]) if self.method == "fused" else others[0]
            out[: len(scores)] = scores * np.float32(scale / len(words) ** 0.5)


def _like(scores: np.ndarray, principal: np.ndarray) -> np.ndarray:
    """With PCA's signs and overall size, so that the rows add up and do not cancel."""
    signs = np.where((scores * principal).sum(1, keepdims=True) < 0, -1, 1).astype(np.float32)
    return scores * signs * (np.linalg.norm(principal) / (np.linalg.norm(scores) + 1e-30))


def fuse(results: list[np.ndarray]) -> np.ndarray:
    """The paper's equation 1: a result counts more the more evenly its variance is spread."""
    stacked = np.stack(results)
    variances = np.square(stacked).sum(2) + 1e-30
    shares = variances / variances.sum(1, keepdims=True)
    weights = np.exp(-(shares * np.log2(shares + 1e-30)).sum(1))
    return np.tensordot(weights / weights.sum(), stacked, 1)


class _Project(torch.autograd.Function):
    """Eigenvectors' own gradients explode where two eigenvalues meet, so they are left out."""

    @staticmethod
    def forward(ctx: Any, states: Tensor, starts: np.ndarray, projection: Projection) -> Tensor:
        texts = np.split(array(states.float().cpu()), starts[1:-1])
        rows = torch.from_numpy(projection.batch(texts)[: len(starts) - 1]).to(states)
        ctx.starts, ctx.keep_mean = starts, projection.keep_mean
        ctx.save_for_backward(states.detach(), rows)
        return rows

    @staticmethod
    def backward(ctx: Any, d_rows: Tensor) -> tuple[Tensor, None, None]:  # type: ignore[override]
        states, rows = ctx.saved_tensors
        owners = torch.from_numpy(text_numbers(ctx.starts)).to(states.device)
        shares = 1 / torch.from_numpy(np.diff(ctx.starts)).to(states)[owners, None]
        d_states = torch.zeros_like(states)
        for j, (row, d_row) in enumerate(
            zip(rows.detach().unbind(1), d_rows.unbind(1), strict=True)
        ):
            mix = shares
            if j or not ctx.keep_mean:  # a word's loading is its fit to the row
                unit = row / row.square().sum(1, keepdim=True).clamp(min=1e-12)
                mix = shares * (states * unit[owners]).sum(1, keepdim=True)
                d_row = d_row - d_row.mean(1, keepdim=True)
            d_states = d_states + mix * d_row[owners]
        return d_states, None, None


def _map(
    projection: Projection, model: Any, column: str, output: str, batch: Mapping[str, Any]
) -> dict[str, np.ndarray]:
    parts = [np.empty((0, projection.k, model.config.hidden_size), np.float32)]
    with model.predicting():
        for texts in batches_of(batch[column]):
            states = model.base_model.read(texts).states
            parts.append(array(projection.of_states(states, texts.starts).float().cpu()))
    return {output: np.concatenate(parts)}
