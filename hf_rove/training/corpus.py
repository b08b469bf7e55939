"""Cut a stream of text into shuffled shards of short passages, without holding it in memory."""

from array import array
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
import regex

from hf_rove.files import atomic_folder
from hf_rove.words.splitting import readable

SHARD_PASSAGES = 8192
# Sentences are joined up to the first length and cut at the second, in whitespace words.
JOIN_WORDS, MAX_WORDS = 20, 80

_SENTENCE_END = regex.compile(r"(?<=[\p{Ll}\p{N})]{2}[.!?])\s+(?=\p{Lu})")


def passages(line: str) -> Iterator[str]:
    held: list[str] = []
    for sentence in _SENTENCE_END.split(readable(line)):
        words = sentence.split()
        if held and len(held) + len(words) > JOIN_WORDS:
            yield " ".join(held)
            held = []
        held += words
        whole = len(held) - len(held) % MAX_WORDS
        for start in range(0, whole, MAX_WORDS):
            yield " ".join(held[start : start + MAX_WORDS])
        held = held[whole:]
    if held:
        yield " ".join(held)


def write_shards(lines: Iterable[str], folder: Path, seed: int) -> list[Path]:
    """Write the shards unless they exist. Any run of them is a fair sample of the text."""
    if not folder.exists():
        with atomic_folder(folder) as draft, TemporaryFile(dir=draft) as spool:
            starts = array("q")
            for line in lines:
                for passage in passages(line):
                    starts.append(spool.tell())
                    spool.write(passage.encode() + b"\n")
            if not starts:
                raise ValueError("the pretraining text is empty; give text with at least one word")
            order = iter(np.random.default_rng(seed).permutation(starts))
            for number in range(-(-len(starts) // SHARD_PASSAGES)):
                with (draft / f"{number:06}.txt").open("wb") as shard:
                    for start in islice(order, SHARD_PASSAGES):
                        spool.seek(start)
                        shard.write(spool.readline())
    return sorted(folder.glob("*.txt"))


def read_shard(path: Path) -> list[str]:
    return path.read_text("utf-8").split("\n")[:-1]
