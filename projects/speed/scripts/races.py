"""Who races whom. In each race the first runner is the peer."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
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
from hf_rove.data.splitting import sample_rows
from hf_rove.pretrained import checkpoint_for
from spacy_rove.data import read, to_docs


@dataclass
class Runner:
    run: Callable[[list[Any]], Any]  # from a list of inputs to a list of outputs
    prepare: Callable[[list[str]], list[Any]] = list  # from texts to inputs; not timed
    truncates: bool = False  # then it cannot race on a long document
    in_bulk: bool = False  # then it has no use for one text, and a fixed cost for each call
    trains: bool = False  # then it takes batches of its own data, and no texts
    embedders: Iterable[Any] = ()  # whose caches are emptied for a cold run


def piped(nlp: Language) -> Runner:
    return Runner(lambda texts: nlp(texts[0]) if len(texts) == 1 else drain(nlp.pipe(texts)))


def drain(outputs: Iterable[Any]) -> None:
    """As a stream is used: each output is dropped once it is there."""
    deque(outputs, maxlen=0)


def used_up(inputs: list[Any]) -> Iterator[Any]:
    """So that a Doc's annotation is dropped with it."""
    inputs.reverse()
    return (inputs.pop() for _ in range(len(inputs)))


@dataclass
class Races:
    classes: str
    entities: str
    lang: str
    minilm: str

    @cached_property
    def checkpoint(self) -> str:
        return checkpoint_for(self.lang)

    def start(self, factory: str, model: dict[str, Any] | None) -> tuple[Language, list[Example]]:
        nlp = spacy.blank(self.lang)
        nlp.add_pipe(factory, config={"model": model} if model else {})
        rows = read(self.entities if "ner" in factory else self.classes, split="train")
        docs = to_docs(nlp, sample_rows(rows.shuffle(seed=0), 2000))
        examples = [Example(Doc(nlp.vocab, [t.text for t in doc]), doc) for doc in docs]
        nlp.initialize(lambda: examples)
        return nlp, examples

    def trained(self, factory: str, model: dict[str, Any] | None = None) -> Runner:
        """Trained briefly, since the time of NER depends on how many entities it finds."""
        nlp, examples = self.start(factory, model)
        for batch in minibatch(examples[: 1280 if "ner" in factory else 0], 16):
            nlp.update(batch)
        return piped(nlp)

    def token_vectors(self, model: dict[str, Any] | None) -> Runner:
        nlp = self.start("tok2vec", model)[0]
        layer = nlp.get_pipe("tok2vec")
        return Runner(
            lambda docs: drain(layer.pipe(used_up(docs), batch_size=nlp.batch_size)),
            lambda texts: list(map(nlp.make_doc, texts)),
        )

    def encoders(self) -> dict[str, Runner]:
        rove = {"@architectures": "rove.Tok2Vec.v1"}
        runners = {self.checkpoint: self.token_vectors(rove | {"checkpoint": self.checkpoint})}
        for name in ("sru", "bisru", "lstm", "bilstm", "stacked_bilstm", "cnn", "conv_lstm"):
            settings = {"preset": "thesis", "encoder": name}
            runners[name] = self.token_vectors(rove | {"width": 300, "settings": settings})
        return runners

    def tok2vec(self) -> dict[str, Runner]:
        runner = self.token_vectors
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
            "MiniLM": Runner(SentenceTransformer(self.minilm, device="cpu").encode, truncates=True),
            "RoVe": Runner(RoveModel.from_pretrained(self.checkpoint).encode),
            "RoVe, int8": Runner(
                RoveModel.from_pretrained(self.checkpoint, precision="int8").encode
            ),
        }

    def both(self, runner: Any) -> dict[str, Runner]:
        return {"MiniLM": runner(self.minilm), "RoVe": runner(pretrained_path(self.checkpoint))}

    def automodel(self) -> dict[str, Runner]:
        def runner(name: str) -> Runner:
            model = transformers.AutoModel.from_pretrained(name)
            tokenizer = transformers.AutoTokenizer.from_pretrained(name)

            @torch.inference_mode()
            def run(texts: list[str]) -> None:
                for batch in minibatch(sorted(texts, key=len), 32):
                    model(**tokenizer(batch, padding=True, truncation=True, return_tensors="pt"))

            return Runner(run, truncates=name == self.minilm)

        return self.both(runner)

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
