"""The search: an orthogonal design on balanced half splits of a sample."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import load_model_from_config
from thinc.api import Config

from hf_rove.data import Source
from hf_rove.files import atomic_files
from hf_rove.noise import Noise
from hf_rove.training.trials import Outcome, fingerprint, run_trials
from hf_rove.training.tuning import (
    BalancedHalves,
    anova,
    mcnemar,
    orthogonal_design,
    signal_to_noise,
)
from hf_rove.training.tuning.results import Setting, Tuning
from hf_rove.training.tuning.statistics import McNemar
from spacy_rove.data import read_corpus
from spacy_rove.tuning import trial
from spacy_rove.tuning.configs import filled, stamps, value_of, with_data, with_values

LEVELS = (0.0, 0.1, 0.2)
Values = dict[str, Any]


def tune(
    config: Config | str | Path,
    train: Source | Sequence[Doc],
    factors: Mapping[str, Sequence[Any]],
    output: str | Path,
    *,
    sample: int | None = None,
    splits: int = 2,
    levels: Sequence[float] = LEVELS,
    kinds: Any = "broad",
    overrides: Mapping[str, Any] | None = None,
    code: str | Path | None = None,
    jobs: int = -1,
    seed: int = 0,
    **reading: Any,
) -> Tuning:
    """Write `tuned.cfg` and `tuning.json` in `output`. Call it again to resume.

    Args:
        train: Labelled data as `rove train` takes it, or Docs.
        factors: The values to try for each dotted key.
        sample: Rows to tune on. By default a fifth, but from 1,000 to 4,000.
        splits: The m of m×2: each setting is trained on both halves of this many splits.
        levels, kinds: The noise under which every fold is scored.
        overrides: Values that hold throughout, and in the result.
        code: A Python file that registers the config's functions.
        jobs: Trials at a time, as scikit-learn's `n_jobs`.
        reading: `task`, `columns` and `encoding`, for the reader.
    """
    trial.import_code(code)
    base, noise = filled(config, overrides or {}), Noise(0.0, seed, kinds)
    if unused := [key for key in factors if key.endswith(".settings.dropout")]:
        raise ValueError(f"spaCy overrides {unused[0]}; tune training.dropout in its place")
    start = {key: value_of(base, key) for key in factors}
    choices = {key: _distinct(key, values) for key, values in factors.items()}
    design = orthogonal_design([len(values) for values in choices.values()])
    levels = sorted({float(replace(noise, level=level).level) for level in levels})
    if not levels or (sample is not None and sample < 4):
        raise ValueError("give at least one level of noise, and a sample of at least 4 rows")
    nlp = load_model_from_config(with_data(base, "", ""))
    if isinstance(train, str | os.PathLike):
        train = read_corpus(nlp, train, dev_share=0, **reading)[1]["train"]
    docs = [train[i] for i in np.random.default_rng(seed).permutation(len(train))]
    n = min(len(docs), sample or int(np.clip(len(docs) // 5, 1000, 4000)))
    bench = Bench(nlp, base, len(docs), noise, levels, Path(output), code, jobs)
    folds = bench.folds(docs[:n], BalancedHalves(splits, random_state=seed))

    def named(row: Sequence[int]) -> Values:
        return {key: choices[key][level] for key, level in zip(choices, row, strict=True)}

    *designed, started = bench.measure([*map(named, design), start], folds)
    done = [i for i, setting in enumerate(designed) if setting.scores]
    if not done:
        raise ValueError(f"every trial failed. The first: {designed[0].error}")
    if not np.any([designed[i].scores for i in done]):
        names = [name for name, weight in base["training"]["score_weights"].items() if weight]
        raise ValueError(f"every trial scored 0 on {names}; check that the data has such labels")
    ratios = np.array([designed[i].signal_to_noise for i in done])
    # The best level of each factor may be a combination that the array lacks.
    bests = [max(set(own), key=lambda n: ratios[own == n].mean()) for own in design[done].T]
    settings = [started, *designed, *bench.measure([named(bests)], folds)]
    best = max((s for s in settings if s.scores), key=lambda s: s.signal_to_noise or 0.0)
    confirmation = None
    if started.scores and best.values != start:  # on other rows, as far as there are any
        fresh = bench.folds(docs[-n:], BalancedHalves(1, random_state=seed + 1))
        confirmation = bench.compare(start, best.values, fresh)
    scores = np.array([designed[i].scores for i in done]).reshape(len(done), -1)
    result = Tuning(
        levels=levels, rows=n, seconds=sum(bench.seconds.values()), start=started, best=best,
        settings=list({fingerprint(s.values): s for s in settings}.values()),
        effects_on_mean=dict(zip(choices, anova(design[done], scores.mean(1)), strict=True)),
        effects_on_variance=dict(zip(choices, anova(design[done], scores.var(1)), strict=True)),
        confirmation=confirmation,
    )  # fmt: skip
    with atomic_files(output) as draft:
        (draft / "tuned.cfg").write_text(bench.config_of(best.values) + "\n", "utf-8")
        (draft / "tuning.json").write_text(result.model_dump_json() + "\n", "utf-8")
    return result


def _distinct(key: str, values: Sequence[Any]) -> list[Any]:
    kept = [] if isinstance(values, str) else list({fingerprint(v): v for v in values}.values())
    if len(kept) < 2:
        raise ValueError(f"{key} has the values {values!r}; give a list of two or more")
    return kept


@dataclass
class Bench:
    """Runs settings of one config on folds of one data set."""

    nlp: Language
    base: Config
    n_rows: int
    noise: Noise
    levels: list[float]
    folder: Path
    code: str | Path | None
    jobs: int

    def __post_init__(self) -> None:
        self.seconds: dict[str, float] = {}

    def config_of(self, values: Values) -> str:
        changed = {key: value for key, value in values.items() if value != value_of(self.base, key)}
        return with_values(self.base, changed).to_str(interpolate=False)

    def fold(self, train: Sequence[Doc], held_out: Sequence[Doc]) -> dict[str, Any]:
        folder = self.folder / "folds"
        return {
            "train": trial.store(train, folder),
            "held_out": trial.store_noisy(self.nlp, held_out, self.noise, self.levels, folder),
            "share": len(train) / self.n_rows,
            "code": self.code and str(Path(self.code).resolve()),
            "code_text": self.code and fingerprint(Path(self.code).read_bytes().hex()),
        }

    def folds(self, docs: Sequence[Doc], splitter: BalancedHalves) -> list[dict[str, Any]]:
        halves = splitter.split(docs, list(map(_labels, docs)))
        return [self.fold(*([docs[i] for i in half] for half in pair)) for pair in halves]

    def run(self, settings: list[Values], folds: list[dict[str, Any]]) -> list[list[Outcome]]:
        configs = [
            {"config": text, "stamps": stamps(text)} for text in map(self.config_of, settings)
        ]
        trials = [fold | config for config in configs for fold in folds]
        outcomes = run_trials(trial.run, trials, self.folder / "trials", self.jobs)
        self.seconds |= {fingerprint(t): o.seconds for t, o in zip(trials, outcomes, strict=True)}
        return [outcomes[i : i + len(folds)] for i in range(0, len(outcomes), len(folds))]

    def measure(self, settings: list[Values], folds: list[dict[str, Any]]) -> list[Setting]:
        measured = []
        for values, outcomes in zip(settings, self.run(settings, folds), strict=True):
            error = next((own.error for own in outcomes if own.error), None)
            scores = [] if error else [own.result["scores"] for own in outcomes]
            ratio = None if error else signal_to_noise(scores)
            measured.append(
                Setting(values=values, scores=scores, signal_to_noise=ratio, error=error)
            )
        return measured

    def compare(self, first: Values, second: Values, folds: list[dict[str, Any]]) -> McNemar | None:
        """Each row counts once, at one of the levels, since the test needs independent rows."""
        rights = []
        for outcomes in self.run([first, second], folds):
            if any(own.error for own in outcomes):
                return None
            rows = [row for own in outcomes for row in zip(*own.result["right"], strict=False)]
            rights.append([row[i % len(row)] == "1" for i, row in enumerate(rows)])
        return mcnemar(*rights)


def _labels(doc: Doc) -> list[str]:
    classes = [label for label, value in doc.cats.items() if value >= 0.5]
    spans = [span.label_ for group in (doc.ents, *doc.spans.values()) for span in group]
    return classes + spans or [token.tag_ or token.pos_ for token in doc if token.tag or token.pos]
