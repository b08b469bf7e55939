"""The thesis's sentiment classifier: naive Bayes on a text's vector."""

from collections.abc import Collection

from datasets import Dataset
from sklearn.naive_bayes import GaussianNB

from hf_rove.evaluation import Predictor


def naive_bayes(
    model: Predictor, train: Dataset, positive: Collection[str], negative: Collection[str] = ()
) -> Predictor:
    """Gives the log odds of `positive`, against `negative` or else all other labels."""
    rows = [r for r in train.to_list() if not negative or r["label"] in (*positive, *negative)]
    vectors = model.predict([row["text"] for row in rows])
    bayes = GaussianNB().fit(vectors, [row["label"] in positive for row in rows])
    return Predictor(lambda texts: bayes.predict_joint_log_proba(model.predict(texts)) @ [-1, 1])
