"""CSV and TSV. Every cell is a string, so `NA` and `007` stay as written."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice, zip_longest

from hf_rove.data.columns import USUAL, Named, plain
from hf_rove.data.formats.dialect import SEPARATORS, Dialect, find_dialect
from hf_rove.data.formats.record import Record, Row, TextFile, logger

BLANK = SEPARATORS + ' "\r\n'
MAX_TITLE = 30  # lines above the header


def count_names(line: str, named: Named) -> int:
    """How many column names `line` holds."""
    known = USUAL | {plain(name) for name in named.values() if isinstance(name, str)}
    return len(known & {plain(cell) for cell in re.split(f"[{SEPARATORS}]", line[:10_000])})


def read_table(file: TextFile, named: Named) -> Iterator[Record]:
    by_number = any(isinstance(column, int) for column in named.values())
    top = list(islice(file, MAX_TITLE + 1))
    start = _first_line(top, None if by_number else named)
    if titles := [line.strip()[:80] for line in top[:start] if line.strip(BLANK)]:
        logger.warning(f"{file.path}: skipped {len(titles)} line(s) above the header: {titles}")
    yield Record("line 1", "".join(top[:start]))

    dialect = find_dialect(file, start, top[start])
    rows = dialect.rows(islice(file, start, None), start)
    place, raw, cells = first = next(rows)
    names: list[str] | None = [cell.strip() for cell in cells]
    if not by_number:
        yield Record(place, raw)
    elif count_names(raw, {}) >= min(len(cells), 2) or names == [*map(str, range(len(cells)))]:
        logger.warning(f"{file.path}: took {place} for a header: {raw.strip()[:80]}")
        yield Record(place, raw)
    else:
        names, rows = None, chain([first], rows)
    header = _distinct(names or [""] * len(cells))

    warned = False
    for place, raw, cells in rows:
        # The header comes again where files were joined end to end.
        if not "".join(cells).strip() or (len(cells) > 1 and [*map(str.strip, cells)] == names):
            yield Record(place, raw)
            continue
        if "".join(cells[len(header) :]).strip() and not warned:
            complaint = f"{place} has {len(cells)} cells, but the table has {len(header)} columns"
            if names or dialect.separator != "\t":
                raise ValueError(
                    f'{complaint}; put "quotes" around text that holds {dialect.separator!r}, or '
                    "if there is no header, give columns by number, as in --column text=2"
                )
            logger.warning(f"{file.path}: {complaint}; such extra cells are not read")
            warned = True
        rewrite = partial(_rewrite, dialect, header, raw, cells)
        yield Record(place, raw, dict(zip_longest(header, cells[: len(header)])), rewrite)


def _first_line(top: list[str], named: Named | None) -> int:
    """The line with the most column names; without `named`, the first that is not blank."""
    filled = [index for index, line in enumerate(top) if line.strip(BLANK)]
    if not filled:
        raise ValueError(f"the first {MAX_TITLE} lines hold no cells; remove them")
    return filled[0] if named is None else max(filled, key=lambda at: count_names(top[at], named))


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
