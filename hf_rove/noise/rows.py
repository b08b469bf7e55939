"""Rows of text, and the parts of them that noise must respect."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import regex

Row = str | Sequence[str]
Span = tuple[int, int]

# Bits of a character's flag. BREAK: a new token starts here, though no space comes before it.
PROTECTED, BREAK = 1, 2

PATTERNS = {
    "urls": r"(?i)\b(?:https?://|ftp://|www\.)\S+",
    "emails": r"(?<![\w.+-])[\w.+-]++@[\w-]++\.[\w.-]+",
    "mentions": r"(?<!\w)@\w+",
    "hashtags": r"(?<!\w)#\w+",
}


def as_text(row: Any) -> str:
    """A string as it is; tokens joined by single spaces."""
    if isinstance(row, str):
        return row
    if isinstance(row, list | tuple | np.ndarray) and all(isinstance(item, str) for item in row):
        return " ".join(row)
    raise ValueError(f"a row must be a string or a list of strings, but got {row!r:.80}")


def token_spans(tokens: Sequence[str]) -> np.ndarray:
    """(tokens, 2) start and end of each token in `as_text(tokens)`."""
    lengths = np.fromiter(map(len, tokens), np.int64, len(tokens))
    ends = np.cumsum(lengths + 1) - 1
    return np.stack([ends - lengths, ends], axis=1)


@lru_cache(maxsize=64)
def compile_pattern(pattern: str) -> regex.Pattern:
    try:
        return regex.compile(PATTERNS.get(pattern, pattern))
    except (regex.error, TypeError) as error:
        raise ValueError(
            f"cannot protect {pattern!r} ({error}); "
            f"pass a regular expression or one of {', '.join(PATTERNS)}"
        ) from None


def flag_characters(
    texts: list[str],
    bounds: np.ndarray,
    patterns: Iterable[str],
    protected: Sequence[Iterable[Span]] | None,
    breaks: Sequence[Sequence[int] | np.ndarray] | None,
) -> np.ndarray:
    """A flag for each character of the texts laid end to end; `bounds` holds their offsets."""
    flags = np.zeros(bounds[-1], np.uint8)
    compiled = [compile_pattern(pattern) for pattern in patterns]
    if not compiled and protected is None and breaks is None:
        return flags
    for i, text in enumerate(texts):
        row = flags[bounds[i] : bounds[i + 1]]
        if breaks is not None:
            offsets = np.asarray(breaks[i], np.int64)
            row[offsets[offsets < len(text)]] = BREAK
        spans = [match.span() for pattern in compiled for match in pattern.finditer(text)]
        if protected is not None:
            spans += check_spans(protected[i], len(text)).tolist()
        for start, end in spans:
            row[start:end] |= PROTECTED
    return flags


def check_spans(spans: Iterable[Span] | np.ndarray, length: int) -> np.ndarray:
    """The spans as a (spans, 2) array, once they are known to lie in a text of this length."""
    array = np.asarray(spans if isinstance(spans, np.ndarray) else list(spans))
    if not array.size:
        return np.empty((0, 2), np.int64)
    if (
        array.shape[1:] != (2,)
        or array.dtype.kind not in "iu"
        or not ((array[:, 0] >= 0) & (array[:, 0] <= array[:, 1]) & (array[:, 1] <= length)).all()
    ):
        raise ValueError(
            f"got the spans {array.tolist()!r:.80} for a text of {length} characters; "
            "pass (start, end) character offsets that lie inside it"
        )
    return array
