"""Where words begin and end. The tokenizer and `encode` share these patterns."""

import unicodedata
from collections.abc import Callable

import regex

from hf_rove.limits import check_length

# A run of letters and digits, or any other visible character; combining marks stay attached.
WORD_PATTERN = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*|\S\p{M}*"
# Unicode's planes 0 and 1 hold every living script and all emoji.
N_CODE_POINTS = 0x20000

Splitter = Callable[[str], list[tuple[int, int]]]

_WORD = regex.compile(WORD_PATTERN)
_UNREADABLE = regex.compile(f"[\ud800-\udfff{chr(N_CODE_POINTS)}-\U0010ffff]")


def readable(text: str) -> str:
    """Put U+FFFD for lone surrogates and characters past plane 1, which keeps every offset."""
    return text if text.isascii() else _UNREADABLE.sub("\ufffd", text)


def split_words(text: str) -> list[str]:
    if not isinstance(text, str):
        raise ValueError(f"a text must be a string, not {text!r:.60}; drop or fill missing values")
    check_length(text)
    return _WORD.findall(unicodedata.normalize("NFC", readable(text)))


def word_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each word in the text as given."""
    return [match.span() for match in _WORD.finditer(readable(text))]
