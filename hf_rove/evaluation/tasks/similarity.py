"""Sentence similarity, by the cosine of a pair's vectors."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from hf_rove.evaluation.scores import Scorer, rank_scorer, ratio
from hf_rove.evaluation.tasks.base import Sample, Task
from hf_rove.noise import Noise

_YES = {"1", "true", "yes", "equivalent", "duplicate", "paraphrase", "entailment", "similar"}


class Similarity(Task):
    """A model gives each text a vector. Scores are judged by Spearman, two classes by ROC AUC.

    `positive` names the labels of similar pairs and `negative` those of the others, by default
    all the rest. Pairs with any other label are left out.
    """

    name, reads = "similarity", "similarity"
    module = "SimilarityMetric"
    output = "vectors"

    def __init__(
        self,
        columns: Mapping[str, list[Any]],
        positive: Collection[Any] = (),
        negative: Collection[Any] = (),
    ) -> None:
        pairs = list(zip(columns["text1"], columns["text2"], strict=True))
        self._choose(pairs, columns["label"], positive, negative)

    def _choose(
        self,
        pairs: list[Any],
        gold: list[Any],
        positive: Collection[Any],
        negative: Collection[Any],
    ) -> None:
        if positive or negative or isinstance(gold[0], str):
            names = list(map(_name, gold))
            sides = _sides(set(names), _names(positive), _names(negative))
            pairs = [pair for pair, name in zip(pairs, names, strict=True) if name in sides]
            gold = [sides[name] for name in names if name in sides]
            if left_out := len(names) - len(gold):
                self.notes = [f"{left_out:,} rows are left out, as neither positive nor negative."]
        self.clean = Sample(pairs, list(map(float, gold)))
        if len(set(gold)) < 2:
            raise ValueError("all the rows have the same label, so none can be ranked; add others")
        self.binary = len(set(gold)) == 2
        self.metrics = {name: name for name in ["roc_auc"] * self.binary + ["spearman"]}
        self.labels = set()

    def feed(self, sample: Sample) -> list[str]:
        return [text for pair in sample.inputs for text in pair]

    def corrupt(self, noise: Noise) -> Sample:
        texts = self.feed(self.clean)
        noisy = noise.batch(texts, range(len(texts)))
        return Sample(list(zip(noisy[::2], noisy[1::2], strict=True)), self.clean.references)

    def parse(self, outputs: Sequence[Any], sample: Sample) -> list[float]:
        vectors = np.asarray(outputs, dtype=float)
        if vectors.ndim != 2 or not np.isfinite(vectors).all():
            raise ValueError(
                f"got an array of shape {vectors.shape}, or one with NaN in it; "
                "return one finite vector for each text"
            )
        units = ratio(vectors, np.linalg.norm(vectors, axis=1, keepdims=True))
        return (units[::2] * units[1::2]).sum(1).tolist()

    def scorer(self, predictions: list[float], sample: Sample) -> Scorer:
        return rank_scorer(predictions, sample.references)

    def right(self, predictions: list[float], sample: Sample) -> np.ndarray:
        """Whether the cosine ranks a pair on its label's side: among the similar half, or class."""
        gold = np.array(sample.references)
        similar = (gold > np.median(gold)) | (gold == gold.max())
        return (np.array(predictions) >= np.sort(predictions)[-similar.sum()]) == similar

    def plain(self, answer: float, row: tuple[str, str]) -> float:
        return answer

    def text(self, row: tuple[str, str]) -> str:
        return "\n".join(row)

    def show(self, answer: float, row: tuple[str, str]) -> str:
        return f"cosine {answer:.2f}"

    def contrast(self, prediction: float, reference: float, row: Any) -> tuple[str, str]:
        side = "similar" if reference == max(self.clean.references) else "not similar"
        return self.show(prediction, row), side if self.binary else f"score {reference:g}"


def _name(label: Any) -> str:
    return label if isinstance(label, str) else f"{label:g}"


def _names(labels: Any) -> set[str]:
    return set(map(_name, [labels] if isinstance(labels, str | int | float) else labels))


def _sides(present: set[str], positive: set[str], negative: set[str]) -> dict[str, float]:
    """The labels that count, as 1 for similar and 0 for not."""
    if not positive and not negative and len(present) == 2:
        positive = {label for label in present if label.lower() in _YES}
    elif not positive and negative:
        positive = present - negative
    negative = negative or present - positive
    if not positive or not negative or positive & negative or (positive | negative) - present:
        raise ValueError(
            f"cannot tell which of the labels {sorted(present)[:20]} mark similar pairs; name some "
            "with --positive LABEL, and others, if not all the rest, with --negative LABEL "
            "(in Python, positive=[...] and negative=[...])"
        )
    return dict.fromkeys(positive, 1.0) | dict.fromkeys(negative, 0.0)
