"""`rove_aspects`: what each sentence, and so each Doc, is about."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.pipeline import Sentencizer
from spacy.tokens import Doc, Span

from hf_rove.heads.aspects import RoveForAspectExtraction
from hf_rove.texts import Texts
from spacy_rove.components.pretrained import PretrainedComponent
from spacy_rove.words import texts_of

MAX_WORDS = 5


class RoveAspects(PretrainedComponent):
    model_class: Any = RoveForAspectExtraction

    def __init__(
        self, nlp: Language, name: str, checkpoint: str | None, precision: str, leave_out: bool
    ) -> None:
        super().__init__(nlp, name, checkpoint, precision)
        self.nlp, self.leave_out, self._is_named = nlp, leave_out, checkpoint is not None
        self._sentencizer = Sentencizer()
        for owner, extension in ((Doc, "aspects"), (Span, "aspect"), (Span, "aspect_words")):
            if not owner.has_extension(extension):
                owner.set_extension(extension, default=None)

    @property
    def labels(self) -> tuple[str, ...]:
        """spaCy asks before it loads a saved pipeline's weights, so this must not load any."""
        return tuple(self.rove.labels) if self._shim.has_model else ()

    def load(self) -> Any:
        if self._is_named:
            model, info = self.model_class.from_pretrained(
                self.checkpoint, output_loading_info=True
            )
            if not info["missing_keys"]:
                return model
        raise ValueError(
            "rove_aspects has no aspects yet; learn them with `rove train aspects`, and add them "
            'with nlp.add_pipe("rove_aspects", source=spacy.load(FOLDER))'
        )

    def annotate(self, docs: Sequence[Doc]) -> None:
        metas = map(self.nlp.get_pipe_meta, self.nlp.pipe_names)
        may_set = not any("doc.sents" in meta.assigns for meta in metas)
        sentences, labels = [self._sentences(doc, may_set) for doc in docs], self.rove.labels
        words, doc_starts = texts_of(docs)
        firsts = [at + s.start for at, own in zip(doc_starts, sentences, strict=False) for s in own]
        starts = np.array([*firsts, len(words)], np.int64)
        output = self.rove.extract(Texts(words, starts))
        chances, attention = output.logits.exp().cpu().numpy(), output.attention.cpu().numpy()
        fits, number = output.fits.tolist(), 0
        for doc, own in zip(docs, sentences, strict=True):
            sums, n_words, doc.spans["aspects"] = np.zeros(len(labels)), 0, []
            for sentence in own:
                span = slice(starts[number], starts[number + 1])
                is_word = np.array([any(map(str.isalnum, word)) for word in words[span]])
                n_words += is_word.sum()
                if is_word.any() and (fits[number] >= 0.5 or not self.leave_out):
                    sums += is_word.sum() * chances[number]
                    label = labels[chances[number].argmax()]
                    _mark(sentence, label, words[span], attention[span] * is_word)
                number += 1
            scores = dict(zip(labels, (sums / max(1, n_words)).tolist(), strict=True))
            doc._.aspects = scores
            doc.cats = scores | doc.cats

    def _sentences(self, doc: Doc, may_set: bool) -> list[Span]:
        """The Doc's own, or else ours. Those are set on it, unless they would bind a later pipe."""
        if doc.has_annotation("SENT_START"):
            return list(doc.sents)
        (marks,) = self._sentencizer.predict([doc])
        if may_set:
            self._sentencizer.set_annotations([doc], [marks])
        firsts = np.flatnonzero(marks).tolist()
        return [doc[a:b] for a, b in zip(firsts, [*firsts[1:], len(doc)], strict=True)]


def _mark(sentence: Span, label: str, words: list[str], attention: np.ndarray) -> None:
    """Record the aspect, and the words with at least a third of the top word's attention."""
    order = np.argsort(-attention, kind="stable")[:MAX_WORDS]
    telling = [words[i] for i in order if 3 * attention[i] > attention[order[0]]]
    sentence._.aspect, sentence._.aspect_words = label, telling
    sentence.doc.spans["aspects"].append(Span(sentence.doc, sentence.start, sentence.end, label))
