"""Train with each of `RoveTrainer`'s objectives over several seeds, and score each on dev."""

import random
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import spacy
import typer

from hf_rove.training.objectives import OBJECTIVES
from spacy_rove.cli.options import quiet_libraries
from spacy_rove.data import read, read_docs
from spacy_rove.evaluation import evaluate_models
from spacy_rove.jobs import Textcat
from spacy_rove.training import Settings, train_pipeline

VARIANTS = {
    "no noise, no ema": {"objectives": (), "ema": None, "noise_level": 0.0},
    "no ema": {"objectives": (), "ema": None},
    "ema": {"objectives": ()},
    **{f"ema + {name}": {"objectives": (name,)} for name in OBJECTIVES},
}


def main(
    corpus: Path,
    output: Path,
    checkpoint: str = "rove-en",
    lang: str = "en",
    rows: int = 1200,
    epochs: int = 8,
    seeds: int = 3,
) -> None:
    """`rows` of train keep their labels, and the rest are the unlabelled text of VAT and UDA."""
    quiet_libraries()
    nlp, dev_rows = spacy.blank(lang), read(corpus / "dev.spacy")
    docs, dev = (list(read_docs(corpus / f"{part}.spacy", nlp.vocab)) for part in ("train", "dev"))
    job, lines = Textcat(docs + dev), ["| Training | 0% | 10% | 20% | Seconds |", "|---" * 5 + "|"]
    for name, variant in VARIANTS.items():
        runs = []
        for seed in range(seeds):
            shuffled = random.Random(seed).sample(docs, len(docs))
            settings, start = Settings(epochs, seed=seed, **variant), time.process_time()
            with TemporaryDirectory() as folder:
                train_pipeline(
                    job, nlp, shuffled[:rows], dev[:200], Path(folder), checkpoint, settings,
                    shuffled[rows:], report=lambda line: None,
                )  # fmt: skip
            seconds = time.process_time() - start
            results = evaluate_models(
                {name: nlp}, dev_rows, levels=[0.1, 0.2], repeats=2, breakdown=False
            )
            runs.append([*(100 * point.score for point in results.models[name].points), seconds])
            nlp.remove_pipe(nlp.pipe_names[0])
        *scores, seconds = np.array(runs).T
        cells = [f"{own.mean():.1f} ± {own.std(ddof=seeds > 1):.1f}" for own in scores]
        lines.append(f"| {name} | {' | '.join(cells)} | {seconds.mean():.0f} |")
        print(lines[-1], flush=True)
    output.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    typer.run(main)
