import csv
import gzip
import io
import json
import lzma
import random
import subprocess
import sys

import datasets
import pytest

from hf_rove.data import read, splits, stream, task_of
from hf_rove.data.formats import record

ROWS = [
    {"text": "Приложение опять не работает, очень плохо", "label": "NA"},
    {"text": 'Спасибо за "быстрый" ответ; всё хорошо', "label": "007"},
    {"text": "Когда откроется\nновое отделение банка?", "label": "None"},
]


def table(rows=ROWS, header=("text", "label"), **dialect):
    out = io.StringIO()
    writer = csv.writer(out, **{"lineterminator": "\n"} | dialect)
    writer.writerows([header] * bool(header) + [row.values() for row in rows])
    return out.getvalue()


SAME = {
    "plain.csv": table(),
    "bom.csv": table().encode("utf-8-sig"),
    "utf16.txt": table(delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "cp1251.csv": table(delimiter=";").encode("cp1251"),
    "quoted.CSV": table(quoting=csv.QUOTE_ALL, header=(" TEXT", "Label ")),
    "titled.csv": "Text export, March\n\n,\n" + table(delimiter=";") + ";\n\n",
    "joined.csv": table(ROWS[:1]) + "\ufeff" + table(ROWS[1:]),
    "padded.csv": table(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "usual.tsv": table(header=("Review", "sentiment"), delimiter="\t"),
    "packed.csv.gz": gzip.compress(table().encode()),
    "lines.jsonl.xz": lzma.compress("\n\n".join(map(json.dumps, ROWS)).encode()),
    "list.json": json.dumps(ROWS, indent=2),
}


@pytest.mark.parametrize("name", SAME)
def test_every_way_of_saving_gives_the_same_rows(save, name):
    path = save(name, SAME[name])
    assert read(path).to_list() == list(stream(path, "classification")) == ROWS


@pytest.mark.parametrize("separator", ",;\t|")
def test_random_tables_come_back_as_the_csv_module_wrote_them(save, separator):
    rng = random.Random(separator)
    words = ["good", "it's", '"so"', "a,b", "x; y", "1|2", "line\nbreak", "é", "c:\\", "=1"]
    for _ in range(25):
        rows = [
            {"text": " ".join(rng.choices(words, k=rng.randint(1, 5))), "label": rng.choice("01")}
            for _ in range(rng.randint(1, 8))
        ]
        assert list(stream(save("a.csv", table(rows, delimiter=separator)))) == rows


def test_quotes_that_first_appear_late_in_a_tsv_file_are_still_quotes(save):
    rows = [{"text": "plain", "label": "a"}] * 500 + ROWS
    assert list(stream(save("a.tsv", table(rows, delimiter="\t")))) == rows


def test_bare_quotes_in_a_tsv_file_swallow_no_rows(save):
    texts = ['"No," he said.', '"It never', 'ends," she said', "fine"]
    path = save("a.txt", "label\ttext\n" + "".join(f"x\t{text}\n" for text in texts))
    assert read(path)["text"] == texts


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        (("Note", "Stars"), {"text": "note", "label": "Stars"}),
        ((), {"text": 1, "label": 2}),
        ((), ["text", "label"]),
        ((0, 1), ["text", "label"]),
        (("review", "class"), ["text", "label"]),
    ],
)
def test_columns_can_be_named(save, header, columns):
    assert read(save("a.csv", table(header=header)), columns=columns).to_list() == ROWS


@pytest.mark.parametrize(
    ("name", "content", "task", "expected"),
    [
        ("a.jsonl", '{"text": "a", "label": 1}', "classification", {"text": "a", "label": "1"}),
        ("a.csv", "text,labels\na,x", "classification", {"text": "a", "label": "x"}),
        ("a.csv", "text,labels\na,x|y", "classification", {"text": "a", "labels": ["x", "y"]}),
        ("a.csv", "text,label\na,['x']", "classification", {"text": "a", "labels": ["x"]}),
        ("a.csv", "text,label\na, e\u0301", "classification", {"text": "a", "label": "é"}),
        (
            "a.csv",
            "s;text1;text2;score\n;a;b;2,5",
            "similarity",
            {"text1": "a", "text2": "b", "label": 2.5},
        ),
        ("a.csv", "wrong,right\nteh,the", "pairs", {"text1": "teh", "text2": "the"}),
        (
            "a.csv",
            "tokens,ner_tags\nEd ran,U-PER O",
            "ner",
            {"tokens": ["Ed", "ran"], "tags": ["B-PER", "O"]},
        ),
        ("a.txt", "\nAny text, label, or class \n", "text", {"text": "Any text, label, or class "}),
    ],
)
def test_the_task_is_inferred(save, name, content, task, expected):
    dataset = read(save(name, content))
    assert (task_of(dataset), dataset.to_list()) == (task, [expected])


