"""A user's model, in whatever form it came, as something that answers a task."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from hf_rove.evaluation.labels import LabelMap
from hf_rove.evaluation.tasks import Predictor, Sample, Task

Loader = Callable[[Any, str], Predictor]  # (a model, the task's `output`)
_PROBE_ROWS = 200


def load_predictor(model: Any, output: str) -> Predictor:
    """Take a name or a folder, a transformers pipeline, an object with `encode`, or a function."""
    if isinstance(model, Predictor):
        return model
    if hasattr(model, "pipe_names"):
        raise ValueError("this is a spaCy pipeline; use spacy_rove.evaluation.evaluate_models")
    if isinstance(model, str | os.PathLike):
        from hf_rove.evaluation import transformers_models

        return transformers_models.predictor(*transformers_models.load(str(model), output), output)
    if output == "vectors" and hasattr(model, "encode"):
        return Predictor(model.encode)
    if hasattr(model, "model") and hasattr(model, "tokenizer") and hasattr(model, "task"):
        from hf_rove.evaluation import transformers_models

        return transformers_models.predictor(model.model, model.tokenizer, output)
    if not callable(model) or hasattr(model, "state_dict"):
        raise ValueError(
            f"cannot get {output} from a {type(model).__name__}; pass a model's name or folder, a "
            "transformers pipeline, or a function from a list of inputs to a list of outputs"
        )
    return Predictor(model)


class Contestant:
    """One model on one task, with its label mapping and its stopwatch."""

    def __init__(
        self, name: str, model: Any, task: Task, rules: Mapping[str, str], load: Loader
    ) -> None:
        self.name, self.task = name, task
        self.label_map = LabelMap(rules, name, task.labels)
        with self._blamed():
            self.predictor = load(model, task.output)
            self.labels = task.model_labels(self.predictor.labels)
        self.notes: list[str] = []
        self.timings: list[tuple[int, float]] = []  # the words and the seconds of each run
        if self.labels and task.labels - set(map(self.label_map.rename, self.labels)):
            # A few rows are enough to offer a mapping, before any model runs on all of them.
            clean, step = task.clean, -(-len(task.clean.inputs) // _PROBE_ROWS)
            probe = Sample(clean.inputs[::step], clean.references[::step], clean.unknown[::step])
            self.label_map.check(self.labels, self._run(probe), probe.references)

    def predict(self, sample: Sample) -> list[Any]:
        predictions = self._run(sample)
        if not self.task.labels:
            return predictions
        if sample is self.task.clean:
            self.notes = self.label_map.check(self.labels, predictions, sample.references)
            self.timings = self.timings[-1:]
        return self.label_map.apply(predictions)

    def words_per_second(self) -> float:
        """Over the noisy runs, if there are any: the clean run pays for warming up."""
        words, seconds = np.sum(self.timings[1:] or self.timings, axis=0)
        return float(words / max(seconds, 1e-9))

    def _run(self, sample: Sample) -> list[Any]:
        inputs = self.task.feed(sample)
        expected = len(inputs)
        start = time.perf_counter()
        outputs = self.predictor.predict(inputs)
        outputs = list(outputs) if isinstance(outputs, Iterator) else outputs
        seconds = time.perf_counter() - start
        words = sum(len(self.task.text(row).split()) for row in sample.inputs)
        self.timings.append((words, seconds))
        with self._blamed():
            if isinstance(outputs, str | Mapping) or getattr(outputs, "__len__", int)() != expected:
                raise ValueError(
                    f"got {outputs!r:.60} for a list of {expected} inputs; "
                    "return a list with one output for each"
                )
            return self.task.parse(outputs, sample)

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise ValueError(f"{self.name}: {error}") from error
