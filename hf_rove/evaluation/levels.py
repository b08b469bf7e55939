"""All the models at one level of noise."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from rapidfuzz.distance import OSA

from hf_rove.evaluation.models import Contestant
from hf_rove.evaluation.results import Comparison, Flip, Point
from hf_rove.evaluation.scores import Scorer
from hf_rove.evaluation.statistics import band, bootstrap, paired_test
from hf_rove.evaluation.tasks import Sample, Task
from hf_rove.noise import Noise, edit_rate

FLIPS = 5  # examples kept for each model at each level


class Level:
    """Runs every model on each noisy copy, and keeps the scores but not the copies.

    `clean` is the Level without noise, or None for that Level itself.
    """

    def __init__(
        self,
        task: Task,
        metric: str,
        models: Sequence[Contestant],
        copies: Sequence[Noise],
        clean: "Level | None",
        tick: Callable[[], Any],
    ) -> None:
        self.task, self.metric, self.clean = task, metric, clean or self
        self.level = copies[0].level
        self.scores: dict[str, list[dict[str, float]]] = {model.name: [] for model in models}
        self.scorers: dict[str, list[Scorer]] = {model.name: [] for model in models}
        self.right: dict[str, list[np.ndarray]] = {model.name: [] for model in models}
        self.flips: dict[str, list[Flip]] = {}
        self.shown: set[tuple[str, int]] = clean.shown if clean else set()  # (model, row)
        rates = []
        for noise in copies:
            sample = task.corrupt(noise) if clean else task.clean
            rates.append(edit_rate(task.feed(task.clean), task.feed(sample)))
            for model in models:
                predictions = model.predict(sample)
                self.scores[model.name].append(task.score(predictions, sample))
                self.right[model.name].append(task.right(predictions, sample))
                if len(models) > 1:
                    self.scorers[model.name].append(task.scorer(predictions, sample))
                if model.name not in self.flips:
                    self.flips[model.name] = self._examples(model.name, predictions, sample)
                tick()
        self.edit_rate = float(np.mean(rates))

    def point(self, name: str) -> Point:
        scores = self.scores[name]
        runs = [score[self.metric] for score in scores]
        means = {metric: float(np.mean([s[metric] for s in scores])) for metric in scores[0]}
        clean = self.clean.scores[name][0][self.metric]
        return Point(
            level=self.level,
            score=means[self.metric],
            runs=runs,
            band=band(runs),
            kept=means[self.metric] / clean if clean > 0 else None,
            flipped=float(self._flipped(name).mean()),
            metrics=means,
        )

    def comparisons(self, seed: int) -> list[Comparison]:
        """A row is resampled with all its noisy copies, so both sources of chance count."""
        rows = len(self.task.clean.inputs)
        draws = {
            name: bootstrap(partial(self._mean, scorers), rows, seed)
            for name, scorers in self.scorers.items()
            if scorers
        }
        tests = []
        for first, second in combinations(draws, 2):
            interval, p = paired_test(draws[first], draws[second])
            tests.append(
                Comparison(
                    first=first,
                    second=second,
                    level=self.level,
                    difference=self.point(first).score - self.point(second).score,
                    interval=interval,
                    p=p,
                )
            )
        return tests

    def _mean(self, scorers: list[Scorer], weights: np.ndarray) -> np.ndarray:
        return np.mean([scorer(weights)[self.task.metrics[self.metric]] for scorer in scorers], 0)

    def _flipped(self, name: str) -> np.ndarray:  # (copies, rows)
        return self.clean.right[name][0] & ~np.array(self.right[name])

    def _examples(self, name: str, predictions: list[Any], sample: Sample) -> list[Flip]:
        """The flips of the first copy that took the fewest edits, and no lower level shows."""
        task, found = self.task, []
        for row in np.flatnonzero(self._flipped(name)[0]).tolist():
            before, after = task.text(task.clean.inputs[row]), task.text(sample.inputs[row])
            if before != after and (name, row) not in self.shown:
                found.append((OSA.distance(before, after), row, before, after))
        flips = []
        for _, row, before, after in sorted(found)[:FLIPS]:
            self.shown.add((name, row))
            said, due = task.contrast(predictions[row], sample.references[row], sample.inputs[row])
            flips.append(
                Flip(
                    level=self.level,
                    row=row,
                    clean=before,
                    noisy=after,
                    expected=due,
                    predicted=said,
                )
            )
        return flips
