import csv
import gzip
import io
import json
import re
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import spacy
from spacy.tokens import Doc, DocBin
from typer.testing import CliRunner

from hf_rove.noise import EditTable, Noise
from spacy_rove.cli import app
from spacy_rove.data import read, read_docs

TREE = """# sent_id = 1
# text = «we» «do»«not».
1\t«we»\twe\tPRON\t_\t_\t2\tnsubj\t_\t_
2-3\t«do»«not»\t_\t_\t_\t_\t_\t_\t_\tSpaceAfter=No
2\t«do»\tdo\tAUX\t_\t_\t0\troot\t_\t_
3\t«not»\tnot\tPART\t_\t_\t2\tadvmod\t_\t_
4\t.\t.\tPUNCT\t_\t_\t2\tpunct\t_\t_

"""
# Noise may change what is in «», and nothing else.
FILES = {
    "a.csv": 'My title\r\nid;Text;label\r\n007;"«good» ""«food»""\n«here»";"NA"\r\n;;\r\n2;«bad»;x',
    "b.csv": 'text, note\n"«one», «two»",  "as, is"\n',
    "c.tsv": 'text1\ttext2\tscore\n"«no»," «he»\t«said»\t2.50\n"«it» «is»\t«so»\t1\n',
    "d.csv": "tokens,tags\n\"['«Anna»', '«sang»']\",B-PER O\n«Bob» «ran»,B-PER O\n",
    "a.jsonl": '{"n":1.10,"m":{"text":"as is"},  "text" : "«café» «open»" }\n\n{"text":null}\n',
    "a.json": '[\n {"text": "«first»", "label": "x"},\n {"text": "«second»", "label": "y"}\n]\n',
    "a.conll": "-DOCSTART- -X- O\n\n# id = 1\n«NN»  NN I-PER\r\n«sang» VB O\n\n\n«Bob» NN I-PER",
    "a.conllu": TREE,
    "a.txt": "\ufeff«first» «line»  \r\n\n«second»",
}


@pytest.fixture
def noise(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def noise(name, content, *options):
        if content is not None:
            Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        arguments = ["noise", name, "--output", f"out-{name}", *options]
        assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0
        return Path(f"out-{name}").read_bytes()

    return noise


@pytest.mark.parametrize("name", FILES)
def test_only_the_text_changes(noise, name):
    clean = re.sub("[«»]", "", FILES[name])
    assert noise(name, clean, "--level", "0").decode() == clean
    noisy = noise(name, clean, "--level", "0.9").decode()
    assert noisy != clean
    assert re.fullmatch(re.sub("«.*?»", r"\\w+", re.escape(FILES[name])), noisy)


def test_a_treebanks_text_follows_its_words(noise):
    lines = noise("a.conllu", re.sub("[«»]", "", TREE), "--level", "0.9").decode().splitlines()
    we, contraction, do, not_ = (line.split("\t")[1] for line in lines[2:6])
    assert (contraction, lines[1]) == (do + not_, f"# text = {we} {do}{not_}.")


def test_the_copy_is_what_python_gives_across_batches(noise):
    texts = ["write to @support about the same thing"] * 2500
    options = "--seed", "4", "--kinds", "swap=3,split", "--protect", "mentions"
    packed = noise("a.txt.gz", gzip.compress("\n".join(texts).encode()), *options)
    expected = Noise(seed=4, kinds={"swap": 3, "split": 1}, protect="mentions")
    assert gzip.decompress(packed).decode().split("\n") == expected.batch(texts, range(2500))


def test_encoding_and_numbered_columns(noise):
    options = "--column", "text=2", "--encoding", "cp1251", "--level", "0.5"
    noisy = noise("a.csv", "да;хорошо\n".encode("cp1251"), *options).decode("cp1251")
    assert re.fullmatch("да;(?!хорошо\n)[а-яё]+\n", noisy)


def test_learned_noise_makes_no_formula_and_no_new_cell(noise):
    EditTable((("x", "=", 9, 9), ("y", ",", 9, 9))).save("mine.json")
    noisy = noise("a.csv", "text,label\n" + "xayb,k\n" * 50, "--kinds", "mine.json", "--level", "1")
    rows = list(csv.reader(io.StringIO(noisy.decode())))[1:]
    assert {(text[0], label) for text, label in rows} == {("x", "k")}
    assert any("=" in text and "," in text for text, _ in rows)


def test_entities_can_be_protected(noise):
    content = "Anna B-PER\nsings O\n\n" * 5
    noise("a.conll", content, "--protect", "entities", "--level", "0.9")
    names, verbs = zip(*read("out-a.conll")["tokens"], strict=True)
    assert set(names) == {"Anna"} and set(verbs) != {"sings"}


def test_character_spans_follow_the_text(noise):
    row = {"text": "somebody visited Paris yesterday", "spans": [{"start": 17, "end": 22}]}
    options = "--kinds", "insert", "--level", "0.9", "--protect", "entities"
    noisy = json.loads(noise("a.jsonl", json.dumps(row), *options))
    [span] = noisy["spans"]
    assert span["start"] > 17 and noisy["text"][span["start"] : span["end"]] == "Paris"


def test_parquet_keeps_its_schema(noise):
    table = pa.table({"text": ["some words", None], "label": pa.array([1, 2], pa.int8())})
    pq.write_table(table.replace_schema_metadata({"by": "me"}), "a.parquet")
    noise("a.parquet", None, "--level", "0.5")
    copy = pq.read_table("out-a.parquet")
    assert (copy.schema, copy.schema.metadata) == (table.schema, {b"by": b"me"})
    assert copy["text"].to_pylist() == [Noise(0.5).batch(["some words"], [0])[0], None]
    assert copy["label"] == table["label"]


def test_docs_keep_their_annotation(noise):
    doc = Doc(spacy.vocab.Vocab(), ["Anna", "sings", "loudly"], ents=["B-PER", "O", "O"])
    doc.cats = {"x": 1.0}
    DocBin(docs=[doc]).to_disk("a.spacy")
    noise("a.spacy", None, "--level", "0.9", "--protect", "entities")
    [copy] = read_docs("out-a.spacy")
    assert ([ent.text for ent in copy.ents], copy.cats, len(copy)) == (["Anna"], doc.cats, 3)
    assert copy.text != doc.text


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("text,label\n" + "a,x\n" * 1500 + "b,c,y", [], "line 1502 has 3 cells"),
        ("text,label\n", [], "no rows"),
        ("note,label\na,x", [], "no text column"),
        ("text\na", ["--level", "14"], "for 14%, pass 0.14"),
        ("text\na", ["--kinds", "swap=lots"], "give numbers"),
        ("text\na", ["--output", "a.csv"], "would replace a.csv"),
        ("text\na", ["--output", "a.jsonl"], "has the format of a.csv"),
        ("text\ncocoa", ["--kinds", "lookalike", "--level", "1", "--encoding", "ascii"], "UTF-8"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_leaves_the_previous_output(noise, content, options, message):
    Path("out-a.csv").write_text("previous")
    with pytest.raises(ValueError, match=message):
        noise("a.csv", content, *options)
    assert {p.name: p.read_text() for p in Path().iterdir()} == {
        "a.csv": content,
        "out-a.csv": "previous",
    }
