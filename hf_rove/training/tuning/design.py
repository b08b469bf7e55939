"""Which combinations of settings to try."""

import math
from collections.abc import Sequence

import numpy as np
import pydoe

MAX_RUNS = 256


def orthogonal_design(n_levels: Sequence[int]) -> np.ndarray:
    """`(runs, factors)` level numbers, in which any two factors' levels meet in proportion.

    This is the smallest of Taguchi's arrays that leaves ANOVA a residual, as L18 for four factors
    of three levels; or every combination, if those are fewer. Where no array has the right columns,
    a larger column repeats some levels.
    """
    if not len(n_levels) or min(n_levels) < 2:
        raise ValueError("give at least one factor, and each factor at least two values")
    found: list[tuple[float, np.ndarray]] = []
    if math.prod(n_levels) <= MAX_RUNS:
        found.append((math.prod(n_levels), np.indices(n_levels).reshape(len(n_levels), -1).T))
    for name in pydoe.list_orthogonal_arrays():
        array = pydoe.get_orthogonal_array(name)
        columns = _columns((array.max(0) + 1).tolist(), n_levels)
        if columns is not None and len(array) > 1 + sum(n - 1 for n in n_levels):
            is_even = not ((array.max(0) + 1)[columns] % n_levels).any()
            found.append((len(array) * (1 if is_even else 1.5), array[:, columns] % n_levels))
    if not found:
        raise ValueError(
            f"no orthogonal array has factors with {list(n_levels)} values; "
            "tune fewer keys, or give each two to five values"
        )
    return min(found, key=lambda pair: pair[0])[1]


def _columns(sizes: list[int], n_levels: Sequence[int]) -> list[int] | None:
    """A column for each factor, the largest factors first."""
    chosen: dict[int, int] = {}
    for factor in np.argsort(n_levels)[::-1].tolist():
        n = n_levels[factor]
        free = [c for c, size in enumerate(sizes) if size >= n and c not in chosen.values()]
        if not free:
            return None
        chosen[factor] = min(free, key=lambda c: (sizes[c] % n > 0, sizes[c]))
    return [chosen[factor] for factor in range(len(n_levels))]
