"""What differs between `rove train textcat` and `rove train ner`."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.metrics import f1_score
from spacy.language import Language
from spacy.tokens import Doc
from torch import Tensor

from hf_rove.heads.calibration import fit_temperature, gold_entities
from hf_rove.heads.scheme import iob_labels
from hf_rove.heads.sequence import MULTI, SINGLE, RoveForSequenceClassification
from hf_rove.heads.tokens import UNKNOWN, RoveForTokenClassification
from hf_rove.training.examples import Batch, Example
from spacy_rove.layers import shim_of


class Job:
    model_class: Any
    model_settings: dict[str, Any]
    batch_words: int
    most_epochs: int
    learning_rate: float
    objectives: tuple[str, ...]

    def examples(self, docs: Sequence[Doc]) -> list[Example]:
        raise NotImplementedError

    def attach(self, nlp: Language, model: Any) -> None:
        """Add a component that predicts with `model` itself, not with a copy."""
        raise NotImplementedError

    def score(self, model: Any, logits: Tensor, batch: Batch) -> float:
        raise NotImplementedError

    def calibrate(self, model: Any, dev: Sequence[tuple[Tensor, Batch]]) -> None:
        """Fit the model's confidence to its logits on dev."""

    def batch_size(self, examples: Sequence[Example]) -> int:
        """About `batch_words` words, but at least 8 steps an epoch and 4 rows a step."""
        rows = self.batch_words * len(examples) / max(1, _n_words(examples))
        return max(4, round(min(rows, len(examples) / 8)))

    def epochs(self, examples: Sequence[Example], steps_an_epoch: int, pretrained: bool) -> int:
        """Fewer passes over large data, and enough over small data for 300 steps."""
        most = self.most_epochs * (1 if pretrained else 2)
        passes = min(most, max(3, round(most * 200_000 / max(1, _n_words(examples)))))
        return max(passes, math.ceil(300 / steps_an_epoch))


def _n_words(examples: Sequence[Example]) -> int:
    return sum(len(example.sides[0]) for example in examples)


class Textcat(Job):
    model_class = RoveForSequenceClassification
    batch_words, most_epochs, learning_rate, objectives = 768, 12, 2e-3, ("fgm",)

    def __init__(self, docs: Sequence[Doc]) -> None:
        self.labels = sorted({label for doc in docs for label in doc.cats})
        self.exclusive = all(sum(v >= 0.5 for v in doc.cats.values()) == 1 for doc in docs)
        if len(self.labels) < 1 + self.exclusive:
            raise ValueError(f"the data has the classes {self.labels}; give it at least two")
        self.model_settings = {
            "id2label": dict(enumerate(self.labels)),
            "problem_type": SINGLE if self.exclusive else MULTI,
        }

    def examples(self, docs: Sequence[Doc]) -> list[Example]:
        rows = np.array([[doc.cats.get(label, 0.0) for label in self.labels] for doc in docs])
        labels = (rows.argmax(1) if self.exclusive else rows).tolist()
        words = ([token.text for token in doc] for doc in docs)
        return [Example((own,), label) for own, label in zip(words, labels, strict=True)]

    def attach(self, nlp: Language, model: Any) -> None:
        layer = {"@architectures": "rove.TextCat.v1", "exclusive_classes": self.exclusive}
        name = "textcat" if self.exclusive else "textcat_multilabel"
        pipe: Any = nlp.add_pipe(name, config={"model": layer})
        for label in self.labels:
            pipe.add_label(label)
        pipe.model.set_dim("nO", len(self.labels))
        shim_of(pipe.model).model = model

    def score(self, model: Any, logits: Tensor, batch: Batch) -> float:
        logits, gold = logits.cpu(), np.array(batch.labels)
        truth, given = (gold, logits.argmax(1)) if self.exclusive else (gold >= 0.5, logits > 0)
        return float(f1_score(truth, given.numpy(), average="macro", zero_division=0))


class Ner(Job):
    model_class = RoveForTokenClassification
    batch_words, most_epochs, learning_rate, objectives = 1024, 12, 1.5e-3, ()

    def __init__(self, docs: Sequence[Doc]) -> None:
        self.labels = sorted({ent.label_ for doc in docs for ent in doc.ents})
        if not self.labels:
            raise ValueError("the data has no entities; give it tokens with tags such as B-PER")
        self.model_settings = {"id2label": dict(enumerate(iob_labels(self.labels)))}

    def examples(self, docs: Sequence[Doc]) -> list[Example]:
        numbers = {tag: i for i, tag in self.model_settings["id2label"].items()}
        return [
            Example(
                ([token.text for token in doc],),
                [
                    numbers.get(f"{t.ent_iob_}-{t.ent_type_}".removesuffix("-"), UNKNOWN)
                    for t in doc
                ],
            )
            for doc in docs
        ]

    def attach(self, nlp: Language, model: Any) -> None:
        pipe: Any = nlp.add_pipe("rove_ner")
        for label in self.labels:
            pipe.add_label(label)
        shim_of(pipe.model).model = model

    def score(self, model: Any, logits: Tensor, batch: Batch) -> float:
        *spans, _ = model.crf.entities(model.decode(logits, batch.texts.starts))
        found = {span for span in zip(*spans, strict=True) if batch.labels[span[0]] >= 0}
        gold = gold_entities(model, batch.labels)
        return 2 * len(found & gold) / max(1, len(found) + len(gold))

    def calibrate(self, model: Any, dev: Sequence[tuple[Tensor, Batch]]) -> None:
        fit_temperature(model, [(logits, b.texts.starts, b.labels) for logits, b in dev])
