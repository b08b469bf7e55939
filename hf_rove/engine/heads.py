"""The default pooling and heads, fused."""

from typing import Any

import numpy as np

from hf_rove.engine.linear import CHUNK, NO_NORM, Matrix, Norm, apply, floats, pack
from hf_rove.engine.threads import in_parts
from hf_rove.jit import array, kernel


class PoolEngine:
    """`RoveModel.pool`, for a `WeightedPooling` or a `MeanPooling`."""

    def __init__(self, pooler: Any) -> None:
        self.output = pooler.output.pack() if hasattr(pooler, "output") else None
        self.importance = NO_NORM.gains, np.float32(0)
        if self.output is not None:
            self.importance = array(pooler.importance.weight)[0], array(pooler.importance.bias)[0]

    def __call__(self, states: np.ndarray, starts: np.ndarray) -> np.ndarray:
        return _pool(states, starts, *self.importance, self.output)


class SequenceEngine:
    """The logits of `RoveForSequenceClassification`, for rows of one text."""

    def __init__(self, model: Any) -> None:
        self.pool = model.rove.pool_fused
        self.classifier = pack(model.classifier.weight, model.classifier.bias, int8=False)

    def __call__(self, states: np.ndarray, starts: np.ndarray) -> np.ndarray:
        return _classify(self.pool(states, starts), states, starts, NO_NORM, self.classifier)


class TokenEngine:
    """The emissions of `RoveForTokenClassification`."""

    def __init__(self, model: Any) -> None:
        self.matrices = NO_NORM, model.window.pack(), model.classifier.pack()

    def __call__(self, states: np.ndarray, starts: np.ndarray) -> np.ndarray:
        out = np.empty((len(states), self.matrices[-1].n_outputs), np.float32)
        in_parts(lambda a, b: _emit(states, starts, *self.matrices, a, b, out), len(states))
        return out


@kernel
def _pool(
    states: np.ndarray, starts: np.ndarray, importance: np.ndarray, bias: float, output: Any
) -> np.ndarray:
    width = states.shape[1]
    means = np.zeros((len(starts) - 1, width), np.float32)
    for text in range(len(means)):
        total = np.float32(0)
        for t in range(starts[text], starts[text + 1]):
            weight = np.float32(1)
            if len(importance):
                score = np.float32(bias)
                for j in range(width):
                    score += states[t, j] * importance[j]
                weight = score if score > 20 else np.log1p(np.exp(score))
            total += weight
            for j in range(width):
                means[text, j] += weight * states[t, j]
        for j in range(width):
            means[text, j] /= max(total, np.float32(1e-9))
    if output is not None:  # a chunk is staged before it is overwritten
        apply(means, Norm(importance[:0], importance[:0], 0.0), output, means, False)
    for text in range(len(means)):
        for j in range(width if starts[text] == starts[text + 1] else 0):
            means[text, j] = 1
    return means


@kernel
def _classify(
    pooled: np.ndarray, states: np.ndarray, starts: np.ndarray, plain: Norm, classifier: Matrix
) -> np.ndarray:
    width = states.shape[1]
    features = np.zeros((len(pooled), 2 * width), np.float32)
    for text in range(len(pooled)):
        squares, tops = np.float32(1e-24), features[text, width:]
        for j in range(width):
            squares += pooled[text, j] * pooled[text, j]
        scale = np.sqrt(np.float32(width) / squares)
        for j in range(width):
            features[text, j] = pooled[text, j] * scale
        for t in range(starts[text], starts[text + 1]):
            for j in range(width):
                value = np.float32(0.5) * states[t, j]
                tops[j] = value if t == starts[text] or value > tops[j] else tops[j]
    logits = np.empty((len(pooled), classifier.n_outputs), np.float32)
    apply(features, plain, classifier, logits, False)
    return logits


@kernel
def _emit(
    states: np.ndarray,
    starts: np.ndarray,
    plain: Norm,
    window: Matrix,
    classifier: Matrix,
    first: int,
    end: int,
    out: np.ndarray,
) -> None:
    width, step = states.shape[1], CHUNK - 2
    parts, hidden = (
        floats(min(CHUNK, len(states)), 3 * width),
        floats(min(step, len(states)), width),
    )
    text = np.searchsorted(starts, first, side="right") - 1
    for low in range(first, end, step):
        high, before = min(low + step, end), max(low - 1, 0)
        wider = states[before : high + 1]
        apply(wider, plain, window, parts[: len(wider)], False)
        for t in range(low, high):
            while starts[text + 1] <= t:
                text += 1
            has_last, has_next, i = t > starts[text], t + 1 < starts[text + 1], t - before
            own, row = parts[i], hidden[t - low]
            last, following = parts[i - has_last, width:], parts[i + has_next, 2 * width :]
            for j in range(width):
                value = (
                    own[j] + np.float32(has_last) * last[j] + np.float32(has_next) * following[j]
                )
                row[j] = value if value > 0 else 0
        apply(hidden[: high - low], plain, classifier, out[low:high], False)
