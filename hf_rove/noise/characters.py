"""What the kernels know about each code point, as flat arrays built on first use."""

import unicodedata
from functools import cache
from typing import NamedTuple

import numpy as np
import regex

OTHER, MARK, CASELESS, LOWER, UPPER = range(5)
N_CODE_POINTS = 0x110000

# The everyday lower-case letters of each script. In any other script, new letters are copies of
# their neighbours.
ALPHABETS = {
    "Latin": "a-z",
    "Cyrillic": "а-я",
    "Greek": "α-ρσ-ω",
    "Armenian": "ա-ֆ",
    "Georgian": "ა-ჰ",
    "Hebrew": "א-ת",
    "Arabic": "ا-غف-ي",
    "Devanagari": "क-नप-रव-ह",
    "Thai": "ก-ฮ",
    "Hiragana": "ぁ-ん",
    "Katakana": "ァ-ン",
    "Hangul": "가-힣",
    "Han": "一-龥",
}
# Letters whose mark is no combining accent in Unicode, and й, whose mark is no accent.
_BARE = dict(zip("øØłŁđĐıйЙ", "oOlLdDiйЙ", strict=True))


class Characters(NamedTuple):
    """Arrays indexed by code point, where 0 means "none", and the alphabets end to end."""

    category: np.ndarray
    other_case: np.ndarray
    bare: np.ndarray  # the letter without its accents
    script: np.ndarray  # script s has the letters alphabets[bounds[s - 1] : bounds[s]]
    alphabets: np.ndarray
    bounds: np.ndarray


def to_codes(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def from_codes(codes: np.ndarray) -> str:
    return str(codes.data, "utf-32-le", "surrogatepass")


@cache
def characters() -> Characters:
    # No letter lies past plane 3.
    everything = from_codes(np.arange(0x40000, dtype=np.uint32))

    def fill(table: np.ndarray, pattern: str, value: int) -> None:
        for match in regex.finditer(f"[{pattern}]+", everything, flags=regex.V1):
            table[match.start() : match.end()] = value

    category, script = np.zeros((2, N_CODE_POINTS), np.uint8)
    fill(category, r"\p{L}--\p{Extended_Pictographic}", CASELESS)
    fill(category, r"\p{Ll}--\p{Extended_Pictographic}", LOWER)
    fill(category, r"\p{Lu}", UPPER)
    # Everything that extends the letter before it: marks, joiners, Hangul vowels and finals.
    fill(category, r"\p{M}\u200c\u200d\p{GCB=Extend}\p{GCB=SpacingMark}\u1160-\u11ff", MARK)
    category[0xE0100:0xE01F0] = MARK

    other_case, bare = np.zeros((2, N_CODE_POINTS), np.int32)
    for code in np.flatnonzero(category >= LOWER).tolist():
        letter = chr(code)
        flipped = "i" if letter == "İ" else letter.swapcase()
        if len(flipped) == 1 and flipped != letter:
            other_case[code] = ord(flipped)
        base = _BARE.get(letter, unicodedata.normalize("NFD", letter)[0])
        if base != letter:
            bare[code] = ord(base)

    alphabets = []
    for number, (name, ranges) in enumerate(ALPHABETS.items(), 1):
        fill(script, rf"\p{{Script={name}}}", number)
        ends = to_codes(ranges.replace("-", "")).reshape(-1, 2)
        alphabets.append(np.concatenate([np.arange(a, b + 1, dtype=np.int32) for a, b in ends]))
    bounds = np.cumsum([0, *map(len, alphabets)])
    return Characters(category, other_case, bare, script, np.concatenate(alphabets), bounds)
