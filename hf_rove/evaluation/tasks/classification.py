"""Text classification, with one label a row or several."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hf_rove.data.values import as_written
from hf_rove.evaluation.scores import Answer
from hf_rove.evaluation.tasks.base import Sample, Task
from hf_rove.noise import Noise

THRESHOLD = 0.5


def noisy_texts(clean: Sample, noise: Noise) -> Sample:
    return Sample(noise.batch(clean.inputs, range(len(clean.inputs))), clean.references)


class Classification(Task):
    """A model gives each text a label, a list of labels, or a mapping of labels to scores."""

    name = reads = "classification"
    module = "ClassificationMetric"
    output = "classes"
    metrics = {name: name for name in ("macro_f1", "weighted_f1", "micro_f1")} | {
        "accuracy": "exact"
    }

    def __init__(self, columns: Mapping[str, list[Any]]) -> None:
        self.several = "labels" in columns
        gold = columns["labels" if self.several else "label"]
        self.clean = Sample(columns["text"], list(map(self._answer, gold)))

    def corrupt(self, noise: Noise) -> Sample:
        return noisy_texts(self.clean, noise)

    def parse(self, outputs: Sequence[Any], sample: Sample) -> list[Answer]:
        return list(map(self._answer, outputs))

    def plain(self, answer: Answer, row: str) -> list[str]:
        return sorted(label for _, label in answer)

    def show(self, answer: Answer, row: str) -> str:
        return ", ".join(self.plain(answer, row)) or "nothing"

    def _answer(self, output: Any) -> Answer:
        if isinstance(output, np.ndarray | np.generic):
            output = output.tolist()
        if isinstance(output, Mapping):
            if isinstance(output.get("label"), str):  # as a transformers pipeline answers
                output = output["label"]
            elif self.several:
                output = [label for label, score in output.items() if score >= THRESHOLD]
            else:
                output = max(output, key=output.__getitem__, default=None)
        labels = output if isinstance(output, list | tuple | set | frozenset) else [output]
        if len(labels) > 1 and not self.several:
            raise ValueError(
                f"got {output!r:.60} for one text, but the data has one label a row; "
                "return a label, or a mapping of labels to scores"
            )
        return frozenset((None, as_written(label)) for label in labels if label is not None)
