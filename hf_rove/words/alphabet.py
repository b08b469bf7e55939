"""Words as arrays of lower-case code points, the form that the kernels read."""

import string
import unicodedata
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from hf_rove.words.splitting import N_CODE_POINTS, readable

# A longer word is read as its first and last 32 characters.
MAX_WORD_LENGTH = 64
N_SLOTS = 256

_OWN_SLOT = (
    string.ascii_lowercase
    + string.digits
    + string.punctuation
    + "ıšşğčžœąćęłńśźżřěőű \n"
    + "".join(map(chr, [*range(0xDF, 0x100), *range(0x3B1, 0x3CA), *range(0x430, 0x460)]))
)


def _slots() -> np.ndarray:
    slots = len(_OWN_SLOT) + np.arange(N_CODE_POINTS) % (N_SLOTS - len(_OWN_SLOT))
    slots[[ord(character) for character in _OWN_SLOT]] = np.arange(len(_OWN_SLOT))
    return slots.astype(np.uint8)


def _bases() -> np.ndarray:
    bases = np.arange(N_CODE_POINTS, dtype=np.int32)
    for code in [*range(0xC0, 0x500), *range(0x1E00, 0x2000)]:
        bases[code] = ord(unicodedata.normalize("NFD", chr(code))[0])
    bases[[ord(letter) for letter in "ıłø"]] = [ord(letter) for letter in "ilo"]
    return bases


# By code point. Latin, Greek and Cyrillic letters have a slot each; the rest share the spare ones.
SLOTS = _slots()
# By code point: the letter without its accents.
BASES = _bases()


class Spellings(NamedTuple):
    codes: np.ndarray  # (characters,) int32, lower case, the words end to end
    upper: np.ndarray  # (characters,) bool
    starts: np.ndarray  # (words + 1,) int64


def starts_of(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    """Where each of some runs begins when they lie end to end, and where the last one ends."""
    if isinstance(lengths, list):  # NumPy would take longer to convert it
        return np.fromiter(accumulate(lengths, initial=0), np.int64, len(lengths) + 1)
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def tidy(word: str) -> str:
    """Compose accents, and shorten an endless word."""
    if not word.isascii():
        # "i" with a combining dot is what `str.lower` leaves of the Turkish "İ".
        word = unicodedata.normalize("NFC", readable(word)).replace("i\u0307", "i")
    half = MAX_WORD_LENGTH // 2
    return word if len(word) <= MAX_WORD_LENGTH else word[:half] + word[-half:]


def _unify(text: str) -> str:
    return text.replace("’", "'").replace("ς", "σ")


def fold(text: str, language: str | None) -> str:
    """Lower-case one character for one. "I" is the capital of "ı" in Turkish and Azerbaijani."""
    if language in ("tr", "az"):
        text = text.replace("I", "ı")
    return _unify(text.replace("İ", "i").lower())


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(bytearray(text, "utf-32-le"), np.int32)


def spell(words: Sequence[str], language: str | None) -> Spellings:
    words = [w if w.isascii() and len(w) <= MAX_WORD_LENGTH else tidy(w) for w in words]
    text = _unify("".join(words))
    codes = code_points(fold(text, language))
    return Spellings(codes, codes != code_points(text), starts_of(list(map(len, words))))
