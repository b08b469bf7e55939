"""What the sweep asks of a task."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from hf_rove.evaluation.scores import Scorer, label_scorer
from hf_rove.noise import Noise


@dataclass(frozen=True)
class Predictor:
    """A model made ready for a task: a list of inputs in, one output for each out."""

    predict: Callable[[list[Any]], Any]
    labels: Collection[str] = ()  # all that it can predict, where that is known


@dataclass(frozen=True)
class Sample:
    """The data's rows, clean or noisy."""

    inputs: list[Any]
    references: list[Any]
    unknown: Sequence[Collection[int]] = ()  # for tokens: those of each row that nobody annotated


class Task(ABC):
    """One kind of data. The defaults suit a task whose predictions are `scores.Answer`s."""

    name: ClassVar[str]
    reads: ClassVar[str]  # its task in `hf_rove.data.TASKS`
    module: ClassVar[str]  # its `evaluate` module in `metrics`
    output: str  # what a model must give: classes, entities, upos, xpos or vectors
    metrics: dict[str, str]  # the module's name -> the scorer's; the first is the default
    clean: Sample
    notes: Sequence[str] = ()  # for the report

    @abstractmethod
    def corrupt(self, noise: Noise) -> Sample:
        """A noisy copy of `clean`, with the references moved to match."""

    @abstractmethod
    def parse(self, outputs: Sequence[Any], sample: Sample) -> list[Any]:
        """A model's outputs in the form of the references."""

    @abstractmethod
    def plain(self, answer: Any, row: Any) -> Any:
        """A prediction or a reference for the input `row`, as the `evaluate` module takes it."""

    @abstractmethod
    def show(self, answer: Any, row: Any) -> str:
        """The same for a reader."""

    def text(self, row: Any) -> str:
        return row

    def feed(self, sample: Sample) -> list[Any]:
        """What the model is given."""
        return list(sample.inputs)

    @cached_property
    def labels(self) -> set[str]:
        return {label for answer in self.clean.references for _, label in answer}

    def model_labels(self, labels: Collection[str]) -> set[str]:
        """The labels in answers, given those that a model declares."""
        return set(labels)

    def right(self, predictions: list[Any], sample: Sample) -> np.ndarray:
        return np.array([a == b for a, b in zip(predictions, sample.references, strict=True)])

    def contrast(self, prediction: Any, reference: Any, row: Any) -> tuple[str, str]:
        """What was predicted and what was expected, without the part that they share."""
        return self.show(prediction - reference, row), self.show(reference - prediction, row)

    def scorer(self, predictions: list[Any], sample: Sample) -> Scorer:
        return label_scorer(predictions, sample.references)

    def score(self, predictions: list[Any], sample: Sample) -> dict[str, float]:
        return self._module.compute(
            predictions=list(map(self.plain, predictions, sample.inputs)),
            references=list(map(self.plain, sample.references, sample.inputs)),
        )

    @cached_property
    def _module(self) -> Any:
        from hf_rove.evaluation import metrics

        return getattr(metrics, self.module)(keep_in_memory=True)
