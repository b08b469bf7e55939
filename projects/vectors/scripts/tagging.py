"""A trained pipeline's tags under noise, with and without `rove_normalizer` before it."""

import json
from pathlib import Path

import spacy
import typer

from spacy_rove.evaluation import evaluate_models


def main(
    data: Path,
    sets: Path,
    output: Path,
    levels: str = "0,0.1,0.2,0.3",
    repeats: int = 3,
    pipeline: str = "en_core_web_sm",
) -> None:
    if not (treebank := json.loads(sets.read_bytes()).get("treebank")):
        raise typer.BadParameter(f'{sets} names no "treebank"; add a CoNLL-U file')
    plain, hardened = (spacy.load(pipeline, enable=["tok2vec", "tagger"]) for _ in range(2))
    hardened.add_pipe("rove_normalizer", first=True)
    results = evaluate_models(
        {"with rove_normalizer": hardened, pipeline: plain}, data / treebank, task="tagging",
        tagset="xpos", levels=map(float, levels.split(",")), repeats=repeats, breakdown=False,
    )  # fmt: skip
    results.save(output / "tagging")
    print(results)


if __name__ == "__main__":
    typer.run(main)
