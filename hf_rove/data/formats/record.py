"""What every format yields: rows that remember where they were and how they were written."""

import logging
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import chardet
import smart_open
from pyarrow import ArrowException

from hf_rove.limits import MAX_CHARACTERS

FORMULA = re.compile(r"\s*[=+\-@]")
COMPRESSED = (".gz", ".xz", ".bz2")
# What today's editors and spreadsheets save.
ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"),
    *("koi8-r", "cp932", "cp949", "gb18030", "big5"),
]

Row = dict[str, Any]
logger = logging.getLogger("hf_rove.data")


class Record(NamedTuple):
    """A stretch of a file. The `raw` of all its records, joined, is the file's text."""

    place: str  # "line 7", for messages
    raw: str = ""
    fields: Row | None = None  # None for what holds no data: a title, a header, an empty line
    rewrite: Callable[[Row], str] | None = None  # `raw` with the given fields replaced


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put the file's name or the line's number in front of a complaint about its content."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from error
    except (EOFError, lzma.LZMAError, zlib.error, ArrowException, OSError) as error:
        if getattr(error, "errno", None):  # the system's complaint; gzip's and Arrow's have none
            raise
        raise ValueError(f"{place}: damaged or cut short ({error}); copy it again") from error


def suffix_of(path: Path) -> str:
    """`.csv` for `Reviews.CSV.gz`."""
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSED else path).suffix.lower()


def split_ending(line: str) -> tuple[str, str]:
    """A line's content and its line break."""
    content = line.rstrip("\r\n")
    return content, line[len(content) :]


def no_formula(old: str, new: str) -> str:
    """`new`, with the first letter of `old` back in front if a spreadsheet would now run it."""
    became_one = FORMULA.match(new) and not FORMULA.match(old)
    return old.lstrip()[:1] + new if became_one else new


class TextFile:
    """A file of text, perhaps compressed, whose lines can be read any number of times."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path = path
        self.encoding = encoding or self._detect_encoding()

    def _detect_encoding(self) -> str:
        with smart_open.open(self.path, "rb") as handle:
            sample = handle.read(1_000_001)
        found = chardet.detect(sample, max_bytes=1_000_000, include_encodings=ENCODINGS)["encoding"]
        if found is None:
            raise ValueError("this does not look like text; if it is, name its --encoding")
        if not found.lower().startswith(("utf", "ascii")):
            logger.warning(f"{self.path} is not UTF-8; reading it as {found} (see --encoding)")
        return "utf-8" if found == "ascii" else found

    def open(self, path: Path, mode: str) -> IO[str]:
        """Open `path` in this file's encoding, with line breaks left as they are."""
        try:
            return smart_open.open(path, mode, encoding=self.encoding, newline="")
        except LookupError:
            raise ValueError(f"unknown encoding {self.encoding!r}; try utf-8 or cp1252") from None

    def __iter__(self) -> Iterator[str]:
        number = 0
        with self.open(self.path, "r") as handle:
            try:
                for number, line in enumerate(
                    iter(partial(handle.readline, MAX_CHARACTERS + 1), ""), 1
                ):
                    if len(line) > MAX_CHARACTERS:
                        raise ValueError(
                            f"line {number} is over {MAX_CHARACTERS:,} characters; split it"
                        )
                    yield line.removeprefix("\ufeff")  # also where files were joined end to end
            except UnicodeError as error:
                raise ValueError(
                    f"the text after line {number} is not {self.encoding} ({error}); "
                    "name its --encoding, or save it as UTF-8"
                ) from error

    def head(self, n_lines: int = 200) -> list[str]:
        """The start of the first lines that are not blank, for telling the format."""
        return list(islice((line[:2000].strip() for line in self if line.strip()), n_lines))