@pytest.mark.parametrize(
    "content",
    [
        "-DOCSTART- -X- O\n\nEd NN I-PER\nAl NN B-PER\n# # O\n\n\nNew NN I-LOC\nYork NN I-LOC",
        "# id = O\r\nEd\tU-PER\r\nAl\tU-PER\r\n#\tO\r\n\t\r\nNew\tB-LOC\r\nYork\tL-LOC\r\n",
        "0\tEd\tS-PER\n1\tAl\tS-PER\n2\t#\tO\n\n0\tNew\tB-LOC\n1\tYork\tE-LOC\n",
        "word\ttag\nEd\tB-PER\nAl\tB-PER\n#\tO\n\nNew\tB-LOC\nYork\tI-LOC\n",
    ],
)
@pytest.mark.parametrize("name", ["a.conll", "a.txt", "a.tsv"])
def test_conll(save, name, content):
    dataset = read(save(name, content))
    assert dataset["tokens"] == [["Ed", "Al", "#"], ["New", "York"]]
    assert dataset["tags"] == [["B-PER", "B-PER", "O"], ["B-LOC", "I-LOC"]]
    assert ("doc" in dataset.column_names) == ("DOCSTART" in content)
    assert read(save(name, content), "text")["text"] == ["Ed Al #", "New York"]


def test_conll_tags_can_be_in_any_column(save):
    path = save("a.txt", "Ed B-PER NN x\nran O VB y\n")
    assert list(stream(path, columns={"tags": 2})) == [
        {"tokens": ["Ed", "ran"], "tags": ["B-PER", "O"]}
    ]


def test_documents_are_numbered_across_files(save):
    save("data/train-1.conll", "-DOCSTART- O\n\na O\n\nb O\n\n-DOCSTART- O\n\nc O\n")
    path = save("data/train-2.conll", "-DOCSTART- O\n\nd O\n")
    assert read(path.parent)["doc"] == [0, 0, 1, 2]


def test_conllu_has_words_but_no_contractions_or_empty_nodes(save):
    lines = ["1-2 du _ _ _ _ _ _ _ _", "1 de de ADP P _ 3 case _ _", "2 le le DET D _ 3 det _ _"]
    lines += ["2.1 x _ _ _ _ _ _ _ _", "3 pain pain NOUN N A=B 0 root _ SpaceAfter=No"]
    content = "\n".join([*lines, "4 . . PUNCT . _ 3 punct _ _"]).replace(" ", "\t")
    [row] = read(save("a.conllu", "# sent_id = 1\n" + content))
    assert (row["tokens"], row["text"]) == (["de", "le", "pain", "."], "du pain.")
    assert (row["heads"], row["deps"]) == ([3, 3, 0, 3], ["case", "det", "root", "punct"])
    assert (row["xpos"], row["feats"]) == (["P", "D", "N", "."], ["_", "_", "A=B", "_"])


def test_parquet_and_the_hub_give_class_names(tmp_path, monkeypatch, caplog):
    dataset = datasets.Dataset.from_dict({"sentence": ["a", "b", "c"], "label": [1, -1, 0]})
    dataset = dataset.cast_column("label", datasets.ClassLabel(names=["bad", "good"]))
    dataset.to_parquet(tmp_path / "a.parquet")
    hub = {("someone/reviews", "en"): {"train": dataset.take(1), "validation": dataset}}
    monkeypatch.setattr(datasets, "load_dataset", lambda *name, streaming: hub[name])
    expected = [{"text": "a", "label": "good"}, {"text": "c", "label": "bad"}]
    assert read(tmp_path / "a.parquet").to_list() == expected
    assert read("someone/reviews:en", split="dev").to_list() == expected
    assert "Left out 1 row(s)" in caplog.text
    assert len(read(tmp_path / "a.parquet", "text")) == 3


def test_a_folder_has_splits(save, tmp_path):
    for name in ["en-train.txt", "valid.txt", "test.txt", "test_hard.txt", "README.md"]:
        save(name, name)
    assert splits(tmp_path) == ["train", "dev", "test"]
    found = [read(tmp_path, split=split)["text"][:] for split in (None, "dev", "test", "test_hard")]
    assert found == [["en-train.txt"], ["valid.txt"], ["test.txt"], ["test_hard.txt"]]
    save("fr-train.txt", "un")
    with pytest.raises(ValueError, match="each of en-train.txt, fr-train.txt could be train"):
        read(tmp_path)


