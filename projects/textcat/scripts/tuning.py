"""Set `rove tune` beside grid search on all the data, and beside random search at its own cost."""

import json
import time
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import spacy
import typer
from spacy.training import Corpus

from hf_rove import Noise
from hf_rove.training.trials import run_trials
from spacy_rove.cli.tune import parse_factors
from spacy_rove.data import read_docs
from spacy_rove.tuning import trial, tune
from spacy_rove.tuning.configs import filled
from spacy_rove.tuning.search import LEVELS, Bench

DRAWS = 10_000


def grid_point(own: dict[str, Any]) -> dict[str, Any]:
    """The search pays for training and for dev. The test scores are only for the report."""
    start = time.process_time()
    with trial.trained(own) as nlp:

        def scores(paths: list[str]) -> list[float]:
            return [trial.score(nlp, list(Corpus(path)(nlp)))[0] for path in paths]

        dev, seconds = scores(own["held_out"]), time.process_time() - start
        return {"dev": float(np.mean(dev)), "seconds": seconds, "test": scores(own["test"])}


def main(
    config: Path,
    corpus: Path,
    work: Path,
    output: Path,
    factor: list[str] = typer.Option(...),
    fixed: list[str] = typer.Option([], "--set"),
    seeds: int = 1,
    splits: int = 2,
    jobs: int = -1,
) -> None:
    factors, overrides = parse_factors(factor), parse_factors(fixed, several=False)
    base = filled(config, overrides)
    nlp = spacy.blank(base["nlp"]["lang"])
    train, dev, test = (read_docs(corpus / f"{part}.spacy") for part in ("train", "dev", "test"))
    options: dict[str, Any] = {"overrides": overrides, "splits": splits, "jobs": jobs}
    searches = [tune(config, train, factors, work, seed=n, **options) for n in range(seeds)]
    print(searches[0], flush=True)

    bench = Bench(nlp, base, len(train), Noise(0.0, kinds="broad"), [*LEVELS], work, None, jobs)
    fold = bench.fold(train, dev) | {"test": bench.fold(train, test)["held_out"]}
    grid = [dict(zip(factors, values, strict=True)) for values in product(*factors.values())]
    settings = [*grid, searches[0].start.values]
    trials = [fold | {"config": bench.config_of(values)} for values in settings]
    outcomes = run_trials(grid_point, trials, work / "grid", jobs)
    if errors := [own.error for own in outcomes if own.error]:
        raise SystemExit(errors[0])
    on_dev, seconds, on_test = (
        np.array([own.result[name] for own in outcomes]) for name in ("dev", "seconds", "test")
    )

    n_random = max(1, min(len(grid), round(searches[0].seconds / seconds.mean())))
    random = np.random.default_rng(0)
    draws = np.array([random.choice(len(grid), n_random, replace=False) for _ in range(DRAWS)])
    winners = draws[np.arange(DRAWS), on_dev[draws].argmax(1)]
    rows = {
        "The starting config": ([-1], 0.0),
        f"Grid search, {len(grid)} settings": ([on_dev[:-1].argmax()], seconds[:-1].sum()),
        f"Random search, {n_random} settings": (winners, seconds[draws].sum(1).mean()),
    }
    for n, own in enumerate(searches):
        rows[f"rove tune, seed {n}"] = ([settings.index(own.best.values)], own.seconds)
    lines = ["| Search | Choice | Test F1 by level | Mean | CPU seconds |", "|---" * 5 + "|"]
    for name, (chosen, cost) in rows.items():
        scores = 100 * on_test[chosen]
        choice = json.dumps([*settings[chosen[0]].values()]) if len(chosen) == 1 else ""
        by_level = " / ".join(f"{score:.1f}" for score in scores.mean(0))
        mean = f"{scores.mean():.2f}" + f" ± {scores.mean(1).std():.2f}" * (len(chosen) > 1)
        lines.append(f"| {name} | {choice} | {by_level} | {mean} | {cost:,.0f} |")
    output.write_text("\n".join(lines) + "\n", encoding="utf-8")
    print(*lines, sep="\n")


if __name__ == "__main__":
    typer.run(main)
