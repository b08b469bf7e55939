"""Tell a file's format from its name and its first lines."""

from collections.abc import Callable, Iterator
from pathlib import Path

from hf_rove.data.columns import Named
from hf_rove.data.formats.arrow import read_parquet
from hf_rove.data.formats.conll import is_comment, is_token, read_conll, split_line
from hf_rove.data.formats.conllu import WORD_LINE, read_conllu
from hf_rove.data.formats.jsonl import read_json, read_jsonl
from hf_rove.data.formats.record import Record, TextFile, split_ending, suffix_of
from hf_rove.data.formats.table import MAX_TITLE, count_names, read_table

Format = Callable[[TextFile, Named], Iterator[Record]]

CONLL = (".conll", ".iob", ".iob2", ".bio", ".bilou")
JSON = (".json", ".jsonl", ".ndjson")
SUPPORTED = (".csv", ".tsv", ".txt", ".conllu", ".parquet", ".spacy", *CONLL, *JSON)
FOREIGN = (".xlsx", ".xls", ".ods", ".xml", ".html", ".pdf", ".docx", ".zip", ".tar", ".zst")


def read_file(path: Path, task: str | None, named: Named, encoding: str | None) -> Iterator[Record]:
    if suffix_of(path) == ".parquet":
        return read_parquet(path, task)
    file = open_text(path, encoding)
    return format_of(file, task, named)(file, named)


def open_text(path: Path, encoding: str | None) -> TextFile:
    suffix = suffix_of(path)
    if suffix == ".spacy":
        raise ValueError("opening this takes spaCy; use spacy_rove.data.read")
    if suffix in FOREIGN:
        raise ValueError(f"cannot read {suffix} files; save the data as CSV or JSON Lines")
    return TextFile(path, encoding)


def format_of(file: TextFile, task: str | None, named: Named) -> Format:
    """`.txt` and unknown endings can hold anything, and `.tsv` is often CoNLL."""
    suffix, head = suffix_of(file.path), file.head()
    if not head:
        return read_lines
    if suffix in JSON and head[0].startswith("["):
        return read_json
    if suffix == ".csv":
        return read_table
    if suffix in JSON or _mostly(head, lambda line: line.startswith('{"')):
        return read_jsonl
    body = [line for line in head if not is_comment(line)]
    if suffix == ".conllu" or _mostly(body, WORD_LINE.fullmatch):
        return read_conllu
    # In a table of sentences and their tags, the line's end is a tag too, but the cell is not.
    tagged = _mostly(body, lambda line: is_token(line) and " " not in split_line(line)[-1])
    tagged = tagged or (isinstance(named.get("tags"), int) and suffix != ".tsv")
    if suffix in CONLL or (tagged and task in (None, "ner", "text") and "text" not in named):
        return read_conll
    if suffix == ".tsv" or named or _has_header(head):
        return read_table
    if task != "text" and _mostly(head, lambda line: "\t" in line):
        return read_table
    return read_conll if task == "ner" else read_lines


def read_lines(file: TextFile, named: Named) -> Iterator[Record]:
    """Plain text: each line that is not blank is a row."""
    for number, line in enumerate(file, 1):
        text, ending = split_ending(line)
        fields = {"text": text} if text.strip() else None
        yield Record(f"line {number}", line, fields, _ended(ending))


def _ended(ending: str) -> Callable[[dict], str]:
    return lambda changes: changes["text"] + ending


def _has_header(head: list[str]) -> bool:
    """Prose can list "text, label" too, but it has a space after the comma."""
    return any(count_names(line, {}) > 1 and ", " not in line for line in head[: MAX_TITLE + 1])


def _mostly(lines: list[str], test: Callable[[str], object]) -> bool:
    """Not all: a damaged line must get its message, and not turn the file into plain text."""
    return 2 * sum(bool(test(line)) for line in lines) > len(lines)
