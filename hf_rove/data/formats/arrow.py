"""Parquet files and `datasets` objects, whose class numbers are given back their names."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
from datasets import Features

from hf_rove.data.formats.record import Record, Row, logger


def read_parquet(path: Path, task: str | None) -> Iterator[Record]:
    with pq.ParquetFile(path) as file:
        rows = (row for batch in file.iter_batches(1024) for row in batch.to_pylist())
        yield from read_rows(rows, Features.from_arrow_schema(file.schema_arrow), task)


def read_rows(
    rows: Iterable[Row], features: Any = None, task: str | None = None
) -> Iterator[Record]:
    classes = {
        column: dict(enumerate(names))
        for column, feature in (features or {}).items()
        if (names := getattr(getattr(feature, "feature", feature), "names", None))
    }
    labelled = "label" in classes and task not in ("text", "pairs")
    n_unlabelled = 0
    for number, row in enumerate(rows, 1):
        if labelled and row["label"] == -1:  # the Hub's mark for a row without one
            n_unlabelled += 1
            continue
        for column, names in classes.items():
            value = row[column]
            row[column] = [*map(names.get, value)] if isinstance(value, list) else names.get(value)
        yield Record(f"row {number}", fields=row)
    if n_unlabelled:
        logger.warning(f"Left out {n_unlabelled:,} row(s) that have no label (class -1)")
