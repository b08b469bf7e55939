"""The thesis's other systems for aspects, and the nearest seed words."""

from collections.abc import Callable, Collection

import numpy as np
import torch
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from hf_rove.evaluation import Predictor
from hf_rove.heads.aspects import RoveForAspectExtraction
from hf_rove.texts import Texts
from hf_rove.training.aspects import N_ASPECTS, Seeds, map_aspects
from hf_rove.words.splitting import split_words

Split = Callable[[str], list[str]]


def content_words(stop_words: Collection[str]) -> Split:
    """ABAE's and LDA's usual preparation."""
    return lambda text: [
        w for w in split_words(text.lower()) if w.isalpha() and w not in stop_words
    ]


def from_scores(scores: Callable[[list[str]], np.ndarray], names: Collection[str]) -> Predictor:
    return Predictor(lambda texts: np.array(list(names))[scores(texts).argmax(1)], names)


def extractor(model: RoveForAspectExtraction, split: Split = split_words) -> Predictor:
    @torch.no_grad()
    def scores(texts: list[str]) -> np.ndarray:
        return np.asarray(model.extract(Texts.of(map(split, texts))).logits)

    return from_scores(scores, model.labels)


def nearest_seeds(encode: Callable[[list[str]], np.ndarray], seeds: Seeds) -> Predictor:
    anchors = normalize([normalize(encode(list(words))).mean(0) for words in seeds.values()])
    return from_scores(lambda texts: encode(texts) @ anchors.T, seeds)


def train_lda(texts: list[str], seeds: Seeds, split: Split, seed: int) -> Predictor:
    """Online variational LDA. A topic's affinity to a name is its share of that name's seeds."""
    counter = CountVectorizer(analyzer=split, min_df=2)
    lda = LatentDirichletAllocation(
        N_ASPECTS, learning_method="online", learning_offset=50, max_iter=1, random_state=seed
    ).fit(counter.fit_transform(texts))
    seed_counts = counter.transform([" ".join(words) for words in seeds.values()])
    mapped = map_aspects(normalize(seed_counts @ lda.components_.T, "l1").T)
    owners = np.array(mapped)[:, None] == np.arange(len(seeds))
    return from_scores(lambda texts: lda.transform(counter.transform(texts)) @ owners, seeds)
