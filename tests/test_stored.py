"""What each format version stored must load and answer alike for good. Never remake these files."""

import json
import shutil
from pathlib import Path

import pytest
import spacy

from hf_rove import RoveModel
from hf_rove.clauses import ClauseModel, ClauseStore


@pytest.mark.parametrize("folder", sorted(Path(__file__).parent.glob("stored/v*")), ids=str)
def test_stored_models_give_the_same_answers(folder):
    expected = json.loads((folder / "expected.json").read_bytes())
    vector = RoveModel.from_pretrained(folder / "checkpoint").encode(expected["text"])
    assert vector == pytest.approx(expected["vector"], abs=1e-4)
    doc = spacy.load(folder / "pipeline")(expected["text"])
    assert doc.cats == pytest.approx(expected["cats"], abs=1e-4)
    entities = {ent.text: ent._.confidence for ent in doc.ents}
    assert entities == pytest.approx(expected["entities"], abs=1e-4)


@pytest.mark.parametrize("folder", sorted(Path(__file__).parent.glob("stored/v*/clauses")), ids=str)
def test_stored_clauses_give_the_same_answers(folder, tmp_path):
    expected = json.loads((folder / "expected.json").read_bytes())
    given = ClauseModel.load(folder).plausibility([expected["clause"]])
    assert given == pytest.approx(expected["plausibility"], abs=1e-4)
    store = ClauseStore(shutil.copy(folder / "counts.sqlite", tmp_path))
    assert store.add_corpus(expected["rows"], list) == 0
    assert store.tensor().counts.sum() == len(expected["rows"])
