"""How sure a score is, and whether two models differ."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import special

CONFIDENCE = 0.95
DRAWS = 1000
_CELLS = 500_000  # weights held at a time


def band(runs: Sequence[float]) -> tuple[float, float] | None:
    """Student's interval for the mean over noisy copies; one copy gives none."""
    if len(runs) < 2:
        return None
    quantile = special.stdtrit(len(runs) - 1, (1 + CONFIDENCE) / 2)
    half = quantile * np.std(runs, ddof=1) / np.sqrt(len(runs))
    return float(np.mean(runs) - half), float(np.mean(runs) + half)


def bootstrap(score: Callable[[np.ndarray], np.ndarray], rows: int, seed: int) -> np.ndarray:
    """Score `DRAWS` resamples of the rows. One seed gives every model the same resamples."""
    rng = np.random.default_rng(seed % 2**64)
    step = max(1, _CELLS // rows)
    scores = []
    for done in range(0, DRAWS, step):
        picks = rng.integers(rows, size=(min(step, DRAWS - done), rows))
        scores.append(score(np.array([np.bincount(p, minlength=rows) for p in picks], dtype=float)))
    return np.concatenate(scores)


def paired_test(first: np.ndarray, second: np.ndarray) -> tuple[tuple[float, float], float]:
    """The percentile interval of `first - second` over shared resamples, and its two-sided p."""
    gaps = np.round(first - second, 12)  # a tie must not count as a win
    low, high = np.quantile(gaps, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    against = min((gaps <= 0).sum(), (gaps >= 0).sum())
    return (float(low), float(high)), min(1.0, float(2 * (against + 1) / (len(gaps) + 1)))
