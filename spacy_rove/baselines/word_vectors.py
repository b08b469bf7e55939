"""word2vec and fastText, trained by gensim and run as models of `hf_rove`."""

from collections.abc import Iterable, Sequence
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
from hf_rove.words.lookup import MAX_GRAM, MIN_GRAM
from hf_rove.words.splitting import split_words
from hf_rove.words.vocabulary import add_entries


def train_vectors(rows: Iterable[Sequence[str]], subwords: bool, **settings: Any) -> Any:
    """gensim's `KeyedVectors`, from lists of words. `settings` are gensim's."""
    settings = {"alpha": 0.05, "sample": 1e-4, "min_count": 3, "workers": 1} | settings
    if subwords:
        settings |= {"min_n": MIN_GRAM, "max_n": MAX_GRAM, "bucket": 1 << 18}
    with TemporaryDirectory() as folder:
        path = Path(folder, "text.txt")
        with path.open("w", encoding="utf-8") as file:
            file.writelines(fold(" ".join(map(tidy, row)), None) + "\n" for row in rows)
        return (FastText if subwords else Word2Vec)(corpus_file=str(path), **settings).wv


@torch.no_grad()
def as_model(vectors: Any, cnn_width: int = 0) -> RoveModel:
    """The vectors less their mean, with no context. Only the character CNN, if any, can learn."""
    n_buckets, width = getattr(vectors, "bucket", 0), vectors.vector_size
    config = RoveConfig(
        embedder="subwords" if n_buckets else "table_cnn" if cnn_width else "table",
        hidden_size=width + cnn_width, lexicon_width=width * bool(cnn_width), n_buckets=n_buckets,
        encoder="sru", num_hidden_layers=0, dropout=0.0,
    )  # fmt: skip
    model, counts = RoveModel(config).eval(), vectors.expandos["count"]
    add_entries(model.words, dict(zip(vectors.index_to_key, counts / counts.sum(), strict=True)))
    mean = np.average(vectors.vectors, 0, counts)
    table = model.words.lexicon.vectors.weight.requires_grad_(False).zero_()
    table[1:] = torch.from_numpy(vectors.vectors - mean)
    if n_buckets:
        grams = model.words.grams.weight.requires_grad_(False)
        grams.copy_(torch.from_numpy(vectors.vectors_ngrams - mean))
    return model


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
