"""The tables of an evaluation, built once and shown as plain text, Markdown or HTML."""

import re
from dataclasses import dataclass

from rich.cells import cell_len

from hf_rove.evaluation.results import Point, Results
from hf_rove.evaluation.statistics import CONFIDENCE

_METRIC_NAMES = {"roc_auc": "ROC AUC"}


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    header: list[str]
    rows: list[list[str]]


def percent(level: float) -> str:
    return f"{100 * level:g}%"


def metric_name(results: Results) -> str:
    words = results.metric.replace("_", " ").replace("f1", "F1")
    return _METRIC_NAMES.get(results.metric, words[0].upper() + words[1:])


def tables(results: Results) -> list[Table]:
    """Those of the tables that have something to say."""
    levels = [percent(level) for level in results.levels]
    curves = results.models.items()
    rates = " / ".join(f"{rate:.1%}" for rate in results.edit_rates)
    band = f" (± is the {CONFIDENCE:.0%} band over them)" if results.repeats > 1 else ""
    found = [
        Table(
            f"{metric_name(results)} by level of noise",
            f"Rows: {results.rows:,}. Noisy copies a level: {results.repeats}{band}. "
            f"Measured edits per letter: {rates}.",
            ["Model", *levels, "Words/s"],
            [[name, *map(_cell, c.points), f"{c.words_per_second:,.0f}"] for name, c in curves],
        )
    ]
    if len(levels) > 1:
        rows = [
            [name, *("n/a" if p.kept is None else f"{p.kept:.1%}" for p in curve.points[1:])]
            for name, curve in curves
        ]
        found.append(Table("Share of the clean score kept", "", ["Model", *levels[1:]], rows))
    if results.kind_level is not None:
        kinds = list(next(iter(results.models.values())).kinds)
        rows = [[name, *(f"{100 * c.kinds[kind]:.1f}" for kind in kinds)] for name, c in curves]
        caption = f"Each kind alone at {percent(results.kind_level)}, on one noisy copy."
        found.append(Table("By kind of noise", caption, ["Model", *kinds], rows))
    if results.comparisons:
        pairs: dict[tuple[str, str], list[str]] = {}
        for test in results.comparisons:
            cells = pairs.setdefault((test.first, test.second), [f"{test.first} − {test.second}"])
            cells.append(f"{100 * test.difference:+.1f} (p={test.p:.3f})")
        caption = "Two-sided paired bootstrap over rows; p is not corrected for multiple tests."
        found.append(Table("Differences", caption, ["Models", *levels], list(pairs.values())))
    return found


def as_text(results: Results) -> str:
    blocks = []
    for table in tables(results):
        lines = ["  ".join(row) for row in _pad([table.header, *table.rows])]
        rule = "-" * cell_len(lines[0])
        blocks.append("\n".join([table.title, lines[0], rule, *lines[1:], table.caption]).strip())
    return "\n\n".join([*blocks, *(f"Note: {printable(note)}" for note in results.notes)])


def as_markdown(results: Results) -> str:
    blocks = []
    for table in tables(results):
        rows = [[_escape(cell) for cell in row] for row in [table.header, *table.rows]]
        rows.insert(1, [":--", *["--:"] * (len(table.header) - 1)])
        lines = "\n".join(f"| {' | '.join(row)} |" for row in _pad(rows))
        blocks += [f"### {table.title}", lines, table.caption]
    blocks += [f"Note: {_escape(note)}" for note in results.notes]
    return "\n\n".join(filter(None, blocks)) + "\n"


def printable(text: str) -> str:
    """Spell out line breaks and terminal controls, so that they show instead of acting."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _escape(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", printable(text))


def _cell(point: Point) -> str:
    spread = f" ±{50 * (point.band[1] - point.band[0]):.1f}" if point.band else ""
    return f"{100 * point.score:.1f}{spread}"


def _pad(rows: list[list[str]]) -> list[list[str]]:
    """Align the first column left and the others right."""
    rows = [[printable(cell) for cell in row] for row in rows]
    for column in range(len(rows[0])):
        width = max(cell_len(row[column]) for row in rows)
        for row in rows:
            gap = " " * (width - cell_len(row[column]))
            row[column] = gap + row[column] if column else row[column] + gap
    return rows
