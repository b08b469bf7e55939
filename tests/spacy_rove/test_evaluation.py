import numpy as np
import pytest
import spacy

import hf_rove.evaluation
from spacy_rove.evaluation import evaluate_models

NAMES = {
    "tokens": [["in", "New", "York", "U.S.-made", "cars"], []],
    "tags": [["O", "B-LOC", "I-LOC", "B-MISC", "O"], []],
}


@pytest.fixture
def nlp():
    nlp = spacy.blank("en")
    patterns = [
        {"label": "LOC", "pattern": "New York"},
        {"label": "MISC", "pattern": [{"ORTH": "U.S.-made"}]},
    ]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    nlp.add_pipe("merge_entities")
    return nlp


def test_entities_are_scored_on_the_datas_tokens_though_the_pipeline_merges_them(nlp):
    results = evaluate_models({"nlp": nlp}, NAMES, levels=[0.5], repeats=1, breakdown=False)
    assert results.score("nlp", 0) == 1 > results.score("nlp", 0.5)


@pytest.mark.parametrize("tagset, tag", [("upos", "PROPN"), ("xpos", "NNP")])
def test_tags(nlp, tagset, tag):
    nlp.add_pipe("attribute_ruler").add([[{"ENT_TYPE": "LOC"}]], {"POS": "PROPN", "TAG": "NNP"})
    data = {"tokens": [["in", "New", "York", "now"]], tagset: [["X", tag, tag, "X"]]}
    results = evaluate_models({"nlp": nlp}, data, levels=[0], task="tagging", tagset=tagset)
    assert results.score("nlp", 0) == 0.5


def test_similarity_uses_doc_vector(nlp):
    data = {"text1": ["cat", "cat", "cat"], "text2": ["dog", "car", ""], "label": [3.0, 2.0, 1.0]}
    with pytest.raises(ValueError, match="no doc.vector"):
        evaluate_models(nlp, data)
    for word, vector in {"cat": [1, 0], "dog": [3, 1], "car": [1, 3]}.items():
        nlp.vocab.set_vector(word, np.array(vector, "f"))
    assert evaluate_models({"nlp": nlp}, data, levels=[0]).score("nlp", 0) == pytest.approx(1)


def test_a_pipeline_for_another_task_is_refused(nlp):
    with pytest.raises(ValueError, match="predicts nothing"):
        evaluate_models(nlp, {"text": ["a", "b"], "label": ["x", "y"]})
    with pytest.raises(ValueError, match="use spacy_rove.evaluation"):
        hf_rove.evaluation.evaluate_models(nlp, NAMES)
