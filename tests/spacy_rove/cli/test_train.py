import json

import pytest
import spacy
from spacy.tokens import Doc
from typer.testing import CliRunner

from spacy_rove import training
from spacy_rove.cli import app
from spacy_rove.layers import shim_of


@pytest.fixture
def train(checkpoint, tmp_path):
    def train(task, rows, *options, init=checkpoint):
        (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        files = ["--train", tmp_path / "rows.jsonl", "--output", tmp_path / "out"]
        settings = ["--epochs", "6", "--learning-rate", "0.01", *(["--init", init] if init else [])]
        return CliRunner().invoke(app, ["train", task, *map(str, files + settings), *options])

    return train


def test_textcat_learns_a_product_name(train, tickets, tmp_path):
    rows = tickets + [{"text": f"my crashr {n}", "label": "product"} for n in range(30)]
    result = train("textcat", rows, "--learning-rate", "0.002", init=None)
    assert "language en, from rove-en" in result.output
    assert "30%" in result.output
    nlp = spacy.load(tmp_path / "out")
    answers = [max(d.cats, key=d.cats.get) for d in nlp.pipe(["my crashrr 5", "about my invoce"])]
    assert answers == ["product", "billing"]
    assert "crashr" in shim_of(nlp.get_pipe("textcat").model).model.rove.words.lexicon.ids


def test_several_labels_a_row(train, tickets, tmp_path):
    rows = [
        {"text": row["text"], "labels": [row["label"], *["polite"] * ("please" in row["text"])]}
        for row in tickets
    ]
    assert train("textcat", rows, "--epochs", "15").exit_code == 0
    cats = spacy.load(tmp_path / "out")("please check my invoice").cats
    assert [label for label in cats if cats[label] > 0.5] == ["billing", "polite"]


def test_ner_from_scratch(train, trips, tmp_path):
    assert train("ner", trips, "--learning-rate", "0.003", init="none").exit_code == 0
    nlp = spacy.load(tmp_path / "out")
    doc = nlp(Doc(nlp.vocab, ["Clara", "visitd", "New", "Yrok", "today"]))
    assert [(ent.text, ent.label_) for ent in doc.ents] == [("Clara", "PER"), ("New Yrok", "LOC")]


def test_an_existing_folder_is_left_alone(train, tickets, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "notes.txt").write_text("mine")
    assert "already exists" in str(train("textcat", tickets).exception)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["notes.txt"]


def test_an_interrupted_run_keeps_its_best(train, tickets, tmp_path, monkeypatch):
    on_step_end = training.KeepBest.on_step_end

    def interrupt(self, args, state, control, **_):
        if state.epoch > 2.5:
            raise KeyboardInterrupt
        on_step_end(self, args, state, control)

    monkeypatch.setattr(training.KeepBest, "on_step_end", interrupt)
    result = train("textcat", tickets)
    assert (result.exit_code, "The best model so far" in result.output) == (130, True)
    assert set(spacy.load(tmp_path / "out")("my invoice").cats) == {"billing", "bug", "shipping"}
