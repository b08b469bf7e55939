"""The options of every command that reads a user's file."""

from typing import Annotated

import typer

ColumnOption = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="OURS=YOURS",
        help="Name a column, as in text=review. In a file with no header, give its number: text=2.",
    ),
]
EncodingOption = Annotated[
    str | None, typer.Option("--encoding", help="Such as cp1251. Detected by default.")
]
TaskOption = Annotated[
    str | None,
    typer.Option(
        "--task",
        help="classification, ner, similarity, treebank, pairs or text. Inferred by default.",
    ),
]


def parse_columns(pairs: list[str] | None) -> dict[str, str | int]:
    """The values of `--column` as the reader's `columns`."""
    columns: dict[str, str | int] = {}
    for pair in pairs or ():
        ours, _, theirs = (part.strip() for part in pair.partition("="))
        if not theirs or ours in columns:
            raise ValueError(
                f"cannot use --column {pair}; name each column once, as in --column text=review"
            )
        columns[ours] = int(theirs) if theirs.isdecimal() else theirs
    return columns
