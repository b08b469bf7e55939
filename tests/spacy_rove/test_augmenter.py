import pytest
import spacy
from spacy.tokens import Doc, Span
from spacy.training import Example

from hf_rove.noise import edit_rate

ATTRS = ["TAG", "POS", "MORPH", "LEMMA", "HEAD", "DEP", "SENT_START"]
ATTRS += ["ENT_IOB", "ENT_TYPE", "ENT_KB_ID"]


@pytest.fixture(scope="module")
def nlp():
    return spacy.blank("en")


@pytest.fixture
def example(nlp):
    doc = Doc(
        nlp.vocab,
        words=["Alice", "does", "n't", "visit", "New", "York", ".", "Nobody", "minds"],
        spaces=[True, False, True, True, True, False, True, True, False],
        tags=["NNP", "VBZ", "RB", "VB", "NNP", "NNP", ".", "NN", "VBZ"],
        pos=["PROPN", "AUX", "PART", "VERB", "PROPN", "PROPN", "PUNCT", "PRON", "VERB"],
        morphs=["Number=Sing", *[""] * 8],
        lemmas=["Alice", "do", "not", "visit", "New", "York", ".", "nobody", "mind"],
        heads=[3, 3, 3, 3, 5, 3, 3, 8, 8],
        deps=["nsubj", "aux", "neg", "ROOT", "compound", "dobj", "punct", "nsubj", "ROOT"],
    )
    doc.set_ents([Span(doc, 4, 6, "GPE", kb_id="Q60")], missing=[doc[0:1]])
    doc.spans["sc"] = [Span(doc, 0, 4, "A", span_id="x"), Span(doc, 3, 6, "B")]
    doc.cats = {"travel": 1.0}
    return Example(nlp.make_doc(doc.text), doc)


def make(**settings):
    return spacy.registry.resolve({"a": {"@augmenters": "rove.noise.v1", **settings}})["a"]


def spans(doc):
    return [(span.start, span.end, span.label_, span.id_) for span in doc.spans["sc"]]


@pytest.mark.parametrize("kinds", ["default", "broad", ["delete"], {"split": 1, "join": 2}])
def test_every_annotation_is_kept(nlp, example, kinds):
    text = example.text
    results = make(level=0.9, share=1.0, kinds=kinds).batch(nlp, [example] * 60)
    assert len({result.text for result in results}) > 20
    assert example.reference.text == example.predicted.text == text
    for result in results:
        assert result.predicted.text == result.reference.text
        assert (result.reference.to_array(ATTRS) == example.reference.to_array(ATTRS)).all()
        assert spans(result.reference) == spans(example.reference)
        assert result.reference.cats == {"travel": 1.0}
        assert not result.predicted.has_annotation("TAG")
        assert len(result.get_aligned("TAG")) == len(result.predicted)


def test_sentence_starts_and_missing_entities_without_a_parse(nlp):
    doc = Doc(nlp.vocab, words=["first", "words", "other", "words"], sent_starts=[1, -1, 1, 0])
    for result in make(share=1.0).batch(nlp, [Example(doc.copy(), doc)] * 20):
        assert [token.is_sent_start for token in result.reference] == [True, False, True, None]
        assert result.get_aligned_ner() == [None] * 4


def test_entities_follow_splits(nlp, example):
    results = make(level=0.6, share=1.0, kinds=["split"]).batch(nlp, [example] * 30)
    assert any(len(result.predicted) > len(example.predicted) for result in results)
    for result in results:
        tagged = zip(result.predicted, result.get_aligned_ner(), strict=True)
        assert "".join(t.text for t, tag in tagged if tag and tag.endswith("GPE")) == "NewYork"


def test_greek_capitals_stay_aligned_through_splits(nlp):
    example = Example(nlp.make_doc("ΚΟΣΜΟΣ ΑΣΤΡΟ"), nlp.make_doc("ΚΟΣΜΟΣ ΑΣΤΡΟ"))
    for result in make(level=0.9, share=1.0, kinds="split,join").batch(nlp, [example] * 30):
        assert len(result.alignment.x2y.lengths) == len(result.predicted)


def test_norms_never_reveal_the_clean_word(nlp, example):
    for result in make(share=1.0).batch(nlp, [example] * 30):
        for clean, noisy in zip(example.predicted, result.predicted, strict=True):
            same = clean.text == noisy.text
            assert noisy.norm_ == (clean.norm_ if same else nlp.vocab[noisy.text].norm_)


def test_extension_attributes_follow_their_tokens(nlp, example):
    example.reference.user_data["._.", "mark", example.reference[7].idx, None] = 7
    for result in make(level=0.9, share=1.0).batch(nlp, [example] * 10):
        assert result.reference.user_data == {("._.", "mark", result.reference[7].idx, None): 7}


def test_calls_are_fresh_seeded_and_equal_to_a_batch(nlp, example):
    augmenter = make(seed=3)
    texts = [result.text for _ in range(1000) for result in augmenter(nlp, example)]
    assert texts == [result.text for result in make(seed=3).batch(nlp, [example] * 1000)]
    assert texts != [result.text for result in make(seed=4).batch(nlp, [example] * 1000)]
    assert edit_rate([example.text] * 1000, texts) == pytest.approx(0.5 * 0.15, rel=0.12)


def test_entities_can_be_protected(nlp, example):
    results = make(level=0.9, share=1.0, protect=["entities", "minds"]).batch(nlp, [example] * 20)
    assert {(r.reference.ents[0].text, r.reference[8].text) for r in results} == {
        ("New York", "minds")
    }


def test_rewording_serves_categories_and_refuses_token_labels(nlp, example):
    class Reverse:
        def augment(self, text):
            return [" ".join(text.split()[::-1])]

    augmenter = spacy.registry.augmenters.get("rove.noise.v1")(1.0, 1.0, augmenter=Reverse())
    plain = Example.from_dict(nlp.make_doc("good old film"), {"cats": {"good": 1.0}})
    results = augmenter.batch(nlp, [plain] * 20)
    assert {result.text for result in results} == {"good old film", "film old good"}
    assert all(result.reference.cats == {"good": 1.0} for result in results)
    with pytest.raises(ValueError, match="labels cannot follow"):
        augmenter.batch(nlp, [example] * 20)


def test_empty_doc_and_wrong_share(nlp):
    empty = Example(nlp.make_doc(""), nlp.make_doc(""))
    assert list(make(share=1.0)(nlp, empty)) == [empty]
    with pytest.raises(ValueError, match="share 50 is outside 0 to 1; for 50%, pass 0.5"):
        make(share=50.0)
