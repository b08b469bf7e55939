"""Two classes of texts, judged by how a model's score for one class ranks them."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from hf_rove.evaluation.tasks.base import Sample
from hf_rove.evaluation.tasks.classification import noisy_texts
from hf_rove.evaluation.tasks.similarity import Similarity
from hf_rove.noise import Noise


class Ranking(Similarity):
    """A model gives each text a number, or a mapping of labels to scores."""

    name, reads, output = "ranking", "classification", "classes"

    def __init__(
        self,
        columns: Mapping[str, list[Any]],
        positive: Collection[str] = (),
        negative: Collection[str] = (),
    ) -> None:
        if not positive or "label" not in columns:
            raise ValueError("ranking needs one label a row, and --positive LABEL to rank by")
        self.positive = [positive] if isinstance(positive, str) else positive
        self._choose(columns["text"], columns["label"], positive, negative)

    def feed(self, sample: Sample) -> list[str]:
        return sample.inputs

    def corrupt(self, noise: Noise) -> Sample:
        return noisy_texts(self.clean, noise)

    def parse(self, outputs: Sequence[Any], sample: Sample) -> list[float]:
        try:
            return [
                sum(x[label] for label in self.positive) if isinstance(x, Mapping) else float(x)
                for x in outputs
            ]
        except (KeyError, TypeError, ValueError):
            raise ValueError(
                f"got {outputs[0]!r:.60}; return a number, or a score for {self.positive}"
            ) from None

    def model_labels(self, labels: Collection[str]) -> set[str]:
        return set()

    def text(self, row: Any) -> str:
        return row

    def show(self, answer: float, row: Any) -> str:
        return f"score {answer:.2f}"

    def contrast(self, prediction: float, reference: float, row: Any) -> tuple[str, str]:
        return self.show(prediction, row), "positive" if reference else "negative"
