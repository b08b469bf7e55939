"""The projection's PCA beside scikit-learn's, and the clause factorisation beside pyttb's."""

import json
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
import typer
from sklearn.decomposition import PCA

from hf_rove import Projection, RoveModel
from hf_rove.clauses import Clause, ClauseStore
from hf_rove.clauses.factorization import factorize
from hf_rove.data import read
from hf_rove.texts import Texts
from hf_rove.words.splitting import split_words
from spacy_rove.cli.clauses import COUNTS
from spacy_rove.cli.options import quiet_libraries

FILLED = (1, 0.7, 0.4, 0.01, 0.4, 0.25)  # each slot's share of English clauses


def seconds(work: Callable[..., Any], *arguments: Any, **settings: Any) -> float:
    start = time.process_time()
    work(*arguments, **settings)
    return time.process_time() - start


def projection(model: RoveModel, words: list[str], length: int) -> dict[str, float]:
    """Milliseconds for one text."""
    stream = cycle(words)
    texts = Texts.of(
        list(islice(stream, length)) for _ in range(max(4, min(100, 40_000 // length)))
    )
    with model.predicting():
        matrices = np.split(model.read(texts).states.numpy(), texts.starts[1:-1])
    runners = {
        "scikit-learn": lambda some: [PCA(10).fit_transform(matrix.T) for matrix in some],
        "pca": Projection(10, "pca", keep_mean=False).batch,
        "fused": Projection().batch,
    }
    return {
        name: 1e3 * min(seconds(run, matrices) for _ in range(2)) / len(matrices)
        for name, run in runners.items()
    }


def tuples(n: int, n_words: int) -> np.ndarray:
    """`n` distinct tuples of word numbers that follow Zipf's law; 0 is an empty slot."""
    random = np.random.default_rng(0)
    drawn = (n_words ** random.random((2 * n, len(FILLED)))).astype(np.int32)
    drawn *= random.random(drawn.shape) < FILLED
    return random.permutation(np.unique(drawn, axis=0))[:n]


def whole_command(words: list[str], n: int) -> dict[str, float]:
    with TemporaryDirectory() as folder:
        store = ClauseStore(Path(folder, COUNTS))
        for part in np.array_split(tuples(n, len(words)), 20):
            rows = (Clause(*(words[i] for i in row)) for row in part.tolist())
            store.add(
                c._replace(phrase=c.phrase and f"{words[len(c.verb)]}_{c.phrase}") for c in rows
            )
        command = [sys.executable, "-m", "spacy_rove", "clauses", "--output", folder, "--top", "0"]
        subprocess.run([*command, "--lang", "en"], check=True, capture_output=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return {"seconds": used.ru_utime + used.ru_stime, "peak GB": used.ru_maxrss * 1024 / 1e9}


def beside_pyttb(n: int) -> dict[str, float]:
    """Seconds for five multiplicative updates of every axis, at rank 100."""
    import pyttb

    indices, values = tuples(n, 5000), np.ones(n)
    tensor = pyttb.sptensor(indices.astype(np.int64), values[:, None])
    settings = {"algorithm": "mu", "maxiters": 5, "maxinneriters": 1, "printitn": 0}
    return {
        "pyttb": seconds(pyttb.cp_apr, tensor, 100, **settings),
        "RoVe": seconds(factorize, indices, values, 100, rounds=5),
    }


def main(text: str, tuples: int = 1_000_000, output: Path | None = None) -> None:
    quiet_libraries()
    torch.set_num_threads(1)
    model = RoveModel.from_pretrained("rove-en")
    results = {"rove clauses": whole_command(model.words.lexicon.words, tuples)}
    results["factorisation"] = beside_pyttb(min(tuples, 30_000))
    words = [word for line in read(text, "text")["text"][:] for word in split_words(line)]
    for length in (20, 100, 750, 7500):
        results[f"{length} words"] = projection(model, words, length)
    for name, own in results.items():
        print(f"{name}: {', '.join(f'{key} {value:.3g}' for key, value in own.items())}")
    if output:
        output.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    typer.run(main)
