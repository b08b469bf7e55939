"""A linear SVM over character n-grams."""

from collections.abc import Sequence
from dataclasses import replace

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from hf_rove.evaluation import Predictor
from hf_rove.noise import Noise


def train_svm(texts: Sequence[str], labels: Sequence[str], noise: Noise) -> Predictor:
    """It has no epochs, so it trains on the clean texts and two noisy copies."""
    copies = list(texts)
    for own in (replace(noise, epoch=epoch) for epoch in range(2)):
        copies += own.batch(texts, range(len(texts)), own.drawn_levels(len(texts), 1))
    grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True, min_df=2)
    model = make_pipeline(grams, LinearSVC(C=0.3, random_state=0)).fit(copies, list(labels) * 3)
    return Predictor(model.predict, set(labels))
