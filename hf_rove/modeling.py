"""The base model: words in, a vector in context for each word and one for each text out."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from transformers.modeling_outputs import BaseModelOutputWithPooling

from hf_rove.checkpoint import RovePreTrainedModel
from hf_rove.configuration import RoveConfig
from hf_rove.dense import is_cpu_prediction, usual_size
from hf_rove.derived import Derived
from hf_rove.dropout import Dropout
from hf_rove.encoders import ENCODERS
from hf_rove.engine import is_stock
from hf_rove.engine.context import ContextEngine
from hf_rove.engine.heads import PoolEngine
from hf_rove.heads.pooling import MeanPooling, WeightedPooling
from hf_rove.jit import array
from hf_rove.streaming import WordStream
from hf_rove.texts import Texts, batches_of, blocks, check_starts, spread
from hf_rove.tokenization import Layout, read_ids
from hf_rove.words.base import Words
from hf_rove.words.embedders import EMBEDDERS
from hf_rove.words.rerank import Reranker
from hf_rove.words.vocabulary import add_words

BLOCK_WORDS = 1024  # words predicted together: few enough to stay in the processor's cache


class Reading(NamedTuple):
    """The model's view of each word of a batch; see `Words` for the candidates."""

    states: Tensor  # (words, width)
    entries: Tensor  # (words, candidates)
    scores: Tensor  # (words, candidates + 1), after the context has had its say
    costs: Tensor  # (words, candidates)


