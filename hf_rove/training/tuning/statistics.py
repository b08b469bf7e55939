"""Which setting is best, which factors matter, and whether the gain is real."""

from typing import Any, NamedTuple

import numpy as np
from scipy import stats


class Effect(NamedTuple):
    f: float | None  # None where the design leaves no residual to compare with
    p: float | None


class McNemar(NamedTuple):
    gained: int  # rows that only the second model gets right
    lost: int
    p: float


def signal_to_noise(scores: Any) -> float:
    """Taguchi's larger-is-better ratio of the odds F1 / (1 - F1), in decibels.

    The worst scores weigh most, so it prefers a setting that is good on every fold and level.
    """
    scores = np.asarray(scores, float)
    if not scores.size or not ((scores >= 0) & (scores <= 1)).all():
        raise ValueError(f"got the scores {scores.ravel()[:5]}; give shares from 0 to 1")
    scores = scores.clip(1e-4, 1 - 1e-4)
    return float(-10 * np.log10(np.mean(((1 - scores) / scores) ** 2)))


def anova(design: Any, responses: Any) -> list[Effect]:
    """The F-test of each factor's main effect, given the others. `design` is `(runs, factors)`."""
    responses = np.asarray(responses, float)
    blocks = [column[:, None] == np.unique(column) for column in np.asarray(design).T]

    def fit(parts: list[np.ndarray]) -> tuple[float, int]:
        terms = np.hstack([np.ones((len(responses), 1)), *parts])
        weights, _, rank, _ = np.linalg.lstsq(terms, responses)
        return float(np.square(responses - terms @ weights).sum()), len(responses) - int(rank)

    residual, freedom = fit(blocks)
    effects = []
    for factor in range(len(blocks)):
        without, more = fit(blocks[:factor] + blocks[factor + 1 :])
        if not freedom or more == freedom or residual < 1e-24:
            effects.append(Effect(None, None))
        else:
            f = max(0.0, without - residual) / (more - freedom) / (residual / freedom)
            effects.append(Effect(f, float(stats.f.sf(f, more - freedom, freedom))))
    return effects


def mcnemar(first: Any, second: Any) -> McNemar:
    """The exact two-sided test, from whether each model gets each row right."""
    first, second = np.asarray(first, bool), np.asarray(second, bool)
    if first.shape != second.shape:
        raise ValueError(f"got {first.size} and {second.size} rows; score both on the same rows")
    gained, lost = int((second & ~first).sum()), int((first & ~second).sum())
    p = stats.binomtest(gained, gained + lost).pvalue if gained + lost else 1.0
    return McNemar(gained, lost, float(p))
