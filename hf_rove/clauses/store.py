"""Counts of clauses in an SQLite file, which later runs add to."""

import hashlib
import json
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hf_rove.clauses.extraction import SLOTS, Clause

VERSION = 1
_CHUNK = 2000  # rows of a corpus in one transaction
_COLUMNS = ", ".join(SLOTS)
_SCHEMA = f"""
BEGIN;
CREATE TABLE clauses ({", ".join(f"{slot} TEXT" for slot in SLOTS)}, count INTEGER,
    PRIMARY KEY ({_COLUMNS})) WITHOUT ROWID;
CREATE TABLE counted (before TEXT, n_rows INTEGER, after TEXT, PRIMARY KEY (before, after));
PRAGMA user_version = {VERSION};
COMMIT;
"""
_ADD = """INSERT INTO clauses VALUES (?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET count = count + excluded.count"""


class SparseTensor(NamedTuple):
    words: list[list[str]]  # of each slot
    indices: np.ndarray  # (tuples, slots) int32
    counts: np.ndarray  # (tuples,) float32


class ClauseStore:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._open() as db:
            if not db.execute("SELECT * FROM sqlite_master").fetchone():
                db.executescript(_SCHEMA)
            elif (version := db.execute("PRAGMA user_version").fetchone()[0]) != VERSION:
                raise ValueError(
                    f"{path} has format version {version} and this release reads {VERSION}; "
                    "give a file that `rove clauses` wrote, or upgrade spacy-rove"
                )

    def __len__(self) -> int:
        """The number of distinct clauses."""
        with self._open() as db:
            return int(db.execute("SELECT count(*) FROM clauses").fetchone()[0])

    def add(self, clauses: Iterable[Clause]) -> None:
        with self._open() as db:
            _add(db, clauses)

    def add_corpus(
        self,
        rows: Iterable[Any],
        extract: Callable[[list[Any]], Iterable[Clause]],
        key: Callable[[Any], Any] = lambda row: row,
    ) -> int:
        """Count the clauses of `rows`, and return how many were new. `key` makes a row JSON data.

        Each chunk is stored with a digest of the corpus up to its end. So a corpus that is given
        again, after a stop or with rows added at its end, is counted once.
        """
        stream, before, n_new = iter(rows), "", 0
        waiting: list[Any] = []
        while waiting := waiting + list(islice(stream, _CHUNK - len(waiting))):
            keys = list(map(key, waiting))
            with self._open() as db:
                known = db.execute("SELECT n_rows, after FROM counted WHERE before = ?", [before])
                same = [(n, after) for n, after in known if _digest(before, keys[:n]) == after]
                n, after = max(same, default=(len(waiting), _digest(before, keys)))
                # Rows that gave nothing, as under the wrong parser, may be given again.
                if not same and _add(db, extract(waiting)):
                    db.execute("INSERT INTO counted VALUES (?, ?, ?)", [before, n, after])
                n_new += n * (not same)
            before, waiting = after, waiting[n:]
        return n_new

    def tensor(self) -> SparseTensor:
        numbers: list[dict[str, int]] = [{} for _ in SLOTS]
        parts = [np.empty((0, len(SLOTS) + 1), np.int32)]
        with self._open() as db:
            cursor = db.execute(f"SELECT {_COLUMNS}, count FROM clauses ORDER BY {_COLUMNS}")
            while rows := cursor.fetchmany(1 << 16):
                *columns, counts = zip(*rows, strict=True)
                pairs = zip(numbers, columns, strict=True)
                ids = [[own.setdefault(word, len(own)) for word in column] for own, column in pairs]
                parts.append(np.array([*ids, counts], np.int32).T)
        table = np.concatenate(parts)
        indices, values = np.ascontiguousarray(table[:, :-1]), table[:, -1].astype(np.float32)
        return SparseTensor([list(own) for own in numbers], indices, values)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        """One transaction: a kill or a full disk leaves the counts as they were."""
        try:
            with closing(sqlite3.connect(self.path, timeout=60)) as db, db:
                yield db
        except sqlite3.Error as error:
            raise ValueError(f"cannot use the clause store {self.path}: {error}") from error


def _add(db: sqlite3.Connection, clauses: Iterable[Clause]) -> int:
    rows = [(*clause, n) for clause, n in sorted(Counter(clauses).items())]
    db.executemany(_ADD, rows)
    return len(rows)


def _digest(before: str, rows: list[Any]) -> str:
    return hashlib.sha256(json.dumps([before, rows]).encode()).hexdigest()
