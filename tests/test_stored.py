"""What each format version stored must load and answer alike for good. Never remake these files."""

import json
from pathlib import Path

import pytest
import spacy

from hf_rove import RoveModel


@pytest.mark.parametrize("folder", sorted(Path(__file__).parent.glob("stored/v*")), ids=str)
def test_stored_models_give_the_same_answers(folder):
    expected = json.loads((folder / "expected.json").read_bytes())
    vector = RoveModel.from_pretrained(folder / "checkpoint").encode(expected["text"])
    assert vector == pytest.approx(expected["vector"], abs=1e-4)
    doc = spacy.load(folder / "pipeline")(expected["text"])
    assert doc.cats == pytest.approx(expected["cats"], abs=1e-4)
    entities = {ent.text: ent._.confidence for ent in doc.ents}
    assert entities == pytest.approx(expected["entities"], abs=1e-4)
