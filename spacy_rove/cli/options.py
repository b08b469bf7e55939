"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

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
KindsOption = Annotated[
    str | None,
    typer.Option(
        "--kinds",
        help="A preset such as broad, or kinds and learned .json tables with optional weights, "
        "as in keyboard=3,swap,mine.json.",
    ),
]
LangOption = Annotated[str | None, typer.Option(help="Such as en. By default, a guess.")]
NewFolderOption = Annotated[Path, typer.Option(help="A new or empty folder for the pipeline.")]


def check_new_folder(output: Path) -> None:
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise ValueError(f"{output} already exists and is not empty; name a new folder")


def parse_kinds(kinds: str | None) -> str | list[tuple[str, float]] | None:
    """The value of `--kinds` as the `kinds` of `Noise`."""
    if kinds is None or not set(kinds) & set(",="):
        return kinds
    parts = [part.partition("=") for part in kinds.split(",")]
    try:
        return [(name.strip(), float(weight or 1)) for name, _, weight in parts]
    except ValueError:
        raise ValueError(f"cannot use --kinds {kinds}; give numbers, as in swap=2,ocr=1") from None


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


def blank_pipeline(lang: str) -> Any:
    import spacy

    try:
        return spacy.blank(lang)
    except ImportError as error:
        raise ValueError(f"cannot use --lang {lang}; give a code such as en. {error}") from error


def quiet_libraries() -> None:
    """A new head or a cut teacher is meant, so hide transformers' reports of them."""
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()


def parse_number(text: str, option: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ValueError(f"cannot use {option}: {text!r} is not a number such as 0.1") from None


def parse_levels(levels: str) -> list[float]:
    return [parse_number(level, f"--levels {levels}") for level in levels.split(",")]
