"""`hf_rove.evaluation`, for spaCy pipelines and `.spacy` files too."""

import os
from collections.abc import Iterator
from functools import partial
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from spacy.language import Language
from spacy.tokens import Doc, Token

from hf_rove import evaluation
from hf_rove.data.tags import spans_to_tags
from hf_rove.evaluation import Predictor, Results
from hf_rove.evaluation.models import load_predictor
from hf_rove.evaluation.tasks import reader_task
from hf_rove.noise.rows import token_spans
from spacy_rove.data import read

# What a component must say that it assigns, for each output that has labels.
_ASSIGNS = {"classes": "doc.cats", "entities": "doc.ents", "upos": "token.pos", "xpos": "token.tag"}


def evaluate_models(models: Any, data: Any, **settings: Any) -> Results:
    """As `hf_rove.evaluation.evaluate_models`; a model may be an `nlp`, its package or folder."""
    if isinstance(data, str | os.PathLike):
        settings.setdefault("title", Path(data).name)
        data = read(data, reader_task(settings.get("task")), split="test")
    return evaluation.evaluate_models(models, data, load=load_model, **settings)


def load_model(model: Any, output: str) -> Predictor:
    if isinstance(model, str | os.PathLike) and _is_pipeline(str(model)):
        model = spacy.load(str(model))
    if not isinstance(model, Language):
        return load_predictor(model, output)
    if output == "vectors":
        return Predictor(partial(_vectors, model))
    if output == "aspects":
        for name, component in model.pipeline:
            if "doc._.aspects" in model.get_pipe_meta(name).assigns:
                return Predictor(partial(_aspects, model), getattr(component, "labels", ()))
        output = "classes"
    labels = {
        label
        for name, component in model.pipeline
        if _ASSIGNS[output] in model.get_pipe_meta(name).assigns
        for label in getattr(component, "labels", ())
    }
    if output == "classes":
        return Predictor(partial(_classes, model), labels)
    if output == "entities":
        return Predictor(partial(_entities, model), [f"B-{label}" for label in labels])
    # A morphologizer's labels are bundles of features, and rules set most universal tags.
    attribute, declared = ("tag_", labels) if output == "xpos" else ("pos_", set())
    return Predictor(partial(_tags, model, attribute), declared)


def _is_pipeline(name: str) -> bool:
    if (Path(name) / "config.cfg").is_file():
        return True
    try:
        return bool(name and distribution(name).entry_points.select(group="spacy_models"))
    except PackageNotFoundError:
        return False


def _classes(nlp: Language, texts: list[str]) -> list[dict[str, float]]:
    return [doc.cats for doc in nlp.pipe(texts)]


def _aspects(nlp: Language, texts: list[str]) -> list[dict[str, float]]:
    return [{k: v for k, v in doc._.aspects.items() if v} for doc in nlp.pipe(texts)]


def _vectors(nlp: Language, texts: list[str]) -> np.ndarray:
    vectors = [np.asarray(doc.vector) for doc in nlp.pipe(texts)]
    width = max(map(len, vectors))
    if not width:
        raise ValueError("this spaCy pipeline gives no doc.vector; use one that has vectors")
    return np.stack([vector if len(vector) else np.zeros(width) for vector in vectors])


def _entities(nlp: Language, rows: list[list[str]]) -> list[list[str]]:
    tags = []
    for doc, starts in _annotate(nlp, rows):
        bounds = [starts.searchsorted([ent.start_char, ent.end_char]).tolist() for ent in doc.ents]
        spans = [(a, b, ent.label_) for (a, b), ent in zip(bounds, doc.ents, strict=True) if a < b]
        tags.append(spans_to_tags(spans, len(starts)))
    return tags


def _tags(nlp: Language, attribute: str, rows: list[list[str]]) -> list[list[str]]:
    def covering(doc: Doc, starts: np.ndarray) -> Iterator[Token]:
        indices = np.searchsorted([token.idx for token in doc], starts, "right") - 1
        return (doc[index] for index in indices.tolist())

    return [[getattr(t, attribute) for t in covering(*done)] for done in _annotate(nlp, rows)]


def _annotate(nlp: Language, rows: list[list[str]]) -> Iterator[tuple[Doc, np.ndarray]]:
    """Each row's Doc, and where the row's tokens start, since a component may merge or split."""
    for doc, words in zip(nlp.pipe(Doc(nlp.vocab, words=row) for row in rows), rows, strict=True):
        yield doc, token_spans(words)[:, 0]
