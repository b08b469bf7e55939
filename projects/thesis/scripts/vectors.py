"""The word vectors that the systems start from, all trained on one sample of a language's text."""

import random
from functools import cache
from pathlib import Path
from typing import Any

import torch

from hf_rove import RoveConfig, RoveModel
from hf_rove.data import stream
from hf_rove.files import atomic_file, atomic_folder
from hf_rove.pretrained import checkpoint_for
from hf_rove.training.pretraining import pretrain
from hf_rove.training.recipe import Recipe, Source
from hf_rove.training.trials import fingerprint
from hf_rove.words.splitting import split_words
from spacy_rove.baselines.spelling import SpellChecker
from spacy_rove.baselines.word_vectors import as_model, floret_model, train_floret, train_vectors
from spacy_rove.cli.options import quiet_libraries

FOLDER = Path("training/vectors")


def sample_path(path: str, words: int) -> Path:
    """Random lines of the text, with about `words` words in all."""
    sample = FOLDER / f"{fingerprint([path, words])}.txt"
    if not sample.exists():
        lines = [" ".join(row["text"].split()) for row in stream(path, "text")]
        random.Random(0).shuffle(lines)
        n_lines = len(lines) * words // sum(line.count(" ") + 1 for line in lines)
        with atomic_file(sample) as draft:
            draft.write_text("\n".join(lines[:n_lines]), "utf-8")
    return sample


def lines_of(path: str, words: int) -> list[str]:
    return sample_path(path, words).read_text("utf-8").split("\n")


@cache
def speller(language: str, path: str, words: int) -> SpellChecker:
    return SpellChecker(() if language == "en" else lines_of(path, words), language)


def checkpoint(vectors: dict[str, Any]) -> str:
    if vectors["kind"] == "shipped":
        return checkpoint_for(vectors["language"])
    return str(FOLDER / fingerprint(vectors) / "model")


def train(vectors: dict[str, Any]) -> str:
    kind, settings, target = vectors["kind"], vectors["settings"], Path(checkpoint(vectors))
    quiet_libraries()
    if kind == "rove" and settings["steps"]:
        source = Source("text", str(sample_path(**vectors["text"])), passages=64)
        model = vectors["model"] | {"language": vectors["language"]}
        pretrain(Recipe([source], model, noise_level=0.0, **settings), target.parent, int8=False)
        return str(target)
    rows, cased = map(split_words, lines_of(**vectors["text"])), vectors.get("cased", False)
    if kind == "rove":
        torch.manual_seed(0)
        trained = RoveModel(RoveConfig(language=vectors["language"], **vectors["model"]))
    elif kind == "floret":
        trained = floret_model(train_floret(rows, **settings))
    else:
        trained = as_model(train_vectors(rows, kind == "fasttext", cased, **settings), cased)
    with atomic_folder(target) as draft:
        trained.save_pretrained(draft)
    return str(target)
