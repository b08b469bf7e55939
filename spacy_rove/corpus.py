"""Training data held in memory, with fresh noise in every epoch.

spaCy calls a reader either once (`max_epochs >= 0`), which freezes the noise, or once an epoch
(`max_epochs = -1`), in which case it takes its labels from 100 examples, never shuffles and never
counts epochs. So `rove.Corpus.v1` hands spaCy the clean examples once, and the batcher
`rove.fresh_noise.v1`, which does run every epoch, applies the reader's augmenter to them.
"""

import random
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby, islice
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Corpus, Example
from spacy.training.corpus import walk_corpus
from spacy.util import minibatch, registry

READER, BATCHER = "rove.Corpus.v1", "rove.fresh_noise.v1"
_CHUNK = 256  # examples noised in one call
_STREAM_LIMIT = 200_000

# `spacy train` builds its readers anew for initialisation and for training; they share this.
_LOADED: WeakKeyDictionary[Language, dict[Any, list[Example]]] = WeakKeyDictionary()


class _Pending(Example):
    """A clean example whose noise is left to the batcher."""

    augment: Callable[[Iterable[Example]], Iterator[Example]]


class MemoryCorpus:
    """Each call is a pass over `.spacy` files, read once, in a new order and with new noise."""

    def __init__(self, path: str | Path, augmenter: Any = None, seed: int = 0) -> None:
        self.path = Path(path)
        self.augmenter = augmenter
        self._random = random.Random(seed)

    def __call__(self, nlp: Language) -> Iterator[Example]:
        examples = self.read(nlp)
        examples = self._random.sample(examples, len(examples))
        block = _train_block(nlp)[0]
        trains = block.get("@readers") == READER and Path(block.get("path") or "") == self.path
        if trains:
            _check_training(nlp.config.interpolate()["training"], self.augmenter is not None)
        if self.augmenter is None:
            return iter(examples)
        augment = partial(self._augment, nlp)
        return map(partial(_pending, augment), examples) if trains else augment(examples)

    def read(self, nlp: Language) -> list[Example]:
        """The clean examples, in the files' order."""
        files = walk_corpus(self.path, ".spacy") if self.path.exists() else []
        key = tuple((file.resolve(), file.stat().st_mtime_ns) for file in files)
        loaded = _LOADED.setdefault(nlp, {})
        if files and key not in loaded:
            loaded[key] = list(Corpus(self.path)(nlp))
        if not loaded.get(key):
            raise ValueError(
                f"found no Docs at {self.path}; pass a .spacy file or a folder of them"
            )
        return loaded[key]

    def _augment(self, nlp: Language, examples: Iterable[Example]) -> Iterator[Example]:
        for chunk in minibatch(examples, _CHUNK):
            if hasattr(self.augmenter, "batch"):
                yield from self.augmenter.batch(nlp, chunk)
            else:
                yield from (result for example in chunk for result in self.augmenter(nlp, example))


def create_corpus(path: str | Path | None, augmenter: Any = None, seed: int = 0) -> MemoryCorpus:
    if path is None:
        raise ValueError(f"{READER} got no path; pass --paths.train and --paths.dev")
    return MemoryCorpus(path, augmenter, seed)


def create_batcher(batcher: Callable[..., Any]) -> Callable[[Iterable[Example]], Any]:
    """Apply the augmenter of `rove.Corpus.v1`, then make batches with `batcher`."""

    def noised(examples: Iterable[Example]) -> Iterator[Example]:
        for augment, run in groupby(examples, lambda example: getattr(example, "augment", None)):
            yield from (augment or iter)(run)

    return lambda examples: batcher(noised(examples))


def training_docs(nlp: Language) -> list[Doc]:
    """All the Docs of `training.train_corpus`, as the pipeline tokenises them, with no augmenter.

    The list is empty if the config names no corpus that exists here, as after `spacy.blank`. A
    custom reader that streams (`max_epochs = -1`) may never end, so it is read for 200,000 Docs.
    """
    block, inner_keys = _train_block(nlp)
    if not block or ("path" in block and not (block["path"] and Path(block["path"]).exists())):
        return []
    clean = {**block, "augmenter": None} if block.get("augmenter") else block
    corpus = registry.resolve({"corpus": clean})["corpus"]
    for key in inner_keys:
        corpus = corpus[key]
    if isinstance(corpus, MemoryCorpus):
        return [example.predicted for example in corpus.read(nlp)]
    streams = nlp.config.interpolate()["training"].get("max_epochs") == -1
    finite = isinstance(corpus, Corpus) or not streams
    return [example.predicted for example in islice(corpus(nlp), None if finite else _STREAM_LIMIT)]


def _train_block(nlp: Language) -> tuple[dict[str, Any], list[str]]:
    """The config block that builds the training corpus, and the keys into what it returns."""
    block: Any = nlp.config.interpolate()
    keys = (block["training"].get("train_corpus") or "").split(".")
    while keys and isinstance(block, dict) and not registry.is_promise(block):
        block = block.get(keys.pop(0))
    return (block, keys) if registry.is_promise(block) else ({}, [])


def _check_training(training: dict[str, Any], augmented: bool) -> None:
    if training["max_epochs"] < 0:
        raise ValueError(
            "training.max_epochs is -1, so spaCy would take its labels from 100 examples; "
            f"with {READER}, set it to the number of epochs (0 for no limit)"
        )
    if augmented and training["batcher"].get("@batchers") != BATCHER:
        raise ValueError(
            f"training.batcher is {training['batcher'].get('@batchers')}, so every epoch would get "
            f'the same noise; set @batchers = "{BATCHER}" in [training.batcher] and move the '
            "present settings to [training.batcher.batcher]"
        )


def _pending(augment: Any, example: Example) -> Example:
    pending = _Pending(example.predicted, example.reference)
    pending.augment = augment
    return pending
