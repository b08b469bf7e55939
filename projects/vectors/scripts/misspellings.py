"""By the cosine of `encode`, is the nearest of a list's correct words the one that was meant?"""

import json
from collections import defaultdict
from pathlib import Path

import typer

from hf_rove import RoveModel
from hf_rove.data import read


def accuracy(model: RoveModel, wrong: list[str], right: list[str]) -> float:
    """A misspelling that is listed with several correct words may find any of them."""
    meant = defaultdict(set)
    for typed, word in zip(wrong, right, strict=True):
        meant[typed].add(word)
    words = sorted(set(right))
    nearest = (model.encode(wrong) @ model.encode(words).T).argmax(1)
    return sum(words[i] in meant[w] for w, i in zip(wrong, nearest, strict=True)) / len(wrong)


def main(data: Path, sets: Path, output: Path, checkpoint: str = "rove-en") -> None:
    model, results = RoveModel.from_pretrained(checkpoint), {}
    for name in json.loads(sets.read_bytes())["misspellings"]:
        pairs = read(data / name, "pairs")
        results[name] = accuracy(model, pairs["text1"][:], pairs["text2"][:])
        print(f"{name}: {results[name]:.1%} of {len(pairs):,}")
    output.mkdir(parents=True, exist_ok=True)
    (output / "misspellings.json").write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    typer.run(main)
