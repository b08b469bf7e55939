"""spaCy's way of splitting words, in the form that pretraining takes."""

from functools import cache

import spacy

from hf_rove.words.splitting import Splitter


@cache
def spacy_splitter(language: str | None) -> Splitter:
    tokenizer = spacy.blank(language or "xx").tokenizer
    return lambda text: [(token.idx, token.idx + len(token)) for token in tokenizer(text)]
