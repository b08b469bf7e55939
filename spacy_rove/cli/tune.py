"""`rove tune`: settings for a spaCy config that hold up under typos."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from spacy_rove.cli.options import (
    ColumnOption,
    EncodingOption,
    KindsOption,
    TaskOption,
    parse_columns,
    parse_kinds,
    parse_levels,
)


def tune(
    config: Annotated[Path, typer.Argument(help="The spaCy config to start from.")],
    train: Annotated[str, typer.Option(help="A labelled file, a folder of splits or a Hub id.")],
    factor: Annotated[
        list[str],
        typer.Option(metavar="KEY=A,B,C", help="As in training.dropout=0.1,0.2,0.3; repeatable."),
    ],
    output: Annotated[Path, typer.Option(help="The search's folder. Run again to resume in it.")],
    sample: Annotated[
        int | None, typer.Option(help="Rows to tune on; a fifth, but from 1,000 to 4,000.")
    ] = None,
    splits: Annotated[int, typer.Option(min=1, help="The m of m×2 cross-validation.")] = 2,
    levels: Annotated[str, typer.Option(help="The noise on held-out rows.")] = "0,0.1,0.2",
    kinds: KindsOption = "broad",
    fixed: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Holds in every trial and in the result."),
    ] = None,
    code: Annotated[
        Path | None, typer.Option(exists=True, help="A Python file with registered functions.")
    ] = None,
    jobs: Annotated[int, typer.Option(help="Trials at a time; -1 for one on each core.")] = -1,
    seed: int = 0,
    task: TaskOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Tune a spaCy config's keys on a sample, and write OUTPUT/tuned.cfg."""
    factors, overrides = parse_factors(factor), parse_factors(fixed or [], several=False)

    from spacy_rove.tuning import tune as search

    result = search(
        config, train, factors, output, sample=sample, splits=splits, levels=parse_levels(levels),
        kinds=parse_kinds(kinds), overrides=overrides, code=code, jobs=jobs, seed=seed, task=task,
        columns=parse_columns(column), encoding=encoding,
    )  # fmt: skip
    typer.echo(f"{result}\n\nSaved. Pass {output / 'tuned.cfg'} to `python -m spacy train`.")


def parse_factors(pairs: list[str], several: bool = True) -> dict[str, Any]:
    """Values are JSON, as in a config; anything else is a string."""
    factors: dict[str, Any] = {}
    for pair in pairs:
        key, _, text = (part.strip() for part in pair.partition("="))
        if not text or key in factors:
            raise ValueError(f"cannot use {pair}; name each key once, as in training.dropout=0.1")
        values = _value(f"[{text}]" if several else text)
        if several and isinstance(values, str):
            values = [_value(part.strip()) for part in text.split(",")]
        factors[key] = values
    return factors


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text
