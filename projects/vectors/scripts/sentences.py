"""The thesis's chapter 2: cosines of pairs, and naive Bayes on the vectors of classified texts."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import typer

from hf_rove.data import read, stream
from hf_rove.data.splitting import sample_rows
from hf_rove.evaluation import Predictor, evaluate_models
from hf_rove.evaluation.models import load_predictor
from hf_rove.pretrained import checkpoint_for
from spacy_rove.baselines.bayes import naive_bayes
from spacy_rove.baselines.spelling import SpellChecker
from spacy_rove.baselines.word_vectors import FastTextEncoder
from spacy_rove.cli.options import quiet_libraries


@cache
def encoders(language: str, text: Path, encoder: str | None) -> dict[str, Predictor]:
    lines = [row["text"] for row in stream(text, "text")]
    models = {"RoVe": load_predictor(checkpoint_for(language), "vectors")}
    if encoder:
        models["MiniLM"] = load_predictor(encoder, "vectors")
        checker = SpellChecker(() if language == "en" else lines, language)
        models["SymSpell+MiniLM"] = checker.before(models["MiniLM"])
    return models | {"fastText": Predictor(FastTextEncoder(lines).encode)}


def main(
    data: Path,
    sets: Path,
    output: Path,
    levels: str = "0,0.1,0.2,0.3",
    repeats: int = 3,
    only: list[str] | None = None,
) -> None:
    quiet_libraries()
    config = json.loads(sets.read_bytes())
    for name in only or config["sentences"]:
        options: dict[str, Any] = config["sentences"][name]
        path, limit = data / options.pop("path"), options.pop("limit", None)
        language = config["languages"][code := options.pop("language")]
        models = encoders(code, data / language["text"], language.get("encoder"))
        rows = sample_rows(read(path, split="test"), limit)
        if "text" in rows.column_names:
            train = sample_rows(read(path, split="train"), limit and 2 * limit)
            models = {n: naive_bayes(m, train, options["positive"]) for n, m in models.items()}
            options["task"] = "ranking"
        results = evaluate_models(
            models, rows, levels=map(float, levels.split(",")), repeats=repeats, breakdown=False,
            title=name, **options,
        )  # fmt: skip
        results.save(output / name)
        print(results, flush=True)


if __name__ == "__main__":
    typer.run(main)
