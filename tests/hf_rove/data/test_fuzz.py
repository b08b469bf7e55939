"""A damaged file gives rows or a `ValueError` that names it. `make fuzz` tries many more."""

import gzip
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from spacy_rove.data import read

ROWS = [{"text": "très bien", "label": "a"}, {"text": 'say "no"', "label": "b"}]
TABLE = 'text,label\ntrès bien,a\n"say ""no""",b\n'.encode()


def parquet():
    pq.write_table(pa.Table.from_pylist(ROWS), buffer := io.BytesIO())
    return buffer.getvalue()


FILES = {
    "a.csv": TABLE,
    "a.csv.gz": gzip.compress(TABLE, mtime=0),
    "a.tsv": b"text1\ttext2\tlabel\na b\tc\t2.5\nd\te\t1\n",
    "a.jsonl": b'{"tokens": ["a", "b"], "tags": ["B-X", "O"]}\n{"tokens": ["c"], "tags": ["O"]}\n',
    "a.json": json.dumps(ROWS).encode(),
    "a.conll": b"-DOCSTART- O\n\nAnna B-PER\nleft O\n\nOslo I-LOC\n",
    "a.conllu": b"1-2\tab\t_\t_\t_\t_\t_\t_\t_\t_\n1\ta\ta\tX\t_\t_\t0\troot\t_\t_\n"
    b"2\tb\tb\tX\t_\t_\t1\tobj\t_\t_\n",
    "a.txt": b"one line\nanother\n",
    "a.parquet": parquet(),
    "a.spacy": DocBin(docs=[Doc(Vocab(), ["a", "b"], ents=["B-X", "O"])]).to_bytes(),
}
JUNK = st.binary(max_size=3) | st.sampled_from(
    [
        *(c.encode() for c in '"\t\n\r,;[]{}-_\\\0²'),
        b"null",
        b"9" * 30,
        b"1e999",
        b"[[1]]",
        b"\\ud800",
    ]
)


@pytest.mark.parametrize("name", FILES)
@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 8), JUNK), min_size=1, max_size=3))
@example([(0.0, 0, b"\0")])  # Arrow and gzip complain with an OSError
@example([(0.0, 0, b"\0"), (0.0, 0, b'"')])  # CleverCSV has an error of its own
def test_a_damaged_file_is_read_or_named(tmp_path_factory, name, edits):
    content, path = FILES[name], tmp_path_factory.getbasetemp() / name
    for place, n_cut, junk in edits:
        at = int(place * len(content))
        content = content[:at] + junk + content[at + n_cut :]
    path.write_bytes(content)
    try:
        assert len(read(path)) > 0
    except ValueError as error:
        assert name in str(error)
