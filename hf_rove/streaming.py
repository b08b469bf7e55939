"""Word vectors for a text that is still arriving."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from torch import Tensor

if TYPE_CHECKING:
    from hf_rove.modeling import RoveModel


class WordStream:
    """One text, fed a word or a few at a time. Only the one-way SRU's cells are kept."""

    def __init__(self, model: "RoveModel") -> None:
        config = model.config
        if config.encoder != "sru" or config.rerank_after or config.embedder == "characters":
            raise ValueError(
                f"a stream needs a model that never looks ahead, and this one has the encoder "
                f'{config.encoder!r}; use encoder="sru" over a word embedder, with no reranker'
            )
        self.model = model
        self.cells: list[Tensor | None] = [None] * len(model.layers)

    def feed(self, words: str | Sequence[str]) -> np.ndarray:
        """`(width,)` for one word, or `(words, width)` for a list: what the whole text gives."""
        if isinstance(words, str):
            return self.feed([words])[0]
        with self.model.predicting():
            table, rows = self.model.words(words)
            states = table.vectors[rows]
            layers: Any = self.model.layers if len(states) else ()
            for depth, layer in enumerate(layers):
                states, self.cells[depth] = layer.resume(states, self.cells[depth])
            return states.float().cpu().numpy()
