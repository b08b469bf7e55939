import os
import random
from pathlib import Path

import pytest
import torch
from hypothesis import HealthCheck, settings
from transformers import BertConfig, BertModel, BertTokenizer

import hf_rove

settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None)
settings.register_profile(
    "fuzz", max_examples=500, deadline=None, suppress_health_check=HealthCheck
)
settings.load_profile("quick")

# numba's cache has no lock, so each worker compiles into its own.
if worker := os.environ.get("PYTEST_XDIST_WORKER"):
    os.environ["NUMBA_CACHE_DIR"] = str(Path(__file__).parents[1] / ".pytest_cache" / worker)

NAMES = {"PER": ["Anna", "Boris Petrov", "Clara", "Dmitri"], "LOC": ["Paris", "New York", "Oslo"]}
TOPICS = {
    "billing": ["invoice", "payment", "refund", "charge"],
    "bug": ["crash", "error", "freeze", "glitch"],
    "shipping": ["parcel", "courier", "delivery", "package"],
}
FILLERS = ["the", "my", "about", "please", "check", "today", "again", "this"]


@pytest.fixture(scope="session")
def tickets():
    """Rows whose class is given away by one word."""
    draw = random.Random(0)
    rows = []
    for label in [*TOPICS] * 30:
        words = [*draw.sample(FILLERS, 3), draw.choice(TOPICS[label])]
        rows.append({"text": " ".join(draw.sample(words, 4)), "label": label})
    return rows


@pytest.fixture(scope="session")
def trips():
    """Rows with a person and a place."""
    draw = random.Random(0)
    rows = []
    for _ in range(60):
        parts = [
            (draw.choice(NAMES["PER"]), "PER"),
            (draw.choice(["went to", "visited", "flew to"]), None),
            (draw.choice(NAMES["LOC"]), "LOC"),
            (draw.choice(FILLERS), None),
        ]
        tagged = [
            (word, f"{'I' if i else 'B'}-{kind}" if kind else "O")
            for text, kind in parts
            for i, word in enumerate(text.split())
        ]
        rows.append({"tokens": [word for word, _ in tagged], "tags": [tag for _, tag in tagged]})
    return rows


@pytest.fixture(scope="session")
def small():
    return {"hidden_size": 32, "n_buckets": 512, "intermediate_size": 32}


@pytest.fixture(scope="session")
def build(small, tickets):
    """Makes a small model of any class, with a lexicon and random weights throughout."""

    def build(model_class=None, **changes):
        torch.manual_seed(0)
        defaults = {"rerank_after": 1, "pooling": "weighted"}
        model = (model_class or hf_rove.RoveModel)(hf_rove.RoveConfig(**small | defaults | changes))
        model.base_model.add_words([row["text"] for row in tickets] + ["man woman can men"])
        torch.nn.init.normal_(model.base_model.words.lexicon.vectors.weight, std=0.3)
        return model.eval()

    return build


@pytest.fixture(scope="session")
def shared_model(build):
    """For property tests, which must not change it."""
    return build()


@pytest.fixture
def checkpoint(build, tmp_path):
    build().save_pretrained(tmp_path / "checkpoint")
    return tmp_path / "checkpoint"


@pytest.fixture
def teacher(tickets, tmp_path):
    """A tiny random BERT, in place of a Hub encoder."""
    texts = [row["text"] for row in tickets]
    torch.manual_seed(0)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "##s", *sorted({*" ".join(texts).split()})]
    BertTokenizer({word: i for i, word in enumerate(words)}).save_pretrained(tmp_path / "teacher")
    sizes = {"hidden_size": 24, "num_hidden_layers": 1, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(words), **sizes)).save_pretrained(tmp_path / "teacher")
    return str(tmp_path / "teacher")
