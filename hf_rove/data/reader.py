"""Read any source as rows with the columns of a task."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any

from datasets import Dataset

from hf_rove.data import values
from hf_rove.data.columns import (
    OPTIONAL,
    TASKS,
    Columns,
    Named,
    check_columns,
    check_task,
    find_column,
    infer_task,
    match_columns,
    plain,
    settle,
)
from hf_rove.data.doubts import watch
from hf_rove.data.formats import read_file
from hf_rove.data.formats.arrow import read_rows
from hf_rove.data.formats.record import Record, Row, located
from hf_rove.data.sources import Source, find_files, hub_id, load_hub
from hf_rove.limits import check_file_size

HEAD = 1000  # The first rows settle which columns there are and what kind of label they hold.
Plan = dict[str, tuple[str, Callable[[Any], Any]]]  # our column -> the file's, and its converter


def read(
    source: Source,
    task: str | None = None,
    *,
    split: str | None = None,
    columns: Columns | None = None,
    encoding: str | None = None,
) -> Dataset:
    """All the rows of a file, a folder or a Hub data set, with the columns that `TASKS` lists.

    Args:
        source: A path, or a Hub id as `owner/name` or `owner/name:subset`.
        task: A key of `TASKS`; by default, the first whose columns are there. Classification has
            `labels`, a list, in place of `label` when rows can have several. A similarity `label`
            is a float if the file has numbers.
        split: Which part of a folder or Hub data set; train by default. A file has no parts.
        columns: Our names mapped to the file's, as in `{"text": "review"}`. For a file with no
            header, map them to numbers from 1, or list its columns: `["label", "text"]`.
        encoding: Detected by default.
    """
    return collect(
        stream(source, task, split=split, columns=columns, encoding=encoding, download=True)
    )


def stream(
    source: Source,
    task: str | None = None,
    *,
    split: str | None = None,
    columns: Columns | None = None,
    encoding: str | None = None,
    download: bool = False,
    read_file: Callable[..., Iterable[Record]] = read_file,
) -> Iterator[Row]:
    """The rows of `read` one at a time, for data larger than memory. Call it for each pass.

    `download` is for a caller that keeps every row: a Hub data set goes to the cache, and a file
    has a size limit. `read_file` lets spaCy add its format.
    """
    task, named = check_task(task), check_columns(columns)
    parts: dict[Any, Callable[[], Iterable[Record]]]
    hub = hub_id(source)
    with located(source):
        if hub:
            dataset = load_hub(*hub, split, streaming=not download)
            parts = {source: partial(read_rows, dataset, dataset.features, task)}
        else:
            files = find_files(source, split)
            for file in files if download else ():
                check_file_size(file)
            parts = {file: partial(read_file, file, task, named, encoding) for file in files}
    shape = None
    docs: dict[tuple[Any, str], int] = {}
    for part, records in parts.items():
        with located(part):
            for row in watch(convert_rows(records(), task, named), part):
                shape = shape or _shape(row)
                if len(parts) > 1 and _shape(row) != shape:
                    raise ValueError(f"has {_shape(row)}, unlike the others' {shape}; move it away")
                if "doc" in row:
                    row["doc"] = docs.setdefault((part, row["doc"]), len(docs))
                yield row
    if shape is None:
        raise ValueError(f"{source} has no rows of data; check that it is the right file")


def collect(rows: Iterable[Row]) -> Dataset:
    table: dict[str, list[Any]] = {}
    for row in rows:
        for name, value in row.items():
            table.setdefault(name, []).append(value)
    return Dataset.from_dict(table)


def _peek(records: Iterable[Record]) -> tuple[list[Row], Iterator[Record]]:
    """The fields of the first rows, and all the records still."""
    rest, head = iter(records), []
    fields: list[Row] = []
    for record in rest:
        head.append(record)
        fields += [] if record.fields is None else [record.fields]
        if len(fields) == HEAD:
            break
    return fields, chain(head, rest)


def _shape(row: Row) -> str:
    return ", ".join(f"{name} ({type(value).__name__})" for name, value in row.items())


def convert_rows(records: Iterable[Record], task: str | None, named: Named) -> Iterator[Row]:
    head, records = _peek(records)
    plan = _plan(head, task, named) if head else {}
    for place, _, fields, _ in records:
        if fields is None:
            continue
        row = {}
        for name, (column, convert) in plan.items():
            try:
                if (value := fields.get(column)) is None:
                    raise ValueError("there is no value; fill it in or remove the row")
                row[name] = convert(value)
                per_token = "tokens" in row and isinstance(row[name], list)
                if per_token and len(row[name]) != len(row["tokens"]):
                    raise ValueError(f"{len(row[name])} values for {len(row['tokens'])} tokens")
            except ValueError as error:
                raise ValueError(f"{place}, column {column!r}: {error}") from error
        yield row


def _plan(head: list[Row], task: str | None, named: Named) -> Plan:
    present = list(dict.fromkeys(chain.from_iterable(head)))
    named = settle(named, present)
    task = task or infer_task(present, named)
    if task == "text" and not find_column("text", present, named):
        for column in find_column("tokens", present, named):
            return {"text": (column, lambda value: " ".join(values.as_tokens(value)))}
    matched = match_columns(TASKS[task], present, named, OPTIONAL.get(task, ()))
    plan = {n: (column, values.CONVERTERS.get(n, values.as_list)) for n, column in matched.items()}
    if "label" in plan:
        column = plan.pop("label")[0]
        cells = [fields[column] for fields in head if fields.get(column) is not None]
        plural = "label" not in named and plain(column) in ("labels", "categories")
        joined = plural and any(values.LABEL_SEPARATOR.search(str(cell)) for cell in cells)
        if task == "similarity" and 2 * sum(map(values.is_number, cells)) > len(cells):
            plan["label"] = column, values.as_score
        elif "labels" in named or joined or any(map(values.is_list, cells)):
            plan["labels"] = column, values.as_labels
        else:
            plan["label"] = column, values.as_one_label if plural else values.as_label
    return plan
