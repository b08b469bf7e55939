"""The metrics, as `evaluate` modules that need no Hub. Importing `evaluate` takes seconds."""

from collections.abc import Sequence
from typing import Any

import evaluate
from datasets import Features, List, Value

from hf_rove.data.tags import tags_to_spans
from hf_rove.evaluation.scores import Answer, label_scorer, plain_scores, rank_scorer

_STRINGS = List(Value("string"))


class _Metric(evaluate.Metric):
    inputs: list[Any]  # the types that predictions and references may both have

    def _info(self) -> evaluate.MetricInfo:
        features = [Features(predictions=kind, references=kind) for kind in self.inputs]
        return evaluate.MetricInfo(description=self.__doc__, citation="", features=features)


class ClassificationMetric(_Metric):
    """F1 and accuracy of one label a row, or of a list of labels, which must all be right."""

    inputs = [Value("string"), Value("int64"), _STRINGS]

    def _compute(self, predictions: list[Any], references: list[Any]) -> dict[str, float]:
        def classes(row: Any) -> Answer:
            return frozenset((None, label) for label in (row if isinstance(row, list) else [row]))

        scores = _label_scores(list(map(classes, predictions)), list(map(classes, references)))
        f1 = {name: scores[name] for name in ("macro_f1", "weighted_f1", "micro_f1")}
        return f1 | {"accuracy": scores["exact"]}


class EntityMetric(_Metric):
    """F1 of entities, given as tags. An entity is right if its bounds and its type are.

    As in seqeval's strict IOB2 mode, an I- tag opens no entity; with `strict=False` it does.
    """

    inputs = [_STRINGS]

    def _compute(
        self, predictions: list[list[str]], references: list[list[str]], strict: bool = True
    ) -> dict[str, float]:
        def entities(tags: list[str]) -> Answer:
            return frozenset(
                ((start, end), label)
                for start, end, label in tags_to_spans(tags)
                if not (strict and tags[start][0] == "I")
            )

        _check_lengths(predictions, references)
        scores = _label_scores(list(map(entities, predictions)), list(map(entities, references)))
        rest = {name: scores[name] for name in ("macro_f1", "precision", "recall")}
        return {"f1": scores["micro_f1"]} | rest


class TaggingMetric(_Metric):
    """The share of tokens with the right tag. A token whose reference is "" is left out."""

    inputs = [_STRINGS]

    def _compute(
        self, predictions: list[list[str]], references: list[list[str]]
    ) -> dict[str, float]:
        def tagged(tags: list[str]) -> Answer:
            return frozenset((index, tag) for index, tag in enumerate(tags) if tag)

        _check_lengths(predictions, references)
        scores = _label_scores(list(map(tagged, predictions)), list(map(tagged, references)))
        return {"accuracy": scores["recall"]}


class SimilarityMetric(_Metric):
    """Spearman's correlation, 0 for constant predictions; and ROC AUC if there are two classes."""

    inputs = [Value("float64")]

    def _compute(self, predictions: list[float], references: list[float]) -> dict[str, float]:
        scores = plain_scores(rank_scorer(predictions, references), len(references))
        return scores if len(set(references)) == 2 else {"spearman": scores["spearman"]}


def _label_scores(predictions: list[Answer], references: list[Answer]) -> dict[str, float]:
    return plain_scores(label_scorer(predictions, references), len(references))


def _check_lengths(predictions: Sequence[list[str]], references: Sequence[list[str]]) -> None:
    for row, (ours, gold) in enumerate(zip(predictions, references, strict=True)):
        if len(ours) != len(gold):
            raise ValueError(
                f"row {row} has {len(ours)} predicted tags for {len(gold)} tokens; give one a token"
            )
