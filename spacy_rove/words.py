"""From spaCy's Docs to the words that the model reads."""

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np
from spacy.attrs import ORTH
from spacy.language import Language
from spacy.tokens import Doc

from hf_rove.texts import Texts
from hf_rove.words.alphabet import starts_of
from spacy_rove.corpus import training_docs


def texts_of(docs: Sequence[Doc]) -> Texts:
    """Reads hashes, since a `Token` for each word would cost more than the lexicon search."""
    starts = starts_of(list(map(len, docs)))
    if not starts[-1]:
        return Texts([], starts)
    strings = docs[0].vocab.strings
    if any(doc.vocab.strings is not strings for doc in docs):
        return Texts.of([token.text for token in doc] for doc in docs)
    hashes = np.concatenate([doc.to_array(ORTH) for doc in docs]).tolist()
    distinct = set(hashes) if len(hashes) > 100 else ()
    words: Any = dict(zip(distinct, map(strings.__getitem__, distinct), strict=True)) or strings
    return Texts(list(map(words.__getitem__, hashes)), starts)


def initializing(sample: Sequence[Doc]) -> tuple[str | None, list[list[str]]]:
    """The language, and the clean tokens of the whole training corpus, for a layer's `init`.

    spaCy shows a layer ten Docs, which may be noisy, and has no hook by which it can ask for
    more. So this looks up the stack for the `Language.initialize` call that is running. Outside
    such a call, the sample is all there is.
    """
    frame = inspect.currentframe()
    while frame is not None and frame.f_code is not Language.initialize.__code__:
        frame = frame.f_back
    docs, language = sample, sample[0].lang_ if sample else None
    if frame is not None:
        nlp, get_examples = frame.f_locals["self"], frame.f_locals["get_examples"]
        docs = training_docs(nlp) or [example.predicted for example in get_examples()]
        language = nlp.lang
    words, starts = texts_of(docs)
    return language or None, [words[a:b] for a, b in zip(starts, starts[1:], strict=False)]
