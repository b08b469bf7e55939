"""Copy a file with some of its values changed and all else as it was, a batch at a time."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from hf_rove.data.columns import Named
from hf_rove.data.formats import format_of, open_text
from hf_rove.data.formats.record import Record, Row, located, suffix_of
from hf_rove.data.reader import HEAD
from hf_rove.files import atomic_file

Edit = Callable[[list[Row]], list[Row]]  # a batch of rows -> the new values of each


def check_target(source: Path, output: Path) -> None:
    if not source.is_file():
        raise ValueError(f"{source} is not a file; give one file of data")
    if output.exists() and output.samefile(source):
        raise ValueError(f"the output would replace {source}; give it another name")
    structured = {".csv", ".tsv", ".json", ".jsonl", ".parquet", ".spacy"}
    if suffix_of(output) != suffix_of(source) and suffix_of(output) in structured:
        raise ValueError(f"the copy has the format of {source.name}; end its name the same way")


def rewrite(
    source: Path, output: Path, edit: Edit, task: str | None, named: Named, encoding: str | None
) -> None:
    check_target(source, output)
    with atomic_file(output) as draft, located(source):
        if suffix_of(source) == ".parquet":
            _rewrite_parquet(source, draft, edit)
            return
        file = open_text(source, encoding)
        try:
            with file.open(draft, "w") as handle:
                handle.writelines(_edited(format_of(file, task, named)(file, named), edit))
        except UnicodeEncodeError as error:
            raise ValueError(
                f"its encoding, {file.encoding}, cannot hold {error.object[error.start]!r}; "
                "save the file as UTF-8"
            ) from error


def _edited(records: Iterable[Record], edit: Edit) -> Iterator[str]:
    records, empty = iter(records), True
    while batch := list(islice(records, HEAD)):
        rows = [record.fields for record in batch if record.fields is not None]
        empty = empty and not rows
        changes = iter(edit(rows) if rows else ())
        for record in batch:
            changed = record.fields is not None and next(changes)
            yield record.rewrite(changed) if changed and record.rewrite else record.raw
    if empty:
        raise ValueError("found no rows of data; check that it is the right file")


def _rewrite_parquet(source: Path, output: Path, edit: Edit) -> None:
    with pq.ParquetFile(source) as file, pq.ParquetWriter(output, file.schema_arrow) as writer:
        for batch in file.iter_batches(HEAD):
            rows = batch.to_pylist()
            changes = edit(rows)
            for name in set().union(*changes):
                column = [new.get(name, row[name]) for row, new in zip(rows, changes, strict=True)]
                at, field = batch.schema.get_field_index(name), batch.schema.field(name)
                batch = batch.set_column(at, field, pa.array(column, field.type))
            writer.write_batch(batch)
