"""Parquet files and `datasets` objects, whose class numbers are given back their names."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
from datasets import Features

from hf_rove.data.formats.record import Record, Row


def read_parquet(path: Path) -> Iterator[Record]:
    with pq.ParquetFile(path) as file:
        rows = (row for batch in file.iter_batches(1024) for row in batch.to_pylist())
        yield from read_rows(rows, Features.from_arrow_schema(file.schema_arrow))


def read_rows(rows: Iterable[Row], features: Any = None) -> Iterator[Record]:
    classes = {
        column: dict(enumerate(names))
        for column, feature in (features or {}).items()
        if (names := getattr(getattr(feature, "feature", feature), "names", None))
    }
    for number, row in enumerate(rows, 1):
        for column, names in classes.items():  # -1, the Hub's "no label", becomes None.
            value = row[column]
            row[column] = [*map(names.get, value)] if isinstance(value, list) else names.get(value)
        yield Record(f"row {number}", fields=row)
