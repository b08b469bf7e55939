"""Hold out a part of the data that resembles the whole."""

from collections import Counter

import numpy as np
from datasets import Dataset

from hf_rove.data.tags import tags_to_spans


def hold_out(dataset: Dataset, share: float = 0.1, seed: int = 0) -> tuple[Dataset, Dataset]:
    """Split into (kept, held out), both in their first order. See `held_out_rows`."""
    held = held_out_rows(dataset, share, seed)
    return dataset.select(np.flatnonzero(~held)), dataset.select(np.flatnonzero(held))


def held_out_rows(dataset: Dataset, share: float, seed: int) -> np.ndarray:
    """Whether each row is held out: about `share` of every label's rows, and at least one row.

    Every label keeps a row for training, so a label that occurs once is not held out, where
    scikit-learn's splitter would refuse the data. A row with several labels or entity types counts
    under its rarest. A document's sentences stay together if there are enough documents.
    """
    if not 0 < share < 1:
        raise ValueError(f"the share to hold out is {share}; it must be between 0 and 1, as in 0.1")
    groups = np.arange(len(dataset))
    if "doc" in dataset.column_names:
        docs, by_doc = np.unique(dataset["doc"][:], return_inverse=True)
        groups = by_doc if len(docs) * min(share, 1 - share) >= 2 else groups
    labels: list[set[str]] = [set() for _ in range(groups.max(initial=-1) + 1)]
    for group, row_labels in zip(groups, _labels(dataset), strict=True):
        labels[group].update(row_labels)
    left = Counter(label for group_labels in labels for label in group_labels)
    strata = [min(((left[label], label) for label in own), default=(0, "")) for own in labels]

    # Walk through the shuffled strata, one after another, taking a group whenever one is due.
    rng = np.random.default_rng(seed)
    order = sorted(rng.permutation(len(labels)).tolist(), key=strata.__getitem__)
    rate = max(share, 1 / max(len(labels), 1))
    held = np.zeros(len(labels), dtype=bool)
    n_held, offset = 0, rng.uniform(0.01, 0.99)
    for seen, group in enumerate(order, 1):
        due = n_held < min(int(seen * rate + offset), len(labels) - 1)
        if due and all(left[label] > 1 for label in labels[group]):
            held[group] = True
            n_held += 1
            left.subtract(labels[group])
    if not n_held:
        raise ValueError(
            f"cannot hold out any of {len(dataset)} row(s) and still train on every label; "
            "add rows, check that the label column is the right one, or give a dev set"
        )
    return held[groups]


def _labels(dataset: Dataset) -> list[list[str]]:
    if "labels" in dataset.column_names:
        return dataset["labels"][:]
    if "tags" in dataset.column_names:
        return [[label for _, _, label in tags_to_spans(tags)] for tags in dataset["tags"][:]]
    labels = dataset["label"][:] if "label" in dataset.column_names else [0.0] * len(dataset)
    return [[] if isinstance(label, float) else [str(label)] for label in labels]


def sample_rows(dataset: Dataset, limit: int | None) -> Dataset:
    """At most `limit` random rows, the same ones every time."""
    if limit and limit < len(dataset):
        return dataset.shuffle(seed=0).select(range(limit))
    return dataset
