"""Read a model's choice among lexicon entries as spelling corrections."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import regex

from hf_rove.jit import array
from hf_rove.modeling import RoveModel
from hf_rove.texts import Texts, text_numbers
from hf_rove.words.alphabet import fold, tidy
from hf_rove.words.endings import MAX_ENDING
from hf_rove.words.lexicon import Lexicon
from hf_rove.words.search import NO_ENTRY
from hf_rove.words.vocabulary import add_entries

# A word is corrected if other entries outscore it as written. These move that score, in nats, and
# were chosen on UD EWT's train and dev sets and on JFLEG.
KNOWN, LONG_KNOWN, NEW = 1.8, -0.3, 0.7  # added for an entry, one of 7 letters or more, or none
CAPITAL, SHORT = 4.0, 1.0  # added for what may be a name, and for one or two letters
# The least for a new word, and for a regular new form, measured from the rarest entry's prior.
UNSEEN_WORD, UNSEEN_FORM = -5.3, 1.2
RELATED = -3.0  # an entry is never moved to a form of itself that is this regular
TYPOS = 30.0  # taken from a new word's, times the share of typos in the rest of its text
_STRETCH = regex.compile(r"(\p{L})\1{2,}")  # as in "sooo"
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
            reading: Any = model.read(texts)
        else:
            table, rows = model.words(texts.words)
            reading = table.select(rows)
    entries, scores, costs = (column.cpu().numpy() for column in reading[1:])
    itself = costs == 0
    known, others = itself.any(1), np.where(itself, NO_ENTRY, scores[:, :-1])
    rivals = np.logaddexp.reduce(others, 1)

    lengths = np.fromiter(map(len, texts.words), int, len(texts.words))
    capital = np.array([word[:1].isupper() for word in texts.words], bool)
    is_typo = ~known & ~capital & (rivals > scores[:, -1])
    owners = text_numbers(texts.starts)
    typos = (np.bincount(owners, is_typo)[owners] - is_typo) / (np.diff(texts.starts)[owners] + 1)
    shifts = CAPITAL * capital + SHORT * (lengths < 3) - TYPOS * typos * np.where(known, 0.1, 1)
    as_entry = (scores[:, :-1] * itself).sum(1) + np.where(lengths < 7, KNOWN, LONG_KNOWN)
    rarest = float(array(lexicon.priors.float().cpu())[1:].min(initial=0))
    as_new = np.maximum(scores[:, -1] + NEW, rarest + UNSEEN_WORD)
    leads = rivals - shifts - np.where(known, as_entry, as_new)

    language, meant = model.config.language, {}
    for place in np.flatnonzero(leads > 0).tolist():
        best = int(entries[place, others[place].argmax()])
        room = RELATED if known[place] else rivals[place] - shifts[place] - rarest - UNSEEN_FORM
        if room < 0:
            word, near = fold(tidy(texts.words[place]), language), entries[place].tolist()
            relatives = [lexicon.words[entry] for entry in ([best] if known[place] else near)]
            stems = [] if known[place] else [word[:-n] for n in range(1, MAX_ENDING + 1)]
            if lexicon.endings.regularity(word, relatives + stems) > room:
                continue
        meant[place] = lexicon.words[best]
    if _STRETCH.search(" ".join(texts.words)):
        for place, word in enumerate(texts.words):
            if _STRETCH.search(word) and (plain := _unstretched(lexicon, fold(word, language))):
                meant[place] = plain
    own = set(model.config.own_words or ())
    return {
        place: word
        for place, word in meant.items()
        if word and not (own and fold(tidy(texts.words[place]), language) in own)
    }


def _unstretched(lexicon: Lexicon, word: str) -> str:
    """The entry with the runs cut to one letter or two, if it is 100 times as frequent."""
    forms = [word, _STRETCH.sub(r"\1\1", word), _STRETCH.sub(r"\1", word)]
    priors = lexicon.priors[[lexicon.ids.get(form, 0) for form in forms]].tolist()
    best = int(np.argmax(priors))
    return forms[best] if priors[best] > priors[0] + 4.6 and len(forms[2]) > 1 else ""
