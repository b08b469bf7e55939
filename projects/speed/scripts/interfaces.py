"""Time each race's runners in turn, on the same noisy text."""

import gc
import json
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
import typer
from more_races import MoreRaces
from races import Runner

from hf_rove import Noise
from hf_rove.data import read
from hf_rove.words.base import Embedder
from spacy_rove.cli.options import quiet_libraries

N_SINGLE, LONG_WORDS = 200, 20_000


def seconds(runner: Runner, inputs: list[Any]) -> float:
    """One thread is timed by its CPU time, which other programs disturb less."""
    clock = time.process_time if torch.get_num_threads() == 1 else time.perf_counter
    start = clock()
    runner.run(inputs)
    return clock() - start


def speed(runner: Runner, texts: list[str], cold: bool = True) -> float:
    inputs = runner.prepare(texts)
    if runner.trains:
        texts = [example.text for example in inputs]
    for embedder in runner.embedders if cold else ():
        with torch.no_grad():
            embedder.cache.get(embedder.new_cache, embedder).forget()
    gc.collect()
    return sum(len(text.split()) for text in texts) / seconds(runner, inputs)


def warm_up(runners: list[Runner], texts: list[str]) -> None:
    """Load and compile everything, find the word caches, and hide it all from the collector."""
    for runner in runners:
        runner.run(runner.prepare(texts[:32])[:64])
    gc.collect()
    embedders = [own for own in gc.get_objects() if issubclass(type(own), Embedder)]
    gc.freeze()
    for runner in runners:
        runner.embedders = embedders


def measure(runner: Runner, clean: list[str], turn: int, budget: float) -> dict[str, float]:
    """A runner that would take over `budget` seconds gets a part of the text."""
    texts, others = (Noise(0.1, turn, epoch=epoch).batch(clean) for epoch in (0, 1))
    guess = speed(runner, others[:64])
    if runner.trains:
        return {"batch": guess}
    ends = np.cumsum([len(text.split()) for text in texts])
    n = max(1, int(ends.searchsorted(guess * budget * (1 + 9 * runner.in_bulk))))
    n_single = min(N_SINGLE, max(20, n // 4))
    results = {"batch": speed(runner, texts[:n]), "warm": speed(runner, texts[:n], cold=False)}
    if runner.in_bulk:
        return results
    waits = [seconds(runner, [row]) for row in runner.prepare(others[-n_single:])]
    results |= {"median": 1e3 * np.median(waits), "p99": 1e3 * np.quantile(waits, 0.99)}
    if not runner.truncates:
        results["long"] = speed(runner, [" ".join(texts[: ends.searchsorted(LONG_WORDS) + 1])])
    return results


def main(
    text: str,
    classes: str,
    entities: str,
    races: str = "tok2vec,textcat,ner,training",
    lang: str = "en",
    minilm: str = "sentence-transformers/all-MiniLM-L6-v2",
    threads: int = 1,
    repeats: int = 3,
    budget: float = 3.0,
    output: Path | None = None,
) -> None:
    quiet_libraries()
    torch.set_num_threads(threads)
    clean, field = read(text, "text")["text"][:], MoreRaces(classes, entities, lang, minilm)
    results: dict[str, dict[str, dict[str, float]]] = defaultdict(dict)
    print(
        "| Race | Runner | Words/s | Times the peer | Warm | Long document | One text, ms | p99 |"
    )
    print("|---" * 8 + "|")
    for race in races.split(","):
        runners = getattr(field, race)()
        warm_up([*runners.values()], clean)
        turns = [
            {name: measure(runner, clean, turn, budget) for name, runner in runners.items()}
            for turn in range(repeats)
        ]
        for name in runners:
            own = {k: float(np.median([t[name][k] for t in turns])) for k in turns[0][name]}
            results[race][name] = own
            own["ratio"] = own["batch"] / next(iter(results[race].values()))["batch"]
            shapes = dict.fromkeys(("batch", "ratio", "warm", "long"), ",.0f")
            shapes |= dict.fromkeys(("ratio", "median", "p99"), ".2f")
            cells = [format(own[key], shape) if key in own else "" for key, shape in shapes.items()]
            print(f"| {race} | {name} | {' | '.join(cells)} |", flush=True)
    gc.unfreeze()
    if output:
        output.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    typer.run(main)
