"""What an evaluation found: the contents of results.json. Scores are fractions, not percentages."""

import json
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel

VERSION = 1


class Point(BaseModel):
    """One model at one level of noise."""

    level: float
    score: float  # the mean of `runs`
    runs: list[float]  # one score a noisy copy
    band: tuple[float, float] | None
    kept: float | None  # score / clean score; None unless the clean score is positive
    flipped: float  # the share of rows that were right when clean and are now wrong
    metrics: dict[str, float]  # the mean of each of the task's metrics


class Flip(BaseModel):
    """A row that noise turned from right to wrong."""

    level: float
    row: int
    clean: str
    noisy: str
    expected: str
    predicted: str


class Curve(BaseModel):
    """One model across the levels."""

    points: list[Point]
    kinds: dict[str, float]  # the score under each kind of noise alone, at `kind_level`
    words_per_second: float
    flips: list[Flip]


class Comparison(BaseModel):
    """The first model's score less the second's, by a paired bootstrap over rows."""

    first: str
    second: str
    level: float
    difference: float
    interval: tuple[float, float]
    p: float


class Results(BaseModel):
    version: int = VERSION
    task: str
    metric: str
    data: str
    rows: int
    noise: str
    seed: int
    repeats: int
    levels: list[float]
    edit_rates: list[float]  # measured edits per letter, one a level
    kind_level: float | None
    models: dict[str, Curve]
    comparisons: list[Comparison]
    notes: list[str]

    def score(self, model: str, level: float) -> float:
        if model not in self.models or level not in self.levels:
            raise ValueError(
                f"there is no score for {model!r} at level {level}; "
                f"choose from {list(self.models)} and {self.levels}"
            )
        return self.models[model].points[self.levels.index(level)].score

    def shortfalls(self, floors: Mapping[float, float]) -> list[str]:
        """A line for each score that is under its level's floor."""
        return [
            f"{model} scores {score:.2%} at level {level:g}, under {floor:.2%}"
            for model in self.models
            for level, floor in floors.items()
            if (score := self.score(model, level)) < floor - 1e-12
        ]

    def save(self, folder: str | Path) -> None:
        """Write results.json, report.html, table.md, plot.svg and plot.png; touch nothing else."""
        from hf_rove.evaluation.report import write_files

        write_files(self, Path(folder))

    @classmethod
    def load(cls, path: str | Path) -> "Results":
        """Read a results.json, or the one in a folder."""
        file = Path(path) / "results.json" if Path(path).is_dir() else Path(path)
        stored = json.loads(file.read_bytes())
        version = stored.get("version") if isinstance(stored, dict) else None
        if version != VERSION:
            raise ValueError(
                f"{file} has format version {version!r} and this release reads version {VERSION}; "
                "pass a file that `rove evaluate` wrote, or upgrade spacy-rove"
            )
        return cls.model_validate(stored)

    def __str__(self) -> str:
        from hf_rove.evaluation.tables import as_text

        return as_text(self)
