"""The arithmetic of every metric, for many weightings of the rows at once.

A scorer counts once, then maps row weights `(draws, rows)` to scores `(draws,)`. Weights of one
give the ordinary score, and whole numbers give that of a resample, so a bootstrap costs a matrix
product instead of a thousand passes over the predictions.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
from scipy import sparse

# What is said of one row: (place, label) items. The place is None for a class, a token's index for
# a tag, and (start, end) for an entity, so one count serves all three.
Answer = frozenset[tuple[Hashable, str]]
Scorer = Callable[[np.ndarray], dict[str, np.ndarray]]


def ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """Divide, with 0 where there is nothing to divide by."""
    return np.divide(above, below, out=np.zeros(np.shape(above)), where=below != 0)


def label_scorer(predictions: Sequence[Answer], references: Sequence[Answer]) -> Scorer:
    """F1 and its kin. As in scikit-learn, macro F1 covers the labels that occur on either side."""
    pairs = list(zip(predictions, references, strict=True))
    labels = sorted({label for ours, gold in pairs for _, label in ours | gold})
    ids = {label: index for index, label in enumerate(labels)}

    def count(answers: Sequence[Answer]) -> sparse.csr_array:  # (labels, rows)
        cells = [(ids[label], row) for row, answer in enumerate(answers) for _, label in answer]
        where = np.array(cells, dtype=np.int64).reshape(-1, 2).T
        return sparse.csr_array((np.ones(len(cells)), tuple(where)), shape=(len(ids), len(pairs)))

    tables = [count([ours & gold for ours, gold in pairs]), count(predictions), count(references)]
    exact = np.array([ours == gold for ours, gold in pairs], dtype=float)

    def score(weights: np.ndarray) -> dict[str, np.ndarray]:
        hits, said, gold = (table @ weights.T for table in tables)  # (labels, draws)
        f1 = ratio(2 * hits, said + gold)
        return {
            "macro_f1": ratio(f1.sum(0), (said + gold > 0).sum(0)),
            "weighted_f1": ratio((f1 * gold).sum(0), gold.sum(0)),
            "micro_f1": ratio(2 * hits.sum(0), said.sum(0) + gold.sum(0)),
            "precision": ratio(hits.sum(0), said.sum(0)),
            "recall": ratio(hits.sum(0), gold.sum(0)),
            "exact": ratio(weights @ exact, weights.sum(1)),
        }

    return score


def rank_scorer(predictions: Sequence[float], references: Sequence[float]) -> Scorer:
    """Spearman's correlation, and the ROC AUC with the highest reference as the positive class."""
    ours, gold = _ranker(predictions), _ranker(references)
    positive = np.asarray(references) == np.max(references)

    def score(weights: np.ndarray) -> dict[str, np.ndarray]:
        x, y = ours(weights), gold(weights)
        weighted = weights * x
        spread = np.sqrt((weighted * x).sum(1) * (weights * y * y).sum(1))
        n_positive = weights @ positive
        n_pairs = n_positive * (weights.sum(1) - n_positive)
        return {
            "spearman": ratio((weighted * y).sum(1), spread),
            "roc_auc": 0.5 + ratio(weighted @ positive, n_pairs),  # Mann and Whitney's U
        }

    return score


def _ranker(values: Sequence[float]) -> Callable[[np.ndarray], np.ndarray]:
    """Map weights `(draws, rows)` to each row's rank less the mean rank; ties share a rank."""
    _, group = np.unique(values, return_inverse=True)
    members = sparse.csr_array((np.ones(len(group)), (group, np.arange(len(group)))))

    def rank(weights: np.ndarray) -> np.ndarray:
        sizes = (members @ weights.T).T  # (draws, distinct values)
        ends = sizes.cumsum(1)
        return (ends - sizes / 2 - ends[:, -1:] / 2)[:, group]

    return rank


def plain_scores(scorer: Scorer, rows: int) -> dict[str, Any]:
    """The scores with every row counted once."""
    return {name: float(value[0]) for name, value in scorer(np.ones((1, rows))).items()}
