import pytest
import spacy
from spacy.tokens import Doc, DocBin
from thinc.api import Adam


@pytest.fixture
def teach(nlp, small):
    def teach(examples):
        nlp.add_pipe("rove_ner", config={"model": {"settings": small}})
        nlp.initialize(lambda: examples)
        optimizer = Adam(0.01)
        for _ in range(25):
            nlp.update(examples, sgd=optimizer, drop=0.1)

    return teach


def entities(doc):
    return [(ent.text, ent.label_) for ent in doc.ents]


def test_entities_and_confidences_survive_saving(nlp, teach, examples_for, tmp_path):
    teach(examples_for(nlp))
    nlp.to_disk(tmp_path)
    text = "Boris Petrov flew to New York"
    doc, again = nlp(text), spacy.load(tmp_path)(text)
    assert entities(doc) == entities(again) == [("Boris Petrov", "PER"), ("New York", "LOC")]
    (stored,) = DocBin(store_user_data=True, docs=[again]).get_docs(nlp.vocab)
    assert [ent._.confidence for ent in stored.ents] == [ent._.confidence for ent in doc.ents]
    assert all(0.9 < ent._.confidence <= 1 for ent in doc.ents)
    assert [entities(doc) for doc in nlp.pipe(["", " \n "])] == [[], []]


def test_missing_annotation_is_not_outside(nlp, teach, examples_for):
    examples = examples_for(nlp)
    for gold in (example.reference for example in examples[10:]):
        gold.set_ents(gold.ents[:1], missing=[gold[gold.ents[0].end :]])
    teach(examples)
    place = examples[0].reference.ents[1].text
    assert entities(nlp(f"Anna visited {place} today")) == [("Anna", "PER"), (place, "LOC")]


def test_a_rulers_entities_stay(nlp, teach, examples_for):
    teach(examples_for(nlp))
    patterns = [
        {"label": "TEAM", "pattern": "York", "id": "y"},
        {"label": "LOC", "pattern": "Anna"},
    ]
    nlp.add_pipe("entity_ruler", first=True).add_patterns(patterns)
    doc = nlp("Anna flew to York today")
    assert entities(doc) == [("Anna", "LOC"), ("York", "TEAM")]
    assert (doc.ents[1].id_, doc.ents[1]._.confidence) == ("y", None)
    assert entities(nlp("Clara visited York"))[0] == ("Clara", "PER")


def test_a_long_document_is_read_to_its_end(nlp, teach, examples_for):
    teach(examples_for(nlp))
    doc = nlp(Doc(nlp.vocab, ["Clara", "went", "to", "Oslo", "today"] * 3000))
    assert entities(doc[-5:]) == [("Clara", "PER"), ("Oslo", "LOC")]
