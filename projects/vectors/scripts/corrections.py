"""Human errors that are fixed, and right words that are changed, by RoVe and by SymSpell."""

import json
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from pathlib import Path

import regex
import spacy
import typer
from spacy.tokens import Doc

from hf_rove.data import read
from spacy_rove.baselines.spelling import SpellChecker

Row = tuple[list[str], list[str | None]]  # words as typed, and as meant; None if not one for one
Corrector = Callable[[list[list[str]]], list[list[str]]]


def rows_of(path: Path) -> Iterator[Row]:
    """From a treebank's `CorrectForm`, or from pairs of noisy and clean sentences."""
    tokenizer = spacy.blank("en").tokenizer
    for row in read(path):
        if "misc" in row:
            marks = [regex.search(r"CorrectForm=([^|]+)", misc or "") for misc in row["misc"]]
            pairs = zip(row["tokens"], marks, strict=True)
            yield row["tokens"], [mark[1] if mark else word for word, mark in pairs]
            continue
        typed, clean = ([t.text for t in tokenizer(row[side])] for side in ("text1", "text2"))
        meant: list[str | None] = [None] * len(typed)
        for _, a, b, c, d in SequenceMatcher(None, typed, clean, False).get_opcodes():
            if b - a == d - c:
                meant[a:b] = clean[c:d]
        yield typed, meant


def normalizer(**config: object) -> Corrector:
    nlp = spacy.blank("en")
    nlp.add_pipe("rove_normalizer", config=config)

    def correct(rows: list[list[str]]) -> list[list[str]]:
        docs = nlp.pipe(Doc(nlp.vocab, words) for words in rows)
        return [[t.text if t.norm == t.lex.norm else t.norm_ for t in doc] for doc in docs]

    return correct


def score(correct: Corrector, rows: list[Row]) -> dict[str, float]:
    """Over words of letters alone, whatever their case."""
    fixed, changed = [], []
    for (typed, meant), given in zip(rows, correct([typed for typed, _ in rows]), strict=True):
        for word, truth, answer in zip(typed, meant, given, strict=True):
            if truth is not None and word.isalpha():
                is_right = answer.lower() == truth.lower()
                if word.lower() == truth.lower():
                    changed.append(not is_right)
                else:
                    fixed.append(is_right)
    return {
        "errors": len(fixed),
        "fixed": sum(fixed) / len(fixed),
        "changed": sum(changed) / len(changed),
    }


def main(data: Path, sets: Path, output: Path, checkpoint: str = "rove-en") -> None:
    checker, results = SpellChecker(), {}
    correctors: dict[str, Corrector] = {
        "RoVe": normalizer(checkpoint=checkpoint),
        "RoVe, no context": normalizer(checkpoint=checkpoint, use_context=False),
        "SymSpell": lambda rows: list(map(checker, rows)),
    }
    print("| Data | Corrector | Errors | Fixed | Right words changed |\n|---|---|---|---|---|")
    for path in json.loads(sets.read_bytes())["corrections"]:
        rows = list(rows_of(data / path))
        results[path] = {name: score(correct, rows) for name, correct in correctors.items()}
        for name, own in results[path].items():
            print("| {} | {} | {errors} | {fixed:.1%} | {changed:.2%} |".format(path, name, **own))
    output.mkdir(parents=True, exist_ok=True)
    (output / "corrections.json").write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    typer.run(main)
