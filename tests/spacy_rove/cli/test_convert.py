from collections import Counter

import pytest
import spacy
from spacy.tokens import Doc, DocBin
from spacy.training.converters import conllu_to_docs
from typer.testing import CliRunner

from spacy_rove.cli import app
from spacy_rove.data import read, read_docs

TREE = """# text = Ed sings.
1\tEd\tEd\tPROPN\tNNP\tNumber=Sing\t2\tnsubj\t_\t_
2\tsings\tsing\tVERB\tVBZ\t_\t0\troot\t_\tSpaceAfter=No
3\t.\t.\tPUNCT\t.\t_\t2\tpunct\t_\t_
"""


@pytest.fixture
def convert(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def convert(files, *arguments):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(content)
        arguments = ["convert", "--output", "out", "--lang", "xx", *arguments]
        CliRunner().invoke(app, arguments, catch_exceptions=False)
        return {path.stem: read_docs(path) for path in (tmp_path / "out").glob("*.spacy")}

    return convert


def test_a_stratified_dev_set_is_held_out(convert):
    rows = "".join(f"row {i};{'NA' if i < 30 else '007'}\n" for i in range(40))
    docs = convert({"a.csv": rows}, "a.csv", "--column", "text=1", "--column", "label=2")
    assert Counter(max(doc.cats, key=doc.cats.get) for doc in docs["dev"]) == {"NA": 3, "007": 1}
    assert sorted(int(doc[1].text) for doc in docs["train"] + docs["dev"]) == list(range(40))
    assert set(docs) == {"train", "dev"}


def test_all_splits_of_a_folder_get_all_classes(convert, caplog):
    files = {"in/train.csv": "text,labels\na,x|y\nb,", "in/valid.csv": "text,label\nc,z"}
    docs = convert(files | {"more.csv": "text,label\nd,x"}, "in", "--test", "more.csv")
    assert {split: [list(d.cats.values()) for d in docs[split]] for split in docs} == {
        "train": [[1, 1, 0], [0, 0, 0]],
        "dev": [[0, 0, 1]],
        "test": [[1, 0, 0]],
    }
    assert "which train lacks: ['z']" in caplog.text
    assert read("out")["labels"] == [["x", "y"], []]
    assert read("out", split="dev").to_list() == [{"text": "c", "label": "z"}]


def test_entities_and_missing_tags_survive_the_round_trip(convert):
    content = "New I-LOC\nYork I-LOC\nor -\nnot O\n"
    [doc] = convert({"a.conll": content}, "a.conll", "--dev-share", "0")["train"]
    assert [token.ent_iob_ for token in doc] == ["B", "I", "", "O"]
    assert read("out/train.spacy")["tags"] == [["B-LOC", "I-LOC", "-", "O"]]


def test_a_treebank_agrees_with_spacys_converter(convert):
    [doc] = convert({"a.conllu": TREE}, "a.conllu", "--dev-share", "0")["train"]
    [expected] = conllu_to_docs(TREE, n_sents=1, no_print=True)
    attributes = ["ORTH", "SPACY", "LEMMA", "POS", "TAG", "HEAD", "DEP"]
    assert doc.to_array(attributes).tolist() == expected.to_array(attributes).tolist()
    for column in ("tokens", "heads", "deps", "feats", "xpos"):
        assert read("out")[column][:] == read("a.conllu")[column][:]


def test_docs_pass_through_with_all_their_annotation(convert):
    docs = [Doc(spacy.vocab.Vocab(), ["a-b", str(i)], tags=["X", "Y"]) for i in range(10)]
    for doc in docs:
        doc.cats, doc.spans["key"] = {"x": 0.75}, [doc[:1]]
    DocBin(docs=docs).to_disk("a.spacy")
    [doc] = convert({}, "a.spacy", "--test-share", "0.2")["dev"]
    assert (doc.cats, doc.spans["key"][0].text, doc[1].tag_) == ({"x": 0.75}, "a-b", "Y")


@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        ({"a.csv": "text1,text2,label\na,b,1"}, ["a.csv"], "these rows are pairs"),
        ({"a.spacy": "text"}, ["a.spacy"], "not a whole .spacy file"),
        ({"out/train.csv": "text\na"}, ["out"], "would write into out"),
        ({}, ["a.csv", "--column", "text"], "as in --column text=review"),
        ({}, ["a.csv", "--lang", "english!"], "cannot use --lang"),
    ],
)
def test_bad_input_is_explained(convert, files, arguments, message):
    with pytest.raises(ValueError, match=message):
        convert(files, *arguments)
