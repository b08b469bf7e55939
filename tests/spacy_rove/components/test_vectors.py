import numpy as np
import pytest
import spacy
from numpy.testing import assert_allclose

from hf_rove import RoveModel

TEXT = "the restaurant was great"


@pytest.fixture
def add(nlp, checkpoint):
    config = {"checkpoint": str(checkpoint), "precision": "float32"}
    return lambda **where: nlp.add_pipe("rove_vectors", config=config, **where)


def test_similarity_survives_typos(nlp):
    nlp.add_pipe("rove_vectors")
    clean, typed, other = nlp.pipe([TEXT, "the restuarant was graet", "my invoice is overdue"])
    for part in (lambda doc: doc, lambda doc: doc[1:3], lambda doc: doc[1]):
        assert part(clean).similarity(part(typed)) > 0.8
        assert part(clean).similarity(part(other)) < 0.4


def test_a_docs_vector_points_as_encodes_does(nlp, add, checkpoint):
    add()
    doc = nlp(TEXT)
    expected = RoveModel.from_pretrained(checkpoint).encode(TEXT)
    assert_allclose(doc.vector / doc.vector_norm, expected, atol=1e-5)
    assert nlp("").similarity(doc) == 0


def test_vectors_follow_merged_tokens(nlp, add):
    add()
    doc = nlp(TEXT)
    span, last = doc[:2].vector, doc[-1].vector
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
    assert_allclose([doc[0].vector, doc[-1].vector], [span, last])


def test_other_components_are_undisturbed(nlp, add, examples_for):
    nlp.add_pipe("tok2vec")
    listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": 96, "upstream": "*"}
    nlp.add_pipe("tagger", config={"model": {"tok2vec": listener}})
    nlp.initialize(lambda: examples_for(nlp))
    before = nlp(TEXT)
    add(before="tagger")
    after = nlp(TEXT)
    assert np.array_equal(after.tensor, before.tensor)
    assert after.vector.shape == (32,)


@pytest.mark.parametrize("static", [False, True])
def test_two_processes(nlp, add, static):
    if static:
        nlp.vocab.set_vector("great", np.ones(3))
    add()
    own, (other, _) = nlp(TEXT), nlp.pipe([TEXT, ""], n_process=2)
    assert_allclose(other._.rove_vectors, [token.vector for token in own], atol=1e-5)
    if not static:
        assert_allclose([other.vector, other[1].vector], [own.vector, own[1].vector], atol=1e-5)


def test_a_saved_pipeline_holds_the_weights(nlp, add, checkpoint, tmp_path):
    add()
    nlp.to_disk(tmp_path / "nlp")
    (checkpoint / "model.safetensors").unlink()
    assert np.array_equal(spacy.load(tmp_path / "nlp")(TEXT).vector, nlp(TEXT).vector)
