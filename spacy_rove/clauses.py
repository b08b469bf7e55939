"""Clauses from spaCy's parses, and from users' corpora."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import spacy
from spacy.language import Language
from spacy.tokens import Doc

from hf_rove.clauses import Clause, Parse, find_clauses
from hf_rove.data import Source
from hf_rove.data.formats.record import Row
from spacy_rove.data import stream

_NOT_NEEDED = {"doc.ents", "doc.cats"}


def parse_of(doc: Doc) -> Parse:
    if len(doc) and not doc.has_annotation("DEP"):
        raise ValueError("this Doc has no dependency parse; use a pipeline with a parser")
    table = doc.to_array(["LEMMA", "POS", "DEP", "ORTH", "HEAD"]).reshape(-1, 5)
    table[:, 0] = np.where(table[:, 0], table[:, 0], table[:, 3])
    strings = doc.vocab.strings
    lemmas, pos, deps = ([strings[key] for key in own] for own in table[:, :3].T.tolist())
    return Parse(lemmas, pos, (table[:, 4].astype(np.int64) + np.arange(len(doc))).tolist(), deps)


def load_parser(name: str) -> Language:
    """The pipeline, without the components that have no bearing on clauses."""
    nlp = spacy.load(name)
    for pipe in nlp.pipe_names:
        if _NOT_NEEDED & set(nlp.get_pipe_meta(pipe).assigns):
            nlp.disable_pipe(pipe)
    return nlp


def corpus_rows(source: Source, nlp: Language | None, **reading: Any) -> Iterator[Row]:
    """Texts for `nlp` to parse or, without it, the rows of a treebank."""
    try:
        yield from stream(source, "treebank" if nlp is None else "text", **reading)
    except ValueError as error:
        hint = "\nText with no parses needs --pipeline, such as en_core_web_sm." * (nlp is None)
        raise ValueError(f"{error}{hint}") from error


def clauses_of(
    rows: Iterable[Row], nlp: Language | None, language: str | None = None
) -> Iterator[list[Clause]]:
    """Each row's clauses."""
    parses = map(Parse.of_row, rows)
    if nlp is not None:
        parses = map(parse_of, nlp.pipe((row["text"] for row in rows), batch_size=64))
    for parse in parses:
        yield [parse.clause(slots, language) for slots in find_clauses(parse)]
