from itertools import product

import pytest
import spacy
from spacy.tokens import Doc, DocBin
from typer.testing import CliRunner

from hf_rove.clauses import ClauseModel
from spacy_rove.cli import app

FRAMES = [
    (["cook", "guest"], ["eat", "taste"], ["soup", "bread", "apple"], ["kitchen"]),
    (["pilot", "mechanic"], ["repair", "start"], ["engine", "truck", "motor"], ["garage"]),
]
SYNTAX = {"heads": [1, 1, 1, 1, 3], "deps": ["nsubj", "ROOT", "dobj", "prep", "pobj"]}


def parsed(vocab, text):
    return Doc(vocab, text.split(), pos=["NOUN", "VERB", "NOUN", "ADP", "NOUN"], **SYNTAX)


def run(*arguments):
    return CliRunner().invoke(app, ["clauses", *map(str, arguments)], catch_exceptions=False).output


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, vocab = tmp_path_factory.mktemp("clauses"), spacy.blank("en").vocab
    texts = [f"{s} {v} {o} in {p}" for frame in FRAMES for s, v, o, p in product(*frame)][1:]
    DocBin(docs=[parsed(vocab, text) for text in texts * 9]).to_disk(folder / "parsed.spacy")
    (folder / "printed").write_text(run(folder / "parsed.spacy", "--output", folder, "--rank", 2))
    return folder


@pytest.fixture(scope="module")
def judge(folder):
    nlp = spacy.blank("en")
    nlp.add_pipe("rove_clauses", config={"path": str(folder)})
    return nlp


def plausibility(nlp, text):
    (clause,) = nlp(parsed(nlp.vocab, text))._.clauses
    return clause["plausibility"]


def test_the_command_prints_the_factors_and_counts_a_file_once(folder):
    first, second = (folder / "printed").read_text().splitlines()[2:4]
    assert "engine" in first and "soup" not in first and "soup" in second
    again = run(folder / "parsed.spacy", "--output", folder, "--rank", 2)
    assert "0 rows that were not yet counted\n207 clauses, 23 distinct" in again


def test_a_clause_has_its_slots(judge):
    (clause,) = judge(parsed(judge.vocab, "Cook eat soup in kitchen"))._.clauses
    assert clause["slots"] == {
        "verb": "eat",
        "subject": "cook",
        "object": "soup",
        "phrase": "in_kitchen",
    }
    assert clause["tokens"] == {"verb": 1, "subject": 0, "object": 2, "phrase": 4}
    assert judge("")._.clauses == []
    with pytest.raises(ValueError, match="no dependency parse"):
        judge("never parsed")


@pytest.mark.parametrize(
    ("fits", "jars"), [("soup", "truck"), ("suop", "engnie"), ("stew", "lorry")]
)
def test_known_misspelt_and_unseen_words_are_judged(judge, fits, jars):
    good, bad = (plausibility(judge, f"cook eat {word} in kitchen") for word in (fits, jars))
    assert good > 0.8 and good > bad


def test_it_suggests_fillers(judge):
    fillers = judge.get_pipe("rove_clauses").suggest({"verb": "repiar"}, "object", 3)
    assert {word for word, _ in fillers} == {"engine", "truck", "motor"}
    with pytest.raises(ValueError, match="no slot 'noun'"):
        judge.get_pipe("rove_clauses").suggest({"verb": "eat"}, "noun")


def test_a_saved_pipeline_needs_no_other_file(judge, tmp_path):
    judge.to_disk(tmp_path)
    loaded = spacy.load(tmp_path, config={"components.rove_clauses.path": "gone"})
    text = "pilot start lorry in garrage"
    assert plausibility(loaded, text) == plausibility(judge, text)


def test_bad_input_names_the_remedy(folder, tmp_path):
    (tmp_path / "plain.txt").write_text("This has no parse.\n")
    with pytest.raises(ValueError, match="needs --pipeline"):
        run(tmp_path / "plain.txt", "--output", tmp_path)
    with pytest.raises(ValueError, match="run `rove clauses` again"):
        ClauseModel.from_bytes((folder / "factors.safetensors").read_bytes()[:-9])
