"""Who races whom. In each race the first runner is the peer."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import spacy
import torch
import transformers
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch

from hf_rove import RoveModel, pretrained_path
from hf_rove.pretrained import checkpoint_for
from spacy_rove.data import read, to_docs

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass
class Runner:
    run: Callable[[list[Any]], Any]  # from a list of inputs to a list of outputs
    prepare: Callable[[list[str]], list[Any]] = list  # from texts to inputs; not timed
    truncates: bool = False  # then it cannot race on a long document
    trains: bool = False  # then it takes batches of its own data, and no texts


def piped(nlp: Language) -> Runner:
    return Runner(lambda texts: nlp(texts[0]) if len(texts) == 1 else list(nlp.pipe(texts)))


@dataclass
class Races:
    classes: str
    entities: str
    lang: str

    @cached_property
    def checkpoint(self) -> str:
        return checkpoint_for(self.lang)

    def start(self, factory: str, model: dict[str, Any] | None) -> tuple[Language, list[Example]]:
        nlp = spacy.blank(self.lang)
        nlp.add_pipe(factory, config={"model": model} if model else {})
        rows = read(self.entities if "ner" in factory else self.classes, split="train")
        docs = to_docs(nlp, rows.shuffle(seed=0))
        examples = [Example(Doc(nlp.vocab, [t.text for t in doc]), doc) for doc in docs]
        nlp.initialize(lambda: examples)
        return nlp, examples

    def trained(self, factory: str, model: dict[str, Any] | None = None) -> Runner:
        """Trained briefly, since the time of NER depends on how many entities it finds."""
        nlp, examples = self.start(factory, model)
        for batch in minibatch(examples[: 1280 if "ner" in factory else 0], 16):
            nlp.update(batch)
        return piped(nlp)

    def tok2vec(self) -> dict[str, Runner]:
        def runner(model: dict[str, Any] | None) -> Runner:
            nlp = self.start("tok2vec", model)[0]
            layer = nlp.get_pipe("tok2vec")
            return Runner(
                lambda docs: list(layer.pipe(docs, batch_size=nlp.batch_size)),
                lambda texts: list(map(nlp.make_doc, texts)),
            )

        rove = {"@architectures": "rove.Tok2Vec.v1"}
        shipped = rove | {"checkpoint": self.checkpoint}
        return {
            "spaCy": runner(None),
            "RoVe from scratch": runner(rove),
            self.checkpoint: runner(shipped),
            f"{self.checkpoint}, float32": runner(shipped | {"precision": "float32"}),
        }

    def textcat(self) -> dict[str, Runner]:
        rove = {"@architectures": "rove.TextCat.v1", "checkpoint": self.checkpoint}
        return {"spaCy": self.trained("textcat"), "RoVe": self.trained("textcat", rove)}

    def ner(self) -> dict[str, Runner]:
        rove = {"@architectures": "rove.NerCrf.v1", "checkpoint": self.checkpoint}
        return {"spaCy": self.trained("ner"), "RoVe": self.trained("rove_ner", rove)}

    def training(self) -> dict[str, Runner]:
        def runner(model: dict[str, Any] | None) -> Runner:
            nlp, examples = self.start("textcat", model)
            return Runner(
                lambda rows: [nlp.update(batch, drop=0.1) for batch in minibatch(rows, 64)],
                lambda _: examples[:1280],
                trains=True,
            )

        rove = {"@architectures": "rove.TextCat.v1"}
        return {
            "spaCy": runner(None),
            "RoVe from scratch": runner(rove),
            self.checkpoint: runner(rove | {"checkpoint": self.checkpoint}),
        }

    def encode(self) -> dict[str, Runner]:
        from sentence_transformers import SentenceTransformer

        return {
            "MiniLM": Runner(SentenceTransformer(MINILM, device="cpu").encode, truncates=True),
            "RoVe": Runner(RoveModel.from_pretrained(self.checkpoint).encode),
            "RoVe, int8": Runner(
                RoveModel.from_pretrained(self.checkpoint, precision="int8").encode
            ),
        }

    def automodel(self) -> dict[str, Runner]:
        def runner(name: str) -> Runner:
            model = transformers.AutoModel.from_pretrained(name)
            tokenizer = transformers.AutoTokenizer.from_pretrained(name)

            @torch.inference_mode()
            def run(texts: list[str]) -> None:
                for batch in minibatch(sorted(texts, key=len), 32):
                    model(**tokenizer(batch, padding=True, truncation=True, return_tensors="pt"))

            return Runner(run, truncates=name == MINILM)

        return {"MiniLM": runner(MINILM), "RoVe": runner(pretrained_path(self.checkpoint))}

    def normalizer(self) -> dict[str, Runner]:
        hardened = spacy.load("en_core_web_sm")
        hardened.add_pipe("rove_normalizer", first=True)
        return {"en_core_web_sm": piped(spacy.load("en_core_web_sm")), "with it": piped(hardened)}

    def vectors(self) -> dict[str, Runner]:
        def runner(nlp: Language) -> Runner:
            return Runner(lambda texts: [doc.vector for doc in nlp.pipe(texts)])

        ours = spacy.blank(self.lang)
        ours.add_pipe("rove_vectors")
        static = spacy.load("en_core_web_md")
        static.select_pipes(enable=[])
        return {"en_core_web_md's table": runner(static), "RoVe": runner(ours)}
