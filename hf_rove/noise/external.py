"""An nlpaug augmenter as a source of seeded, calibrated edits."""

import random
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
import regex
from rapidfuzz.distance import OSA, Levenshtein

from .measure import count_letters
from .rows import BREAK, PROTECTED, Span

_WORD = regex.compile(r"(?:[\p{L}--\p{Extended_Pictographic}]\p{M}*)+", regex.V1)
_PHRASE = regex.compile(r"\S(?:.*\S)?", regex.DOTALL)
_GLOBAL_GENERATORS = threading.Lock()


def respells(augmenter: Any) -> bool:
    """Whether it changes words one by one, so that each noisy word comes from a known clean one."""
    if isinstance(augmenter, list):  # nlpaug's flows are lists of augmenters
        return all(map(respells, augmenter))
    by_character = getattr(augmenter, "method", None) == "char"
    return by_character or type(augmenter).__name__ in ("SpellingAug", "SplitAug")


@contextmanager
def borrowed_generators() -> Iterator[None]:
    """nlpaug draws from the global generators; hand them back as they were."""
    torch = sys.modules.get("torch")
    with _GLOBAL_GENERATORS, torch.random.fork_rng(devices=[]) if torch else nullcontext():
        states = random.getstate(), np.random.get_state()
        try:
            yield
        finally:
            random.setstate(states[0])
            np.random.set_state(states[1])


def apply_augmenter(
    augmenter: Any, text: str, flags: np.ndarray, key: int, level: float, keep_spaces: bool
) -> tuple[str, np.ndarray | None]:
    """The noisy text and its offset map, if there is one. Call it in `borrowed_generators`.

    The augmenter gets one piece at a time, in random order, until the level is reached: a word if
    it respells, otherwise all the text between protected spans. Giving it single words keeps its
    tokenizer from rewriting the spacing, and lifts its limit of ten words.
    """
    by_word = respells(augmenter)
    pieces = _pieces(text, flags, by_word)
    own = random.Random(f"{key} {text}".encode("utf-8", "surrogatepass"))
    _seed_globals(own.getrandbits(32))
    budget = level * sum(count_letters(text[start:end]) for start, end in pieces)
    changes = {}
    for start, end in own.sample(pieces, len(pieces)):
        if budget <= 0:
            break
        output = augmenter.augment(text[start:end])
        new = (output if isinstance(output, str) else "".join(output[:1])).strip()
        if keep_spaces and by_word:
            new = "".join(new.split())
        cost = OSA.distance(text[start:end], new) if new else 0
        if cost and (level == 1 or own.random() * cost < budget):
            changes[start, end] = new
        budget -= cost if level < 1 else 0

    parts, source, done = [], [], 0
    for (start, end), new in sorted(changes.items()):
        parts += [text[done:start], new]
        source += [*range(done, start), *(start + i for i in _sources(text[start:end], new))]
        done = end
    noisy = "".join(parts) + text[done:]
    mapped = by_word or not changes
    return noisy, np.array([*source, *range(done, len(text))], np.int32) if mapped else None


def _seed_globals(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)


def _pieces(text: str, flags: np.ndarray, by_word: bool) -> list[Span]:
    locked = flags & PROTECTED
    cuts = np.diff(locked, prepend=0) != 0
    if by_word:
        cuts |= (flags & BREAK) != 0
    edges = sorted({0, *np.flatnonzero(cuts).tolist(), len(text)})
    return [
        match.span()
        for start, end in zip(edges, edges[1:], strict=False)
        if not locked[start]
        for match in (_WORD if by_word else _PHRASE).finditer(text, start, end)
    ]


def _sources(old: str, new: str) -> Iterator[int]:
    for tag, start, _, new_start, new_end in Levenshtein.opcodes(old, new).as_list():
        for k in range(new_end - new_start):
            yield max(start - 1, 0) if tag == "insert" else start + k
