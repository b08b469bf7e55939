"""CSV and TSV. Every cell is a string, so `NA` and `007` stay as written."""

import csv
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import dropwhile, islice

import clevercsv

from hf_rove.data.columns import USUAL, Named, plain
from hf_rove.data.formats.record import MAX_LINE, Record, Row, TextFile, logger, split_ending

SEPARATORS = ",;\t|"
MAX_TITLE = 30  # lines above the header
FORMULA = re.compile(r"\s*[=+\-@]")


def count_names(line: str, named: Named) -> int:
    """How many column names `line` holds."""
    known = USUAL | {plain(name) for name in named.values() if isinstance(name, str)}
    return len(known & {plain(cell) for cell in re.split(f"[{SEPARATORS}]", line[:10_000])})


def read_table(file: TextFile, named: Named) -> Iterator[Record]:
    """The header is the line with the most column names, unless columns are given by number."""
    by_number = any(isinstance(column, int) for column in named.values())
    top = list(islice(file, MAX_TITLE + 1))
    scores = [
        -1
        if not line.strip(SEPARATORS + ' "\r\n')
        else 0
        if by_number
        else count_names(line, named)
        for line in top
    ]
    start = scores.index(max(scores))
    if titles := [top[index].strip() for index in range(start) if scores[index] >= 0]:
        logger.warning(f"{file.path}: skipped {len(titles)} line(s) above the header: {titles}")
    yield Record("line 1", "".join(top[:start]))

    separator, quoting = _dialect(file, start, top[start])
    header: list[str] = []
    warned = False
    for place, raw, cells in _cells(islice(file, start, None), start, separator, quoting):
        if not "".join(cells).strip():
            yield Record(place, raw)
            continue
        if not header:
            has_header = not by_number or count_names(raw, {}) >= min(len(named), 2)
            names = [cell.strip() if has_header else "" for cell in cells]
            header = _distinct(names)
        if (
            has_header
            and [cell.strip() for cell in cells] == names
            and (len(names) > 1 or place == f"line {start + 1}")
        ):  # It comes again where files were joined end to end.
            yield Record(place, raw)
            continue
        if "".join(cells[len(header) :]).strip():
            complaint = f"{place} has {len(cells)} cells, but the table has {len(header)} columns"
            if has_header or separator != "\t":
                raise ValueError(f'{complaint}; put "quotes" around text that holds {separator!r}')
            if not warned:
                logger.warning(f"{file.path}: {complaint}; such extra cells are not read")
            warned = True
        rewrite = partial(_rewrite, raw, cells, header, separator, quoting)
        yield Record(place, raw, dict(zip(header, cells, strict=False)), rewrite)


def _distinct(names: list[str]) -> list[str]:
    """Number the nameless columns. A repeated name is marked, so that neither hides the other."""
    header: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        name = name or f"column {number}"
        while name in header:
            name += "'"
        header[name] = None
    return list(header)


def _dialect(file: TextFile, start: int, first: str) -> tuple[str, bool]:
    """The separator, and whether quotes enclose cells. In many TSV files they are only text."""
    found = [separator for separator in SEPARATORS if separator in first]
    separator = found[0] if found else ","
    if len(found) > 1:
        separator = _sniff(islice(file, start, None), found).delimiter or separator
    if separator != "\t":
        return separator, True
    from_quote = dropwhile(lambda line: '"' not in line, islice(file, start, None))
    return separator, _sniff(from_quote, ["\t"]).quotechar == '"'


def _sniff(lines: Iterable[str], separators: list[str]) -> clevercsv.dialect.SimpleDialect:
    sample = "".join(line[:5000] for line in islice(lines, 300))[:50_000]
    dialect = clevercsv.Detector().detect(sample, separators) if sample else None
    return dialect or clevercsv.dialect.SimpleDialect("", '"' if sample else "", "")


def _cells(
    lines: Iterable[str], offset: int, separator: str, quoting: bool
) -> Iterator[tuple[str, str, list[str]]]:
    """Each row's place, its text as written, and its cells."""
    taken: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    reader = csv.reader(
        remembered(),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE,
        strict=True,
    )
    try:
        for cells in reader:
            yield f"line {offset + 1}", "".join(taken), cells
            offset += len(taken)
            taken.clear()
    except csv.Error as error:
        raise ValueError(
            f"line {offset + 1}: a quoted cell does not end as it should ({error}); "
            'close the quote, and write a quote inside it as ""'
        ) from error


def _rewrite(
    raw: str, cells: list[str], header: list[str], separator: str, quoting: bool, changes: Row
) -> str:
    """The row with some cells replaced. A cell that was in quotes stays in quotes."""
    replaced = {header.index(name): text for name, text in changes.items()}
    written, position = [], 0
    for index, old in enumerate(cells):
        quoted = quoting and raw.startswith('"', position)
        position += len(old) + (old.count('"') + 2 if quoted else 0) + 1
        new = replaced.get(index, old)
        if FORMULA.match(new) and not FORMULA.match(old):
            new = old.lstrip()[:1] + new  # A spreadsheet would run it, so its first letter returns.
        if quoted or re.search(f"[{separator}\r\n]", new) or (new[:1] == '"' != old[:1]):
            new = '"' + new.replace('"', '""') + '"'
        written.append(new)
    return separator.join(written) + split_ending(raw)[1]
