"""Read a model's choice among lexicon entries as spelling corrections."""

import math
from collections.abc import Iterable

import torch

from hf_rove.modeling import RoveModel
from hf_rove.texts import Texts
from hf_rove.words.alphabet import fold, tidy
from hf_rove.words.vocabulary import add_entries

# The most that "it is right as written" may keep, for a word in the lexicon and one outside it.
KNOWN_DOUBT, UNKNOWN_DOUBT = 0.2, 0.3
# A user's own word counts as this frequent.
OWN_WORD_SHARE = 1e-3


def add_own_words(model: RoveModel, words: Iterable[str]) -> None:
    if isinstance(words, str):
        raise ValueError(f"got the string {words!r}; pass a list, such as [{words!r}]")
    language = model.config.language
    own = [fold(tidy(word), language) for phrase in words for word in phrase.split()]
    if own:
        add_entries(model.words, dict.fromkeys(own, OWN_WORD_SHARE))
        model.config.own_words = sorted({*(model.config.own_words or ()), *own})


def corrections(model: RoveModel, texts: Texts, use_context: bool = True) -> dict[int, str]:
    """The lower-case word meant, by place in `texts.words`, for words that seem misspelt."""
    lexicon = model.words.lexicon
    if not model.config.has_candidates:
        raise ValueError("this model has no soft lexicon to correct with; use one such as rove-en")
    with model.predicting():
        if use_context:
            _, entries, scores, costs = model.read(texts)
        else:
            table, rows = model.words(texts.words)
            _, entries, scores, costs = table.select(rows)
        shares, itself = scores.softmax(1), costs == 0
        as_written = shares[:, -1] + (shares[:, :-1] * itself).sum(1)
        doubtful = as_written < torch.where(itself.any(1), KNOWN_DOUBT, UNKNOWN_DOUBT)
        places = doubtful.nonzero()[:, 0]
        best = scores[places, :-1].masked_fill(itself[places], -math.inf).argmax(1)
        meant = zip(places.tolist(), entries[places, best].tolist(), strict=True)
    own, language = set(model.config.own_words or ()), model.config.language
    return {
        place: lexicon.words[entry]
        for place, entry in meant
        if entry and not (own and fold(tidy(texts.words[place]), language) in own)
    }
