"""Sentence vectors from fastText, as gensim trains it."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from gensim.models import FastText

from hf_rove.words.splitting import split_words


class FastTextEncoder:
    """The mean of a text's unit word vectors, weighted by smooth inverse frequency."""

    def __init__(self, texts: Iterable[str], width: int = 100, epochs: int = 3) -> None:
        with TemporaryDirectory() as folder:
            path = Path(folder, "text.txt")
            with path.open("w", encoding="utf-8") as file:
                file.writelines(" ".join(split_words(text.lower())) + "\n" for text in texts)
            model = FastText(
                corpus_file=str(path), vector_size=width, epochs=epochs, alpha=0.05, sample=1e-4,
                min_count=3, min_n=3, max_n=5, bucket=1 << 18, workers=1,
            )  # fmt: skip
        self.vectors, self.n_words = model.wv, model.corpus_total_words
        self.mean = np.average(
            self.vectors.get_normed_vectors(), 0, self.vectors.expandos["count"] ** 0.5
        )

    def encode(self, texts: list[str]) -> np.ndarray:
        rows = [split_words(text.lower()) for text in texts]
        vectors = {word: self._weighted(word) for word in {word for row in rows for word in row}}
        return np.array([sum(map(vectors.__getitem__, row), 0 * self.mean) for row in rows])

    def _weighted(self, word: str) -> np.ndarray:
        count = self.vectors.get_vecattr(word, "count") if word in self.vectors.key_to_index else 0
        vector = self.vectors.get_vector(word)
        unit = vector / max(np.linalg.norm(vector), 1e-9)
        return (unit - self.mean) * 1e-3 / (1e-3 + count / self.n_words)
