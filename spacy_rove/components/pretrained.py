"""The base of components that use a checkpoint as it is, with no training."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch

from hf_rove.checkpoint import quietly
from hf_rove.configuration import RoveConfig
from hf_rove.files import atomic_file
from hf_rove.modeling import RoveModel
from hf_rove.pretrained import checkpoint_for
from spacy_rove.shim import RoveShim

_LOADING = threading.Lock()


class PretrainedComponent:
    """Reads its checkpoint on first use. A saved pipeline holds the weights, and never reads it."""

    model_class: Any = RoveModel

    def __init__(self, nlp: Language, name: str, checkpoint: str | None, precision: str) -> None:
        RoveConfig(precision=precision)
        self.name, self.language = name, nlp.lang
        self.checkpoint = checkpoint or checkpoint_for(nlp.lang)
        self._shim = RoveShim(self.model_class, precision)

    @property
    def rove(self) -> Any:
        with _LOADING:
            if not self._shim.has_model:
                with quietly():
                    self._shim.model = self.load()
        return self._shim.model

    @rove.setter
    def rove(self, model: Any) -> None:
        self._shim.model = model

    def load(self) -> RoveModel:
        return RoveModel.from_pretrained(self.checkpoint, language=self.language)

    def annotate(self, docs: Sequence[Doc]) -> None:
        raise NotImplementedError

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 256) -> Iterator[Doc]:
        for docs in minibatch(stream, batch_size):
            with self.rove.predicting():
                self.annotate(docs)
            yield from docs

    def to_bytes(self, *, exclude: Any = ()) -> bytes:
        self.rove  # noqa: B018 (loads it)
        return self._shim.to_bytes()

    def from_bytes(self, data: bytes, *, exclude: Any = ()) -> Self:
        self._shim.from_bytes(data)
        return self

    def to_disk(self, path: str | Path, *, exclude: Any = ()) -> None:
        with atomic_file(Path(path, "model")) as draft:
            draft.write_bytes(self.to_bytes())

    def from_disk(self, path: str | Path, *, exclude: Any = ()) -> Self:
        return self.from_bytes(Path(path, "model").read_bytes())
