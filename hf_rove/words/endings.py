"""Tell a form that the lexicon lacks, such as "barometers", from a typo, in any language."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from os.path import commonprefix

MIN_STEM, MAX_ENDING = 3, 4
_SAMPLE, _LEAST = 300, 3  # words that an ending is judged on, and that a regular one needs


class Endings:
    """How often the lexicon's words with one ending also occur with another."""

    def __init__(self, entries: Mapping[str, int]) -> None:
        self.entries = entries
        found: dict[str, list[str]] = defaultdict(list)
        for word in entries:  # the most frequent come first, and have the most forms
            for n in range(max(MIN_STEM + 1, len(word) - MAX_ENDING), len(word) + 1):
                if len(stems := found[word[n:]]) < _SAMPLE:
                    stems.append(word[:n])
        self._stems = {ending: tuple(own) for ending, own in found.items() if len(own) >= _LEAST}
        self._log_share = lru_cache(1 << 16)(self._count)

    def regularity(self, word: str, relatives: Iterable[str]) -> float:
        """The log chance that `word` is a form of one of `relatives` that the lexicon has."""
        best = -math.inf
        for other in relatives:
            n = len(commonprefix([word, other]))
            if other in self.entries and n >= max(MIN_STEM, len(word) - MAX_ENDING):
                best = max(best, self._log_share(other[n:], word[n:]))
        return best

    def _count(self, ending: str, other: str) -> float:
        stems = self._stems.get(ending, ())
        n = sum(stem + other in self.entries for stem in stems)
        return math.log(n / len(stems)) if n >= _LEAST else -math.inf
