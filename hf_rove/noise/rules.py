"""A mix of kinds, packed into the arrays that the kernels read."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from .draft import MAX_WIDTH


class Rewrites(NamedTuple):
    """Weights of (letters, what they become). Unless `cased`, they follow the text's case."""

    weights: Mapping[tuple[str, str], float]
    cased: bool = False


class Rules(NamedTuple):
    operations: np.ndarray  # (kinds,)
    weights: np.ndarray  # (kinds,)
    cased: np.ndarray  # (kinds,)
    first: np.ndarray  # (kinds, code points + 1) the first rule that starts with each letter
    sources: np.ndarray  # (rules, MAX_WIDTH) code points, padded with 0
    targets: np.ndarray  # (rules, MAX_WIDTH)
    totals: np.ndarray  # (rules,) running weight among one kind's rules for one letter


def pack(kinds: Sequence[tuple[int, float, Rewrites]]) -> Rules:
    """Pack each kind's operation, weight and rewrites (empty for a kind that needs none)."""
    operations, weights, tables = zip(*kinds, strict=True)
    pairs: list[tuple[str, str]] = []
    totals: list[float] = []
    top = max((ord(source[0]) for table in tables for source, _ in table.weights), default=0)
    first = np.empty((len(tables), top + 2), np.int32)
    for kind, table in enumerate(tables):
        ordered = sorted(table.weights)
        initials = [ord(source[0]) for source, _ in ordered]
        first[kind] = len(pairs) + np.searchsorted(initials, np.arange(top + 2))
        for i, pair in enumerate(ordered):
            same_letter = i and initials[i] == initials[i - 1]
            totals.append(table.weights[pair] + (totals[-1] if same_letter else 0.0))
        pairs += ordered
    codes = np.array(pairs, f"U{MAX_WIDTH}").view(np.uint32).reshape(-1, 2, MAX_WIDTH)
    return Rules(
        np.array(operations, np.int64),
        np.array(weights, np.float64),
        np.array([table.cased for table in tables]),
        first,
        codes[:, 0].copy(),
        codes[:, 1].copy(),
        np.array(totals, np.float64),
    )
