import shutil
import subprocess
import sys

import numpy as np
import pytest
import spacy
from spacy.cli.train import train
from spacy.tokens import Doc, DocBin
from thinc.api import Adam, Config

from spacy_rove.layers import shim_of

SCORES = {"textcat": "cats_macro_f", "ner": "ents_f", "tagger": "tag_acc", "parser": "dep_uas"}
LISTENER = {"@architectures": "spacy.Tok2VecListener.v1", "width": 32, "upstream": "*"}
TWO_PROCESSES = """
import sys, spacy
spacy.blank("en")
assert not any(name.startswith("hf_rove") for name in sys.modules)
nlp = spacy.load(sys.argv[1])
import torch
torch.set_num_threads(2)
torch.ones(2000, 2000).softmax(1)
texts = ["Anna flew to Paris today", ""] * 40
one, two = ([doc.ents and doc.ents[0].text for doc in nlp.pipe(texts, n_process=n)] for n in (1, 2))
assert one == two == ["Anna", ()] * 40
"""


@pytest.fixture
def tok2vec(small):
    return {"@architectures": "rove.Tok2Vec.v1", "width": 32, "settings": small}


@pytest.fixture
def spacy_train(nlp, annotated, tmp_path):
    """Runs `spacy train` on `nlp`'s config."""

    def run(**overrides):
        docs = [*annotated(nlp), Doc(nlp.vocab, ["zorblax"])]
        DocBin(docs=docs).to_disk(tmp_path / "docs.spacy")
        Config(nlp.config).to_disk(tmp_path / "config.cfg", interpolate=False)
        settings = {
            "paths.train": str(tmp_path / "docs.spacy"),
            "paths.dev": str(tmp_path / "docs.spacy"),
            "training.max_steps": 60,
            "training.eval_frequency": 60,
            "training.optimizer.learn_rate": 0.01,
        }
        train(tmp_path / "config.cfg", tmp_path, overrides=settings | overrides)
        return spacy.load(tmp_path / "model-last")

    return run


def rove_in(component):
    return next(shim_of(node).model for node in component.model.walk() if node.shims)


@pytest.mark.parametrize("shared", [True, False])
def test_the_stock_components_learn(nlp, tok2vec, spacy_train, shared, tmp_path):
    if shared:
        nlp.add_pipe("tok2vec", config={"model": tok2vec})
    for name in SCORES:
        nlp.add_pipe(name, config={"model": {"tok2vec": LISTENER if shared else tok2vec}})
    trained = spacy_train(**{"training.optimizer.use_averages": True})
    assert all(trained.meta["performance"][score] > 0.9 for score in SCORES.values())
    assert "zorblax" in rove_in(trained.pipeline[0][1]).words.lexicon.ids  # from the last row
    assert len(trained("")) == 0
    assert len(trained("x" * 100_000 + " 😀")) == 2
    if shared:
        command = [sys.executable, "-c", TWO_PROCESSES, tmp_path / "model-last"]
        subprocess.run(command, check=True, timeout=200)


@pytest.mark.parametrize("frozen", [True, False])
def test_a_pipeline_outlives_its_checkpoint(nlp, spacy_train, build, checkpoint, tmp_path, frozen):
    layer = {"@architectures": "rove.Tok2Vec.v1", "width": 32, "precision": "float32"}
    layer |= {"checkpoint": str(checkpoint), "frozen": frozen}
    nlp.add_pipe("tagger", config={"model": {"tok2vec": layer}})
    spacy_train()
    shutil.rmtree(checkpoint)
    trained = spacy.load(tmp_path / "model-last")
    assert trained.meta["performance"]["tag_acc"] > 0.8
    before, after = (m.encode(["Anna went"]) for m in (build(), rove_in(trained.pipeline[0][1])))
    assert np.array_equal(before, after) == frozen


@pytest.mark.parametrize("factory", ["textcat", "textcat_multilabel"])
def test_the_textcat_architecture_learns(nlp, small, spacy_train, factory):
    layer = {"@architectures": "rove.TextCat.v1", "exclusive_classes": factory == "textcat"}
    nlp.add_pipe(factory, config={"model": layer | {"settings": small}})
    trained = spacy_train()
    assert trained("Clara flew to Oslo").cats["air"] > 0.8
    assert trained("Clara visited Oslo").cats["air"] < 0.2


def test_spacys_dropout_and_averages_reach_the_weights(nlp, tok2vec, examples_for):
    tagger = nlp.add_pipe("tagger", config={"model": {"tok2vec": tok2vec}})
    examples, optimizer = examples_for(nlp), Adam(0.01, use_averages=True)
    nlp.initialize(lambda: examples)
    for _ in range(12):
        nlp.update(examples, sgd=optimizer)
    losses = {
        drop: {nlp.update(examples, drop=drop, sgd=False)["tagger"] for _ in range(2)}
        for drop in (0.0, 0.5)
    }
    assert (len(losses[0.0]), len(losses[0.5])) == (1, 2)
    own = rove_in(tagger).encode("Anna went")
    with nlp.use_params(optimizer.averages):
        assert not np.allclose(rove_in(tagger).encode("Anna went"), own, atol=1e-4)
    assert np.array_equal(rove_in(tagger).encode("Anna went"), own)


def test_a_replaced_listener_trains_apart(nlp, tok2vec, examples_for):
    shared = nlp.add_pipe("tok2vec", config={"model": tok2vec})
    tagger = nlp.add_pipe("tagger", config={"model": {"tok2vec": LISTENER}})
    examples = examples_for(nlp)
    optimizer = nlp.initialize(lambda: examples)
    nlp.replace_listeners("tok2vec", "tagger", ["model.tok2vec"])
    before = rove_in(shared).encode("Anna went")
    assert np.array_equal(rove_in(tagger).encode("Anna went"), before)
    for _ in range(2):  # the tagger starts at zero, so its first step sends no gradient down
        nlp.update(examples, sgd=optimizer, exclude=["tok2vec"])
    assert np.array_equal(rove_in(shared).encode("Anna went"), before)
    assert not np.allclose(rove_in(tagger).encode("Anna went"), before, atol=1e-4)
    assert len({n.shims[0].id for p in (shared, tagger) for n in p.model.walk() if n.shims}) == 2


def test_a_width_that_is_not_the_checkpoints_is_named(nlp, checkpoint):
    layer = {"@architectures": "rove.Tok2Vec.v1", "checkpoint": str(checkpoint)}
    nlp.add_pipe("tok2vec", config={"model": layer})
    with pytest.raises(ValueError, match="set width = 32"):
        nlp.initialize()


@pytest.mark.parametrize(
    "settings",
    [
        {"preset": "char_cnn"},
        {"preset": "char_cnn_word_rnn"},
        {"preset": "thesis", "encoder": "bilstm"},
    ],
)
def test_the_thesiss_systems_learn_and_reload_from_a_config(nlp, examples_for, settings, tmp_path):
    model = {"@architectures": "rove.TextCat.v1", "settings": settings | {"hidden_size": 16}}
    nlp.add_pipe("textcat", config={"model": model})
    examples = examples_for(nlp)
    optimizer = nlp.initialize(lambda: examples)
    optimizer.learn_rate = 0.01
    losses = [nlp.update(examples, sgd=optimizer)["textcat"] for _ in range(25)]
    assert losses[-1] < losses[0] / 2
    nlp.to_disk(tmp_path)
    assert spacy.load(tmp_path)("Anna flew").cats == nlp("Anna flew").cats
