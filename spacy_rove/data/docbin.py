"""`.spacy` files, in and out."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from datasets import Dataset
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from hf_rove import data
from hf_rove.data.columns import Named
from hf_rove.data.formats import read_file
from hf_rove.data.formats.arrow import read_rows
from hf_rove.data.formats.record import Record, Row
from hf_rove.data.reader import collect
from hf_rove.files import atomic_file
from hf_rove.limits import check_file_size
from spacy_rove.data.docs import to_rows


def stream(source: data.Source, task: str | None = None, **options: Any) -> Iterator[Row]:
    """`hf_rove.data.stream`, for `.spacy` files too."""
    return data.stream(source, task, read_file=_read_file, **options)


def read(source: data.Source, task: str | None = None, **options: Any) -> Dataset:
    """`hf_rove.data.read`, for `.spacy` files too."""
    return collect(stream(source, task, download=True, **options))


def read_docs(path: data.Source, vocab: Vocab | None = None) -> list[Doc]:
    """The Docs of one `.spacy` file, with all their annotation."""
    check_file_size(Path(path))
    content = Path(path).read_bytes()
    try:
        docbin = DocBin(store_user_data=True).from_bytes(content)
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError("this is not a whole .spacy file; save it with DocBin.to_disk") from error
    return list(docbin.get_docs(Vocab() if vocab is None else vocab))


def write_docs(docs: Iterable[Doc], path: data.Source) -> None:
    with atomic_file(path) as draft:
        DocBin(docs=docs, store_user_data=True).to_disk(draft)


def _read_file(
    path: Path, task: str | None, named: Named, encoding: str | None
) -> Iterator[Record]:
    if path.suffix.lower() == ".spacy":
        return read_rows(to_rows(read_docs(path), task))
    return read_file(path, task, named, encoding)
