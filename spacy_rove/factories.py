"""The component factories. Every `spacy.blank` imports this file, so it imports no model code."""

from typing import Any

from spacy.language import Language


@Language.factory(
    "rove_vectors",
    default_config={"checkpoint": None, "precision": "auto"},
    assigns=["doc._.rove_vectors"],
)
def make_vectors(nlp: Language, name: str, checkpoint: str | None, precision: str) -> Any:
    from spacy_rove.components.vectors import RoveVectors

    return RoveVectors(nlp, name, checkpoint, precision)


@Language.factory(
    "rove_normalizer",
    default_config={"checkpoint": None, "precision": "auto", "words": [], "use_context": True},
    assigns=["token.norm"],
)
def make_normalizer(
    nlp: Language,
    name: str,
    checkpoint: str | None,
    precision: str,
    words: list[str],
    use_context: bool,
) -> Any:
    from spacy_rove.components.normalizer import RoveNormalizer

    return RoveNormalizer(nlp, name, checkpoint, precision, words, use_context)


@Language.factory(
    "rove_ner",
    default_config={"model": {"@architectures": "rove.NerCrf.v1"}},
    assigns=["doc.ents", "token.ent_iob", "token.ent_type"],
    default_score_weights={"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None},
)
def make_ner(nlp: Language, name: str, model: Any) -> Any:
    from spacy_rove.components.ner import RoveNer

    return RoveNer(nlp.vocab, model, name)


@Language.factory(
    "rove_aspects",
    default_config={"checkpoint": None, "precision": "auto", "leave_out": False},
    assigns=["doc.cats", "doc.spans", "doc._.aspects", "span._.aspect", "span._.aspect_words"],
)
def make_aspects(
    nlp: Language, name: str, checkpoint: str | None, precision: str, leave_out: bool
) -> Any:
    from spacy_rove.components.aspects import RoveAspects

    return RoveAspects(nlp, name, checkpoint, precision, leave_out)


@Language.factory(
    "rove_clauses",
    default_config={"path": None, "checkpoint": None, "precision": "auto"},
    requires=["token.dep", "token.head"],
    assigns=["doc._.clauses"],
)
def make_clauses(
    nlp: Language, name: str, path: str | None, checkpoint: str | None, precision: str
) -> Any:
    from spacy_rove.components.clauses import RoveClauses

    return RoveClauses(nlp, name, path, checkpoint, precision)
