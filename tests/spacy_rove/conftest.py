import pytest
import spacy
from spacy.tokens import Doc
from spacy.training import Example


@pytest.fixture
def annotated(trips):
    """Makes Docs with every annotation that the stock components learn."""

    def annotated(nlp):
        docs = []
        for row in trips:
            words = row["tokens"]
            verb = next(i for i, word in enumerate(words) if word in ("went", "visited", "flew"))
            deps = ["left"] * verb + ["ROOT"] + ["right"] * (len(words) - verb - 1)
            doc = Doc(
                nlp.vocab, words, ents=row["tags"], heads=[verb] * len(words), deps=deps,
                tags=["NAME" if word.istitle() else "WORD" for word in words],
            )  # fmt: skip
            doc.cats = {"air": float("flew" in words), "land": float("flew" not in words)}
            docs.append(doc)
        return docs

    return annotated


@pytest.fixture
def examples_for(annotated):
    return lambda nlp: [Example(Doc(nlp.vocab, [t.text for t in d]), d) for d in annotated(nlp)]


@pytest.fixture
def nlp():
    spacy.util.fix_random_seed(0)
    return spacy.blank("en")