class RoveModel(RovePreTrainedModel):
    def __init__(self, config: RoveConfig) -> None:
        super().__init__(config)
        width = config.hidden_size
        self.words: Any = EMBEDDERS[config.embedder](config)
        self.dropout = Dropout(config.dropout)
        self.layers = nn.ModuleList(
            ENCODERS[config.encoder](width, config.dropout) for _ in range(config.num_hidden_layers)
        )
        self.reranker = Reranker(width, config.lexicon_width) if config.rerank_after else None
        # The gated blocks leave a raw residual sum; the thesis's layers end in a linear layer.
        self.norm: Any = nn.LayerNorm(width) if config.encoder == "gated_bisru" else nn.Identity()
        self.pooler = WeightedPooling(width) if config.pooling == "weighted" else MeanPooling()
        self.engine: Derived[ContextEngine | None] = Derived()
        self.pool_engine: Derived[PoolEngine] = Derived()
        self.post_init()

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor | None = None, **_: Any
    ) -> BaseModelOutputWithPooling:
        """`last_hidden_state` is `(batch, ids, width)`, and `pooler_output` `(batch, width)`.

        Each character's row holds its word's state. [CLS] and [SEP] hold their text's vector,
        which `encode` gives at unit length. Padding holds zeros.
        """
        layout = read_inputs(input_ids, attention_mask)
        states = self.read(layout.texts).states
        pooled = self.pool(states, layout.texts.starts).to(states.dtype)
        index = np.where(layout.text_index < 0, layout.word_index, len(states) + layout.text_index)
        return BaseModelOutputWithPooling(
            last_hidden_state=spread(torch.cat([states, pooled]), index),
            pooler_output=pooled[layout.row_starts[:-1]],
        )

    def read(self, texts: Texts) -> Reading:
        """Run the model on words that are already split."""
        if engine := self.fused():
            return Reading(*map(torch.from_numpy, engine(texts)))
        check_starts(texts.starts, len(texts.words))
        table, rows = self.words(*texts)
        if len(rows) <= BLOCK_WORDS or not is_cpu_prediction(table.vectors):
            return self.contextualize(table.select(rows), texts.starts)
        spans = blocks(texts.starts, BLOCK_WORDS)
        parts = [self.contextualize(table.select(rows[span]), starts) for span, starts in spans]
        return Reading(*map(torch.cat, zip(*parts, strict=True)))

    def fused(self) -> ContextEngine | None:
        """The engine, where it can do the work: prediction on a CPU, by gated blocks."""
        gains = getattr(self.norm, "weight", None)  # only they have it
        if self.training or gains is None or not is_cpu_prediction(gains):
            self.engine.clear()  # a training step may follow
            return None
        return self.engine.get(self._fuse, self)

    def _fuse(self) -> ContextEngine | None:
        is_usual = len(self.layers) and self.config.embedder != "characters" and is_stock(self)
        return ContextEngine(self) if is_usual else None

    def contextualize(self, words: Words, starts: np.ndarray) -> Reading:
        n = len(words.vectors)
        if words.vectors.is_cpu and torch.is_autocast_enabled("cpu") and usual_size(n) > n:
            # One text of filler here spares each layer its own padding.
            filled = words.select(torch.arange(usual_size(n)) % n)
            reading = self.contextualize(filled, np.append(starts, usual_size(n)))
            return Reading(*(column[:n] for column in reading))
        states, scores = self.dropout(words.vectors), words.scores
        for depth, layer in enumerate(self.layers, 1):
            states = layer(states, starts)
            if self.reranker is not None and depth == self.config.rerank_after:
                states, scores = self.reranker(states, words, self.words.lexicon.vectors)
        return Reading(self.norm(states), words.entries, scores, words.costs)

    def pool(self, states: Tensor, starts: np.ndarray) -> Tensor:
        """`(texts, width)` vectors. Texts with no words share one constant vector."""
        fits = states.shape[1:] == (self.config.hidden_size,)
        if fits and is_cpu_prediction(states) and self.fused():
            check_starts(starts, len(states))
            return torch.from_numpy(self.pool_fused(array(states), starts))
        pooled = self.pooler(states, starts)
        empty = starts[1:] == starts[:-1]
        if empty.any():
            pooled = pooled.masked_fill(torch.from_numpy(empty).to(pooled.device)[:, None], 1.0)
        return pooled

    def pool_fused(self, states: np.ndarray, starts: np.ndarray) -> np.ndarray:
        pooler = self.pooler
        return self.pool_engine.get(lambda: PoolEngine(pooler), pooler)(states, starts)

    def encode(self, texts: str | Iterable[str], batch_size: int = 256) -> np.ndarray:
        """Sentence vectors: float32 `(texts, width)` with unit rows, or `(width,)` for a string."""
        if isinstance(texts, str):
            return self.encode([texts])[0]
        if batch_size < 1:
            raise ValueError(f"batch_size is {batch_size}; give a whole number from 1")
        vectors = [np.empty((0, self.config.hidden_size), np.float32)]
        with self.predicting():
            for batch in batches_of(texts, batch_size):
                pooled = array(self.pool(self.read(batch).states, batch.starts).float().cpu())
                norms = np.sqrt(np.einsum("ij,ij->i", pooled, pooled))
                vectors.append(pooled / np.maximum(norms, np.float32(1e-12))[:, None])
        return np.concatenate(vectors)

    def stream(self) -> WordStream:
        """Start one text that is read word by word; see `WordStream.feed`."""
        return WordStream(self)

    def add_words(self, texts: Iterable[str | Sequence[str]], **limits: Any) -> list[str]:
        """Add the words of clean texts or token lists to the lexicon, before training.

        See `hf_rove.words.vocabulary.add_words` for the limits. Returns the new entries.
        """
        return add_words(self.words, texts, **limits)

    def _save_extras(self, folder: Path) -> None:
        """Tell sentence-transformers to take the [CLS] row at unit length, as `encode` does."""
        modules = [
            {"idx": i, "name": str(i), "path": path, "type": f"sentence_transformers.models.{kind}"}
            for i, (path, kind) in enumerate(
                [("", "Transformer"), ("1_Pooling", "Pooling"), ("2_Normalize", "Normalize")]
            )
        ]
        pooling = {"embedding_dimension": self.config.hidden_size, "pooling_mode": "cls"}
        for name, content in {"modules.json": modules, "1_Pooling/config.json": pooling}.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(json.dumps(content, indent=2) + "\n")


def read_inputs(input_ids: Tensor, attention_mask: Tensor | None) -> Layout:
    mask = None if attention_mask is None else attention_mask.cpu().numpy()
    return read_ids(input_ids.cpu().numpy(), mask)
