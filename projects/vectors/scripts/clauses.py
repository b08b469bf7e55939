"""Tell held-out clauses from ones with an argument swapped for another of like frequency."""

import json
import random
import time
from collections import Counter
from collections.abc import Callable
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import typer

from hf_rove import Noise, RoveModel
from hf_rove.clauses import SLOTS, Clause, ClauseModel, ClauseStore
from hf_rove.clauses.extraction import JOINER
from spacy_rove.clauses import clauses_of, corpus_rows, load_parser
from spacy_rove.cli.options import quiet_libraries

Scorer = Callable[[list[Clause]], np.ndarray]
REACH = 5  # the swapped-in word is at most this many places away in the order of frequency


def swapped(held_out: list[Clause], train: list[Clause]) -> list[Clause]:
    """Words are ordered by their count in training, so an unseen word is swapped for another."""
    draw, orders = random.Random(0), []
    for axis in range(len(SLOTS)):
        counts = Counter(clause[axis] for clause in train)
        words = sorted({*counts, *(clause[axis] for clause in held_out)} - {""})
        draw.shuffle(words)
        words.sort(key=counts.__getitem__)
        orders.append((words, {word: place for place, word in enumerate(words)}))
    fakes = []
    for clause in held_out:
        axis = draw.choice([axis for axis in range(1, len(SLOTS)) if clause[axis]])
        words, places = orders[axis]
        near = words[max(0, places[clause[axis]] - REACH) : places[clause[axis]] + REACH + 1]
        others = [word for word in near if word != clause[axis]] or near
        fakes.append(clause._replace(**{SLOTS[axis]: draw.choice(others)}))
    return fakes


def noised(clauses: list[Clause], noise: Noise) -> list[Clause]:
    """Each word's noise follows from its clause's number, so a pair shares all but the swap."""
    columns = []
    for axis, column in enumerate(zip(*clauses, strict=True)):
        rows = [word.split(JOINER) if word else [] for word in column]
        noisy = noise.batch(rows, np.arange(len(rows)) * len(SLOTS) + axis)
        columns.append(map(JOINER.join, noisy))
    return list(map(Clause, *columns))


def counted(train: list[Clause], size: int) -> Scorer:
    """The summed log counts of a clause's groups of `size` slots."""
    groups = list(combinations(range(len(SLOTS)), size))

    def keys(clause: Clause) -> list[tuple]:
        parts = ((group, *(clause[axis] for axis in group)) for group in groups)
        return [part for part in parts if size == len(SLOTS) or "" not in part]

    counts = Counter(key for clause in train for key in keys(clause))
    return lambda clauses: np.array([np.log1p([counts[k] for k in keys(c)]).sum() for c in clauses])


def accuracy(scorer: Scorer, real: list[Clause], fake: list[Clause]) -> float:
    first, second = scorer(real), scorer(fake)
    return float(np.where(np.isclose(first, second, 1e-9, 0), 0.5, first > second).mean())


def main(
    corpus: list[str],
    output: Path = typer.Option(...),
    pipeline: str | None = None,
    checkpoint: str = "rove-en",
    rank: int = 100,
    scored: str = "test",
) -> None:
    """One row of the corpus in twenty is dev, and another is test."""
    quiet_libraries()
    nlp = load_parser(pipeline) if pipeline else None
    rows = [row for source in corpus for row in clauses_of(corpus_rows(source, nlp), nlp)]
    train = [clause for i, row in enumerate(rows) if i % 20 > 1 for clause in row]
    real = [clause for row in rows[scored == "test" :: 20] for clause in row]
    fake, noise = swapped(real, train), Noise(0.1)
    with TemporaryDirectory() as folder:
        store = ClauseStore(Path(folder, "counts.sqlite"))
        store.add(train)
        tensor, start = store.tensor(), time.process_time()
    model = ClauseModel.fit(tensor, rank, RoveModel.from_pretrained(checkpoint))
    print(f"{len(train):,} clauses, {len(tensor.counts):,} distinct, {len(real):,} held out")
    print(f"Factorised in {time.process_time() - start:.0f} s")
    squares = ClauseModel.fit(tensor, rank, model.rove, n_starts=1, loss="least_squares", rounds=20)
    one_start = ClauseModel.fit(tensor, rank, model.rove, n_starts=1)
    scorers = {
        "Raw counts of the whole clause": counted(train, len(SLOTS)),
        "Raw counts of pairs of slots": counted(train, 2),
        "Factors, exact look-up": model.with_rove(None).plausibility,
        "Factors by least squares, with RoVe": squares.plausibility,
        "Factors of one start, with RoVe": one_start.plausibility,
        "Factors, with RoVe": model.plausibility,
    }
    pairs = [(real, fake), (noised(real, noise), noised(fake, noise))]
    results = {name: [accuracy(own, *pair) for pair in pairs] for name, own in scorers.items()}
    for name, (clean, noisy) in results.items():
        print(f"| {name} | {100 * clean:.1f} | {100 * noisy:.1f} |")
    output.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    typer.run(main)
