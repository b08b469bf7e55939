"""`rove_vectors`: `.vector` and `.similarity` that survive typos."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from spacy.attrs import IDX
from spacy.language import Language
from spacy.pipeline.tok2vec import Tok2VecListener
from spacy.tokens import Doc, Span, Token
from thinc.api import Model

from spacy_rove.components.pretrained import PretrainedComponent
from spacy_rove.words import texts_of

_VECTORS: Any = ("._.", "rove_vectors", None, None)  # where spaCy keeps the extension
_OFFSETS = "rove_offsets"


class RoveVectors(PretrainedComponent):
    """A token's vector is longer the more it matters, so a plain mean gives a span's vector.

    User hooks serve the vectors. They do not survive `n_process`, so the rows also go to
    `doc.tensor`, spaCy's own fallback, unless a later component still has to read that.
    """

    def __init__(self, nlp: Language, name: str, checkpoint: str | None, precision: str) -> None:
        super().__init__(nlp, name, checkpoint, precision)
        self.nlp = nlp
        self._listens: dict[int, bool] = {}
        if not Doc.has_extension("rove_vectors"):
            Doc.set_extension("rove_vectors", default=None)

    def annotate(self, docs: Sequence[Doc]) -> None:
        texts = texts_of(docs)
        rows = self.rove.pooler.terms(self.rove.read(texts).states).cpu().numpy()
        rows[[i for i, word in enumerate(texts.words) if word.isspace()]] = 0
        owns_tensor = not self._is_tensor_needed()
        for doc, start, end in zip(docs, texts.starts, texts.starts[1:], strict=False):
            own = rows[start:end].copy()  # a view would keep the whole batch alive
            doc.user_data.update({_VECTORS: own, _OFFSETS: doc.to_array(IDX)})
            for hooks in (doc.user_hooks, doc.user_span_hooks, doc.user_token_hooks):
                hooks.update(_HOOKS)
            if owns_tensor:
                doc.tensor = own.copy()  # the retokenizer writes into it

    def _is_tensor_needed(self) -> bool:
        pipes: list[Any] = [pipe for _, pipe in self.nlp.pipeline]
        later = pipes[pipes.index(self) + 1 :] if self in pipes else pipes
        models = [pipe.model for pipe in later if isinstance(getattr(pipe, "model", None), Model)]
        for model in models:
            if model.id not in self._listens:
                self._listens[model.id] = any(isinstance(n, Tok2VecListener) for n in model.walk())
        return any(self._listens[model.id] for model in models)


def _rows(part: Doc | Span | Token) -> np.ndarray:
    """Found by character offsets, so that they are still right after tokens are merged or split."""
    span = part.doc[part.i : part.i + 1] if isinstance(part, Token) else part[:]
    doc = span.doc
    rows, offsets = doc.user_data.get(_VECTORS), doc.user_data.get(_OFFSETS)
    if rows is None or offsets is None:  # a Doc that was cut from another keeps only the tensor
        return np.asarray(doc.tensor)[span.start : span.end]
    if not len(span):
        return rows[:0]
    first = offsets.searchsorted(span.start_char, side="right") - 1
    return rows[first : offsets.searchsorted(span.end_char)]


def vector(part: Doc | Span | Token) -> np.ndarray:
    rows = _rows(part)
    return rows.sum(0) / max(1, len(rows))


def vector_norm(part: Any) -> float:
    return float(np.linalg.norm(part.vector))


def has_vector(part: Any) -> bool:
    return bool(part.vector.any())


def similarity(part: Any, other: Any) -> float:
    own, theirs = part.vector, other.vector
    if own.shape != theirs.shape:
        raise ValueError(
            f"cannot compare a RoVe vector of width {len(own)} with one of width {len(theirs)}; "
            "run both texts through the pipeline with rove_vectors"
        )
    norms = np.linalg.norm(own) * np.linalg.norm(theirs)
    return float(own @ theirs / norms) if norms else 0.0


_HOOKS = {hook.__name__: hook for hook in (vector, vector_norm, has_vector, similarity)}
