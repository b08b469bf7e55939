import pytest
import spacy
from spacy.tokens import DocBin
from spacy.training.initialize import init_nlp
from spacy.training.loop import train

from spacy_rove.augmenter import create_noise_augmenter
from spacy_rove.corpus import create_corpus, training_docs

TEXTS = [f"another ordinary sentence {i}" for i in range(130)]
BY_SEQUENCE = {"@batchers": "spacy.batch_by_sequence.v1", "size": 50, "get_length": None}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    docs = list(spacy.blank("en").pipe(TEXTS))
    for i, doc in enumerate(docs):
        doc.cats = {str(i): 1.0}
    path = tmp_path_factory.mktemp("corpus") / "train.spacy"
    DocBin(docs=docs).to_disk(path)
    return path


@pytest.fixture
def config(path):
    nlp = spacy.blank("en")
    bow = {"@architectures": "spacy.TextCatBOW.v3", "length": 64, "ngram_size": 1}
    bow |= {"exclusive_classes": True, "no_output_layer": False}
    nlp.add_pipe("textcat", config={"model": bow})
    config = nlp.config
    config["paths"].update(train=str(path), dev=str(path))
    config["corpora"]["train"] = {
        "@readers": "rove.Corpus.v1",
        "path": "${paths.train}",
        "augmenter": {"@augmenters": "rove.noise.v1", "share": 1.0},
    }
    batcher = {"@batchers": "rove.fresh_noise.v1", "batcher": BY_SEQUENCE}
    config["training"].update(max_epochs=3, batcher=batcher)
    return config


def train_and_record(config):
    nlp, seen = init_nlp(config), []
    nlp.update = lambda examples, losses, **_: (seen.extend(examples), losses.update(textcat=0))
    train(nlp)
    return nlp, [example.text for example in seen]


def test_training_has_all_labels_fresh_epochs_and_an_end(config):
    nlp, texts = train_and_record(config)
    assert len(nlp.get_pipe("textcat").labels) == len(TEXTS)
    assert len(texts) == 3 * len(TEXTS)
    epochs = [texts[i : i + len(TEXTS)] for i in range(0, len(texts), len(TEXTS))]
    orders = [tuple(int(text.split()[-1]) for text in epoch) for epoch in epochs]
    assert all(sorted(order) == list(range(len(TEXTS))) for order in orders)
    assert len(set(orders)) == 3
    assert len(set(epochs[0]) & set(epochs[1])) < 15
    assert texts == train_and_record(config)[1]


@pytest.mark.parametrize(
    ("setting", "message"),
    [({"max_epochs": -1}, "labels from 100 examples"), ({"batcher": BY_SEQUENCE}, "same noise")],
)
def test_configs_that_would_fail_silently_are_refused(config, setting, message):
    config["training"].update(setting)
    with pytest.raises(ValueError, match=message):
        init_nlp(config)


def test_each_direct_call_is_a_fresh_pass(path):
    nlp, corpus = spacy.blank("en"), create_corpus(path, create_noise_augmenter(share=1.0))
    first, second = ([example.text for example in corpus(nlp)] for _ in range(2))
    assert len(first) == len(second) == len(TEXTS)
    assert len(set(first) & set(second)) < 15


def test_other_augmenters_work(path):
    corpus = create_corpus(path, lambda nlp, example: [example, example])
    assert sorted(example.text for example in corpus(spacy.blank("en"))) == sorted(TEXTS * 2)


@pytest.mark.parametrize("reader", ["rove.Corpus.v1", "spacy.Corpus.v1"])
def test_training_docs_are_whole_and_clean(config, reader):
    config["corpora"]["train"]["@readers"] = reader
    if reader.startswith("spacy"):
        config["corpora"]["train"]["gold_preproc"] = False
    config["paths"]["dev"] = None
    nlp = spacy.util.load_model_from_config(config)
    assert [doc.text for doc in training_docs(nlp)] == TEXTS


def test_missing_data(tmp_path):
    assert training_docs(spacy.blank("en")) == []
    with pytest.raises(ValueError, match="found no Docs at .*absent.spacy"):
        create_corpus(tmp_path / "absent.spacy")(spacy.blank("en"))
