"""Half splits whose two sides have the same mix of labels."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_random_state, indexable

_SWAPS = 20_000  # tried for one split before giving up


class BalancedHalves(BaseCrossValidator):
    """`n_repeats` random half splits, each used both ways round: `2 * n_repeats` folds.

    In each, the chi-square of the two halves' label counts, divided by the number of labels, is at
    most `threshold`. A row of `y` is one label, or a list of them, such as its entities' types.
    A two-dimensional array gives each row's count of each label.
    """

    def __init__(self, n_repeats: int = 7, threshold: float = 1.0, random_state: Any = 0) -> None:
        self.n_repeats, self.threshold, self.random_state = n_repeats, threshold, random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return 2 * self.n_repeats

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        if y is None or self.n_repeats < 1:
            raise ValueError("BalancedHalves needs the labels y, and n_repeats of 1 or more")
        counts, random = _counts(indexable(X, y)[1]), check_random_state(self.random_state)
        if counts.shape[0] < 2:
            raise ValueError(f"cannot halve {counts.shape[0]} row(s); give at least two")
        for _ in range(self.n_repeats):
            first, second = self._halves(counts, random)
            yield first, second
            yield second, first

    def _halves(self, counts: Any, random: np.random.RandomState) -> list[np.ndarray]:
        """Where whole documents make chance agreement rare, swapping rows still finds it."""
        first, second = np.array_split(random.permutation(counts.shape[0]), 2)
        totals, own = counts.sum(0), counts[first].sum(0)
        for _ in range(_SWAPS):
            if (gap := _chi_square(own, totals)) <= self.threshold * len(totals) + 1e-9:
                return [np.sort(first), np.sort(second)]
            i, j = random.randint(len(first)), random.randint(len(second))
            swapped = own - counts[[first[i]]].sum(0) + counts[[second[j]]].sum(0)
            if _chi_square(swapped, totals) < gap:
                own, first[i], second[j] = swapped, second[j], first[i]
        raise ValueError(
            f"found no halves with a chi-square of {self.threshold} a label; the best has "
            f"{gap / len(totals):.2f}. Give more rows, or cut long documents into sentences"
        )


def _counts(y: Any) -> Any:
    """`(rows, labels)`, without the labels that never occur."""
    if getattr(y, "ndim", 1) != 2:
        rows = (row if isinstance(row, list | tuple | set | np.ndarray) else [row] for row in y)
        y = DictVectorizer().fit_transform([Counter(map(str, row)) or {"": 0} for row in rows])
    counts = sparse.csr_array(y, dtype=float)
    return counts[:, np.flatnonzero(counts.sum(0))]


def _chi_square(own: np.ndarray, totals: np.ndarray) -> float:
    """Pearson's, for the table of one half's label counts and the other's."""
    share = own.sum() / max(1, totals.sum())
    if not 0 < share < 1:
        return float(totals.sum())
    return float(((own - share * totals) ** 2 / totals).sum() / (share * (1 - share)))
