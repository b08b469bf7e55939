"""Seconds from starting Python to a result, each the least of several runs."""

import json
import subprocess
import sys
import time
from pathlib import Path

import typer

# `spacy.blank` imports the factories of every installed package, and nothing else of theirs.
ADDED = """
import time, spacy
start = time.perf_counter()
import spacy_rove.factories
print(time.perf_counter() - start)
"""
COMMANDS = {
    "added to spacy.blank": ["-c", ADDED],
    "rove --help": ["-m", "spacy_rove", "--help"],
    "first vector": [
        "-c",
        "import hf_rove; hf_rove.RoveModel.from_pretrained('rove-en').encode('a')",
    ],
}


def seconds(arguments: list[str]) -> float:
    start = time.perf_counter()
    printed = subprocess.run([sys.executable, *arguments], check=True, capture_output=True).stdout
    return float(printed) if ADDED in arguments else time.perf_counter() - start


def main(output: Path | None = None, repeats: int = 3) -> None:
    results = {name: min(seconds(own) for _ in range(repeats)) for name, own in COMMANDS.items()}
    for name, value in results.items():
        print(f"{name}: {value:.3f} s")
    if output:
        output.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    typer.run(main)
