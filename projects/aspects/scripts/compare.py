"""Each seed trains every system anew, and scores all on its own noisy copies."""

from functools import cache, partial
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer
from spacy.lang.en import STOP_WORDS

from hf_rove import Noise
from hf_rove.data import read
from hf_rove.evaluation import evaluate_models
from hf_rove.evaluation.models import load_predictor
from hf_rove.training.aspects import sample_texts, train_aspects
from spacy_rove.baselines.aspects import content_words, extractor, nearest_seeds, train_lda
from spacy_rove.baselines.word_vectors import as_model, train_vectors, with_cnn
from spacy_rove.cli.options import quiet_libraries
from spacy_rove.cli.train_aspects import parse_aspects


def main(
    train: str,
    test: str,
    output: Path,
    aspect: Annotated[list[str], typer.Option()],
    levels: str = "0,0.1,0.2,0.3",
    seeds: int = 5,
    encoder: str = "none",
    checkpoint: str = "rove-en",
) -> None:
    quiet_libraries()
    names, split = parse_aspects(aspect), content_words(STOP_WORDS)
    texts, rows = read(train, "text")["text"][:], read(test, split="test")
    words = list(map(split, texts))
    # The word vectors are trained once, as RoVe's are.
    vectors = cache(partial(train_vectors, words, vector_size=200, window=10, epochs=5))
    fixed = {"Nearest seeds, RoVe": checkpoint, "Nearest seeds, MiniLM": encoder}
    fixed = {
        name: nearest_seeds(load_predictor(model, "vectors").predict, names)
        for name, model in fixed.items()
        if model != "none"
    }
    runs = []
    for seed in range(seeds):
        torch.manual_seed(seed)
        learn = partial(train_aspects, seeds=names, seed=seed, checkpoint=checkpoint)
        models = {
            "RoVe": extractor(learn(texts)),
            "ABAE, RoVe": extractor(learn(texts, method="abae")),
        }
        tables = {"word2vec": (False, 0), "fastText": (True, 0), "word2vec+CNN": (False, 50)}
        for name, (subwords, cnn_width) in tables.items():
            table = as_model(vectors(subwords))
            table = with_cnn(table, cnn_width) if cnn_width else table
            models[f"ABAE, {name}"] = extractor(
                learn(words, checkpoint=table, method="abae"), split
            )
        models["LDA"] = train_lda(sample_texts(texts, seed), names, split, seed)
        results = evaluate_models(
            models | fixed, rows, task="aspects", aspects=list(names), repeats=1, breakdown=False,
            levels=map(float, levels.split(",")), noise=Noise(seed=seed), title=test,
        )  # fmt: skip
        results.save(output / f"seed-{seed}")
        runs.append({name: [p.score for p in own.points] for name, own in results.models.items()})
    lines = ["| System | " + " | ".join(f"{level:.0%}" for level in results.levels) + " |"]
    lines.append("|---" * (len(results.levels) + 1) + "|")
    for name in runs[0]:
        scores = 100 * np.array([run[name] for run in runs]).T
        cells = [f"{own.mean():.1f} ± {own.std(ddof=seeds > 1):.1f}" for own in scores]
        lines.append(f"| {name} | {' | '.join(cells)} |")
    (output / "table.md").write_text("\n".join(lines) + "\n", encoding="utf-8")
    print(*lines, sep="\n")


if __name__ == "__main__":
    typer.run(main)
