"""Tell which of the shipped checkpoints' languages a text is in, from its commonest words."""

from collections.abc import Iterable, Sequence

from hf_rove.words.vocabulary import count_words

_COMMON = {
    "en": "the and of to is you my it that for with this was have not i",
    "fr": "le les et est des une du pas pour dans qui vous je au sur",
    "ru": "и в не на что я с по это как к из у за",
    "tr": "ve bir bu için ile çok olarak daha olan gibi ben mi değil sonra",
}


def guess_language(texts: Iterable[str | Sequence[str]]) -> str:
    """A code of spaCy's: "xx" if no language has 3% of the words, unless nearly all are ASCII."""
    counts = count_words(texts, None)
    hits = {code: sum(counts[word] for word in words.split()) for code, words in _COMMON.items()}
    best = max(hits, key=hits.__getitem__)
    if hits[best] >= 0.03 * counts.total():
        return best
    return "en" if sum(map(str.isascii, counts)) >= 0.99 * len(counts) else "xx"
