import pytest
import spacy
from spacy.matcher import Matcher


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.blank("en")
    nlp.add_pipe("rove_normalizer", first=True)
    return nlp


def changes(doc):
    plain = spacy.blank("en")(doc.text)
    return {a.text: a.norm_ for a, b in zip(doc, plain, strict=True) if a.norm_ != b.norm_}


def test_typos_get_their_words_and_the_text_stays(nlp):
    text = "I recieved teh wrong pakage  sooo late"
    doc = nlp(text)
    assert changes(doc) == {"recieved": "received", "teh": "the", "pakage": "package", "sooo": "so"}
    matcher = Matcher(nlp.vocab)
    matcher.add("mistake", [[{"NORM": "wrong"}, {"NORM": "package"}]])
    assert (doc.text, [s.text for s in matcher(doc, as_spans=True)]) == (text, ["wrong pakage"])


@pytest.mark.parametrize(
    "text",
    [
        "We met Jhon Smiht at the station.",
        "See https://exmaple.com/abuot or write to @suport and teh@exmaple.com",
        "I can't, and I'm gonna say so cos it's true.",
        "The simplifications of chapter viii are on the www.",
        "",
    ],
)
def test_names_addresses_and_exceptions_stay(nlp, text):
    assert changes(nlp(text)) == {}


def test_context_decides(nlp):
    assert changes(nlp("a letter fom my bank")) == {"fom": "from"}
    assert changes(nlp("please fill in this fom")) == {"fom": "form"}


def test_own_words_are_kept_found_and_saved(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("rove_normalizer", config={"words": ["Acount"]}).add_words(["zorblaxify"])
    nlp.to_disk(tmp_path)
    for pipeline in (nlp, spacy.load(tmp_path)):
        assert changes(pipeline("please zorblaxfy my acount")) == {"zorblaxfy": "zorblaxify"}
