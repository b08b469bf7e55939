"""`rove_ner`: named entities from RoVe and a CRF, each with a confidence."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.scorer import get_ner_prf
from spacy.tokens import Doc, Span
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer, set_dropout_rate

from hf_rove.heads.scheme import Scheme, iob_labels
from hf_rove.texts import Texts
from spacy_rove.layers import begin, running, shim_of
from spacy_rove.words import texts_of

Entity = tuple[int, int, str, float]


class RoveNer(TrainablePipe):
    """Entities that are already set stay as they are, and inform the ones around them."""

    def __init__(self, vocab: Vocab, model: Model[Any, Any], name: str = "rove_ner") -> None:
        if model.name != "rove_ner":
            raise ValueError(f'rove_ner got a {model.name} model; use "rove.NerCrf.v1"')
        super().__init__(vocab, model, name, labels=[])
        self.scorer = _score
        if not Span.has_extension("confidence"):
            Span.set_extension("confidence", default=None)

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.cfg["labels"])

    @property
    def label_data(self) -> tuple[str, ...]:
        return self.labels

    def add_label(self, label: str) -> int:
        if label in self.labels:
            return 0
        if shim_of(self.model).has_model:
            raise ValueError(f"cannot add {label!r} to a trained rove_ner; train a new one")
        self.cfg["labels"].append(label)
        self.vocab.strings.add(label)
        return 1

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: Sequence[str] | None = None,
    ) -> None:
        validate_get_examples(get_examples, "RoveNer.initialize")
        examples = list(get_examples())
        if labels is None:
            labels = [ent.label_ for example in examples for ent in example.reference.ents]
        self.cfg["labels"] = sorted({*self.labels, *labels})
        if not self.labels:
            raise ValueError("rove_ner found no entities to learn; give Docs with `ents` set")
        tags = dict(enumerate(iob_labels(self.labels)))
        begin(self.model, [example.predicted for example in examples], id2label=tags)

    def predict(self, docs: Sequence[Doc]) -> list[list[Entity]]:
        texts = texts_of(docs)
        with running(self.model, is_train=False) as model:
            allowed = _allowed_by(docs, texts, model.crf.scheme)
            found = model.crf.entities(model.decode(model.logits(texts), texts.starts, allowed))
        owners = texts.starts.searchsorted(found[0], side="right") - 1
        shifts = texts.starts[owners]
        columns = (owners, found[0] - shifts, found[1] - shifts, *found[2:])
        entities: list[list[Entity]] = [[] for _ in docs]
        for owner, *entity in zip(*(column.tolist() for column in columns), strict=True):
            entities[owner].append(tuple(entity))  # type: ignore[arg-type]
        return entities

    def set_annotations(self, docs: Sequence[Doc], entities: list[list[Entity]]) -> None:
        for doc, found in zip(docs, entities, strict=True):
            spans, blocked = _presets(doc)
            taken = {span.start for span in spans}
            for start, end, label, confidence in found:
                if start not in taken:
                    span = Span(doc, start, end, label)
                    span._.confidence = confidence
                    spans.append(span)
            doc.set_ents(spans, blocked=blocked)

    def update(
        self,
        examples: Sequence[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        validate_examples(examples, "RoveNer.update")
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        texts = texts_of([example.predicted for example in examples])
        if not texts.words:
            return losses
        set_dropout_rate(self.model, drop)
        tags = [tag for example in examples for tag in example.get_aligned_ner()]
        if unknown := {tag[2:] for tag in tags if tag and tag[1:2] == "-"} - set(self.labels):
            raise ValueError(
                f"rove_ner has no label {min(unknown)!r}; initialise it with all the labels"
            )
        with running(self.model, is_train=True) as model:
            allowed = model.crf.scheme.allowed_tags(tags)
            loss = model.crf(model.logits(texts), texts.starts, allowed).sum()
        (loss / len(examples)).backward()
        if sgd is not None:
            self.finish_update(sgd)
        losses[self.name] += loss.item()
        return losses


def _score(examples: Iterable[Example], **_: Any) -> dict[str, Any]:
    return get_ner_prf(examples)


def _presets(doc: Doc) -> tuple[list[Span], list[Span]]:
    """The entities that are set, and the tokens that are blocked from being in any."""
    if not doc.has_annotation("ENT_IOB") or not len(doc):
        return [], []
    marks = doc.to_array(["ENT_IOB", "ENT_TYPE"])
    blocked = np.flatnonzero((marks[:, 0] == 3) & (marks[:, 1] == 0)).tolist()
    return list(doc.ents), [doc[i : i + 1] for i in blocked]


def _allowed_by(docs: Sequence[Doc], texts: Texts, scheme: Scheme) -> np.ndarray:
    allowed = np.ones((len(texts.words), len(scheme.labels)), bool)
    spaces = [i for i, word in enumerate(texts.words) if word.isspace()]
    if spaces:
        allowed[spaces] = np.isin(scheme.roles, ["O", "I"])
    for doc, first in zip(docs, texts.starts.tolist(), strict=False):
        entities, blocked = _presets(doc)
        for span in entities + blocked:
            roles = "U" if len(span) == 1 else "B" + "I" * (len(span) - 2) + "L"
            known = span.label_ and span.label_ in scheme.kinds
            tags = [f"{role}-{span.label_}" if known else "O" for role in roles]
            allowed[first + span.start : first + span.end] = scheme.allowed_tags(tags)
    return allowed
