"""CSV and TSV. Every cell is a string, so `NA` and `007` stay as written."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice

from hf_rove.data.columns import USUAL, Named, plain
from hf_rove.data.formats.dialect import SEPARATORS, Dialect, find_dialect
from hf_rove.data.formats.record import Record, Row, TextFile, logger

MAX_TITLE = 30  # lines above the header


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

    dialect = find_dialect(file, start, top[start])
    separator = dialect.separator
    header: list[str] = []
    warned = False
    for place, raw, cells in dialect.rows(islice(file, start, None), start):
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
                raise ValueError(
                    f'{complaint}; put "quotes" around text that holds {separator!r}, or if there is no '
                    "header, give columns by number, as in --column text=2"
                )
            if not warned:
                logger.warning(f"{file.path}: {complaint}; such extra cells are not read")
            warned = True
        rewrite = partial(_rewrite, dialect, header, raw, cells)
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


def _rewrite(dialect: Dialect, header: list[str], raw: str, cells: list[str], changes: Row) -> str:
    return dialect.replace(raw, cells, {header.index(name): new for name, new in changes.items()})
