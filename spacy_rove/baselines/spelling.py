"""SymSpell, to put in front of a model."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from importlib.resources import files
from typing import Any

import regex
from symspellpy import SymSpell, Verbosity

from hf_rove.evaluation import Predictor
from hf_rove.words.alphabet import fold
from hf_rove.words.vocabulary import count_words

_LETTERS = regex.compile(r"\p{L}+(?:'\p{L}+)?")
_CORPUS_WORDS = 10**12  # about what SymSpell's English counts were taken from


class SpellChecker:
    """Knows the words of `texts`, and for English also SymSpell's own dictionary."""

    def __init__(self, texts: Iterable[str | Sequence[str]] = (), language: str = "en") -> None:
        self.symspell, self.language = SymSpell(), language
        if language == "en":
            path = files("symspellpy") / "frequency_dictionary_en_82_765.txt"
            self.symspell.load_dictionary(str(path), 0, 1)
        counts = count_words(texts, language)
        scale = _CORPUS_WORDS // max(1, counts.total())
        for word, count in counts.items():
            self.symspell.create_dictionary_entry(word, count * scale)
        self.word = lru_cache(1 << 18)(self._word)

    def _word(self, word: str) -> str:
        folded = fold(word, self.language)
        if len(word) < 2 or folded in self.symspell.words:
            return word
        # SymSpell's own transfer of letter case fails on the Turkish İ.
        case = str.upper if word.isupper() else str.capitalize if word[0].isupper() else str
        found = self.symspell.lookup(folded, Verbosity.TOP)
        return case(found[0].term) if found else word

    def __call__(self, row: Any) -> Any:
        """Correct a text, or each token of a list."""
        if isinstance(row, str):
            return _LETTERS.sub(lambda match: self.word(match[0]), row)
        return [self.word(token) if token.isalpha() else token for token in row]

    def before(self, model: Predictor) -> Predictor:
        return replace(model, predict=lambda rows: model.predict(list(map(self, rows))))
