import sqlite3
from collections import Counter

import pytest

from hf_rove.clauses import Clause, ClauseStore, store

ROWS = [f"verb{i % 4}" for i in range(11)]


def extract(rows):
    return [Clause(row, "it's; --") for row in rows]


def counts(clauses):
    words, indices, values = clauses.tensor()
    return {words[0][row[0]]: n for row, n in zip(indices, values, strict=True)}


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(store, "_CHUNK", 3)


def test_a_later_run_adds_only_what_is_new(tmp_path):
    assert ClauseStore(tmp_path / "counts").add_corpus(ROWS[:7], extract) == 7
    again = ClauseStore(tmp_path / "counts")
    assert [again.add_corpus(rows, extract) for rows in (ROWS[:7], ROWS, ROWS[1:])] == [0, 4, 10]
    assert counts(again) == Counter(ROWS + ROWS[1:])


def test_a_stopped_run_resumes_with_nothing_counted_twice(tmp_path):
    def failing(rows):
        yield from extract(rows)
        if rows[0] == ROWS[6]:
            raise KeyboardInterrupt

    clauses = ClauseStore(tmp_path / "counts")
    with pytest.raises(KeyboardInterrupt):
        clauses.add_corpus(ROWS, failing)
    assert clauses.add_corpus(ROWS, extract) == 5
    assert counts(clauses) == Counter(ROWS)


def test_other_files_are_refused_and_left_alone(tmp_path):
    (tmp_path / "text").write_text("not a database at all, but long enough to have a header")
    sqlite3.connect(tmp_path / "other").execute("CREATE TABLE mine (x)").connection.close()
    for name, message in {"text": "cannot use", "other": "format version 0"}.items():
        before = (tmp_path / name).read_bytes()
        with pytest.raises(ValueError, match=message):
            ClauseStore(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


def test_rows_that_gave_no_clause_can_be_given_again(tmp_path):
    clauses = ClauseStore(tmp_path / "counts")
    clauses.add_corpus(ROWS, lambda rows: [])
    clauses.add_corpus(ROWS, extract)
    assert counts(clauses) == Counter(ROWS)
