"""word2vec, fastText and floret, trained by their own libraries and run as models of `hf_rove`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from gensim.models import FastText, Word2Vec

from hf_rove.configuration import RoveConfig
from hf_rove.heads.pooling import mean_texts
from hf_rove.modeling import RoveModel
from hf_rove.texts import Texts
from hf_rove.words.alphabet import fold, tidy
from hf_rove.words.lookup import FLORET_HASHES, MAX_GRAM, MIN_GRAM
from hf_rove.words.splitting import split_words
from hf_rove.words.vocabulary import add_entries


def train_vectors(
    rows: Iterable[Sequence[str]], subwords: bool, cased: bool = False, **settings: Any
) -> Any:
    """gensim's `KeyedVectors`, from lists of words. `settings` are gensim's."""
    settings = {"alpha": 0.05, "sample": 1e-4, "min_count": 3, "workers": 1} | settings
    if subwords:
        settings = {"bucket": 1 << 18} | settings | {"min_n": MIN_GRAM, "max_n": MAX_GRAM}
    with _as_file(rows, cased) as path:
        return (FastText if subwords else Word2Vec)(corpus_file=path, **settings).wv


@torch.no_grad()
def as_model(vectors: Any, cased: bool = False) -> RoveModel:
    """gensim's vectors less their mean, frozen and with no context."""
    n_buckets, counts = getattr(vectors, "bucket", 0), vectors.expandos["count"]
    embedder = "subwords" if n_buckets else "table"
    model = _bare(embedder, vectors.vector_size, n_buckets=n_buckets, cased=cased)
    add_entries(model.words, dict(zip(vectors.index_to_key, counts / counts.sum(), strict=True)))
    mean = np.average(vectors.vectors, 0, counts)
    model.words.lexicon.vectors.weight.zero_()[1:] = torch.from_numpy(vectors.vectors - mean)
    if n_buckets:
        model.words.grams.weight.copy_(torch.from_numpy(vectors.vectors_ngrams - mean))
    return model


def with_cnn(table: RoveModel, width: int) -> RoveModel:
    """A model of `as_model`, with `width` new character filters beside its vectors."""
    settings, known = table.config.to_dict(), table.config.hidden_size
    settings |= {"embedder": f"{table.config.embedder}_cnn", "lexicon_width": known}
    model = RoveModel(RoveConfig(**settings | {"hidden_size": known + width}))
    model.load_state_dict(table.state_dict(), strict=False)
    return model.eval()


def train_floret(rows: Iterable[Sequence[str]], **settings: Any) -> Any:
    """floret's own model, from lists of words. `settings` are floret's."""
    import floret

    settings = {"model": "cbow", "minCount": 3, "bucket": 50_000, "thread": 1} | settings
    with _as_file(rows, cased=False) as path:
        return floret.train_unsupervised(
            path, mode="floret", hashCount=FLORET_HASHES, minn=MIN_GRAM, maxn=MAX_GRAM, verbose=0,
            **settings,
        )  # fmt: skip


@torch.no_grad()
def floret_model(trained: Any) -> RoveModel:
    """As `as_model`, for a model of `train_floret`."""
    rows, (words, counts) = trained.get_input_matrix(), trained.get_words(include_freq=True)
    rows = rows[len(words) :]  # it keeps a row for each word, as fastText does, and never reads it
    mean = np.average([trained.get_word_vector(word) for word in words], 0, counts)
    model = _bare("floret", rows.shape[1], n_buckets=len(rows))
    model.words.grams.weight.copy_(torch.from_numpy(rows - mean))
    return model


def _bare(embedder: str, width: int, **settings: Any) -> RoveModel:
    config = RoveConfig(
        embedder=embedder, hidden_size=width, lexicon_width=0, encoder="sru", num_hidden_layers=0,
        dropout=0.0, frozen="tables", **settings,
    )  # fmt: skip
    return RoveModel(config).eval()


@contextmanager
def _as_file(rows: Iterable[Sequence[str]], cased: bool) -> Iterator[str]:
    with TemporaryDirectory() as folder:
        path = Path(folder, "text.txt")
        lines = (" ".join(map(tidy, row)) + "\n" for row in rows)
        with path.open("w", encoding="utf-8") as file:
            file.writelines(line if cased else fold(line, None) for line in lines)
        yield str(path)


class FastTextEncoder:
    """The mean of a text's unit word vectors, weighted by smooth inverse frequency."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.words = as_model(train_vectors(map(split_words, texts), True, epochs=2)).words

    @torch.no_grad()
    def encode(self, texts: list[str]) -> np.ndarray:
        words, starts = Texts.of(split_words(fold(text, None)) for text in texts)
        table, rows = self.words(words)
        lexicon = self.words.lexicon
        shares = lexicon.priors[[lexicon.ids.get(word, 0) for word in words]].exp()
        units = torch.nn.functional.normalize(table.vectors[rows])
        return mean_texts(units, starts, 1e-3 / (1e-3 + shares)).numpy()