def test_a_folder_without_splits_is_streamed_whole_and_lazily(save, tmp_path):
    save("a.txt.xz", lzma.compress(b"one\ntwo\n"))
    save("b/c.txt.xz", lzma.compress(b"three\n" * 100)[:-30])
    rows = stream(tmp_path, "text")
    assert [next(rows), next(rows)] == [{"text": "one"}, {"text": "two"}]
    with pytest.raises(ValueError, match=r"c\.txt\.xz: damaged or cut short"):
        next(rows)


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", "text,label\nhi, there,x", {}, "line 2 has 3 cells"),
        ("a.csv", 'text,label\na,x\n"open,x\nb,y', {}, "line 3: a quoted cell does not end"),
        ("a.csv", 'text,label\n"a\nb",x\nc,', {}, "line 4, column 'label': the label is empty"),
        ("a.csv", "text,label\na", {}, "line 2, column 'label': there is no value"),
        ("a.csv", "text,topic,intent\na,b,c", {}, "each of 'topic', 'intent' could be the label"),
        ("a.csv", "text,text\na,b", {}, "could be the text column"),
        ("a.csv", "fine,x\nbad,y", {}, "no text column among 'fine', 'x'.*--column text=1"),
        ("a.csv", "text,label\n", {}, "no rows of data"),
        ("a.csv", "text\na", {"columns": {"label": "stars"}}, "no column 'stars'"),
        ("a.csv", "text\na", {"columns": {"review": "text"}}, "as in text=review"),
        ("a.csv", "text\na", {"task": "pos"}, "unknown task 'pos'"),
        ("a.csv", "text\na", {"encoding": "klingon"}, "unknown encoding"),
        ("a.csv", b"text\ncaf\xe9", {"encoding": "utf-8"}, "is not utf-8"),
        ("a.csv", "text,labels\n" + "a,x\n" * 1000 + "b,x|y", {}, "one label or several"),
        ("a.csv", "text1,text2,score\na,b,1\na,b,2\na,b,n/a", {}, "'n/a' is not a number"),
        ("a.csv", "tokens,tags\n['a' 'b'],['B-X' 'O']", {}, "list without commas"),
        ("a.jsonl", '{"text": "a"}\n{"text": ', {}, "line 2 is not JSON"),
        ("a.jsonl", '{"tokens": ["a"], "tags": ["O", "O"]}', {}, "2 values for 1 tokens"),
        ("a.jsonl", '{"tokens": ["a"], "tags": [3]}', {}, "3 is not an entity tag"),
        ("a.txt", "a O\nb O\nNew York B-LOC\n", {}, "line 3 is 'New York B-LOC'"),
        ("a.conllu", "2\ta\t_\t_\t_\t_\t0\t_\t_\t_", {}, "not numbered 1 to 1"),
        ("a.xlsx", "PK", {}, "save the data as CSV"),
        ("a.txt", bytes(range(32)) * 9, {}, "does not look like text"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_is_explained(save, name, content, options, message):
    with pytest.raises(ValueError, match=message):
        read(save(name, content), **options)


def test_a_mistyped_path_is_not_taken_for_a_hub_id():
    with pytest.raises(ValueError, match="does not exist"):
        read("nowhere/train.csv")


def test_a_line_over_the_limit_is_refused(save, monkeypatch):
    monkeypatch.setattr(record, "MAX_CHARACTERS", 50)
    with pytest.raises(ValueError, match="line 2 is over 50 characters"):
        read(save("a.txt", "short\n" + "long " * 20))


@pytest.mark.parametrize(
    ("name", "content", "warning"),
    [
        ("a.csv", "text,label\na,neg\nb,NEG", "look alike but count as different"),
        ("a.csv", "text,label\n,x\nb,y", "1 row(s) have an empty text"),
        ("a.csv", "Survey\ntext,label\na,x\nb,y", "above the header: ['Survey']"),
        ("a.jsonl", '{"text": "cut \\ud83d"}\n{"text": "b"}', "1 row(s) hold a broken character"),
        ("a.csv", table(ROWS[:2]).encode("cp1251"), "reading it as Windows-1251"),
    ],
)
def test_doubts_are_reported(save, caplog, name, content, warning):
    assert len(read(save(name, content))) == 2
    assert warning in caplog.text


def test_reading_loads_no_model_library(save):
    code = "import sys, hf_rove.data as d; d.read(sys.argv[1]); print(*sys.modules)"
    command = [sys.executable, "-c", code, save("a.csv", table())]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert not {"spacy", "torch", "transformers"} & set(loaded)
