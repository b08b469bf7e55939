from pathlib import Path

import pytest
import spacy
from spacy.tokens import Doc
from typer.testing import CliRunner

from spacy_rove.cli import app
from spacy_rove.evaluation import evaluate_models

REVIEWS = Path(__file__).parents[3] / "projects" / "aspects" / "sample" / "reviews.txt"
NAMED = ["--aspect", "Food=food,dish,delicious", "--aspect", "Staff=staff,service,waiter"]
TEXT = "The pizaa was delicous. Our watier was very rude."


def train(folder, *options):
    command = ["train", "aspects", "--train", str(REVIEWS), "--output", str(folder), *options]
    return CliRunner().invoke(app, command)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("aspects")
    assert train(folder, *NAMED).exit_code == 0
    return folder


def test_sentences_get_aspects_and_words(folder):
    nlp = spacy.load(folder)
    doc = nlp(TEXT)
    assert [sentence._.aspect for sentence in doc.sents] == ["Food", "Staff"]
    assert [span.label_ for span in doc.spans["aspects"]] == ["Food", "Staff"]
    assert set(list(doc.sents)[1]._.aspect_words) == {"watier", "rude"}
    assert doc.cats == pytest.approx({"Food": 4 / 9, "Staff": 5 / 9}, abs=0.05)
    for empty in nlp.pipe(["", " \n", "..."]):
        assert (empty.cats, len(empty.spans["aspects"])) == ({"Food": 0, "Staff": 0}, 0)


def test_a_pipelines_sentences_and_scores_are_kept(folder):
    nlp = spacy.blank("en")
    nlp.add_pipe("rove_aspects", source=spacy.load(folder))
    doc = Doc(nlp.vocab, ["tasty", "food", "rude", "waiter"], sent_starts=[True, False] * 2)
    doc.cats = {"Food": 0.125, "urgent": 1.0}
    nlp(doc)
    assert [sentence._.aspect for sentence in doc.sents] == ["Food", "Staff"]
    assert doc.cats == {"Food": 0.125, "urgent": 1.0, "Staff": doc._.aspects["Staff"]}


def test_what_fits_no_aspect_can_be_left_out(folder):
    nlp = spacy.load(folder, config={"components.rove_aspects.leave_out": True})
    doc = nlp("It rained on Tuesday. The food was delicious.")
    assert [sentence._.aspect for sentence in doc.sents] == [None, "Food"]


def test_evaluation_keeps_the_rows_with_one_aspect(folder, tmp_path):
    labels = [["Food"], ["Staff", "Price"], ["Staff"], ["Food", "Staff"], ["Price"]]
    data = {"text": ["tasty food", "rude waiter", "a nice dish", "both", "cheap"], "labels": labels}
    spacy.load(folder).get_pipe("rove_aspects").rove.save_pretrained(tmp_path)
    results = evaluate_models(
        {"spaCy": folder, "transformers": tmp_path}, data, task="aspects", levels=[0],
        aspects=["Food", "Staff"],
    )  # fmt: skip
    assert (results.rows, results.metric) == (3, "weighted_f1")
    assert results.score("spaCy", 0) == results.score("transformers", 0) == pytest.approx(2 / 3)


def test_discovered_aspects_do_not_follow_the_seed(tmp_path):
    printed = [train(tmp_path / n, "--n-aspects", "3", "--seed", n).output for n in "01"]
    first, second = (spacy.load(tmp_path / n)(TEXT).cats for n in "01")
    assert list(first) == list(second)
    assert all(f"{name} (" in printed[0] for name in first)


def test_mistakes_are_explained(tmp_path):
    assert "named twice" in str(train(tmp_path, *NAMED, "--aspect", "food=soup").exception)
    nlp = spacy.blank("en")
    nlp.add_pipe("rove_aspects")
    with pytest.raises(ValueError, match="rove train aspects"):
        nlp("text")
