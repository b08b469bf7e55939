"""`rove noise`: a copy of a file with typos in its text."""

from pathlib import Path
from typing import Annotated

import typer

from spacy_rove.cli.options import (
    ColumnOption,
    EncodingOption,
    KindsOption,
    TaskOption,
    parse_columns,
    parse_kinds,
)


def noise(
    file: Annotated[Path, typer.Argument(help="A table, JSON, CoNLL, text or .spacy file.")],
    output: Annotated[Path, typer.Option(help="The copy to write, in the same format.")],
    level: Annotated[float, typer.Option(help="Edits per letter, from 0 to 1.")] = 0.1,
    kinds: KindsOption = None,
    seed: Annotated[int, typer.Option(help="The same seed gives the same copy.")] = 0,
    protect: Annotated[
        list[str] | None,
        typer.Option(
            help="Leave alone: entities, urls, emails, mentions, hashtags or a regular expression."
        ),
    ] = None,
    task: TaskOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Copy a file with typos in its text, and its labels and everything else as they were."""
    from hf_rove.data.columns import check_columns
    from hf_rove.data.noising import NoisyRows
    from hf_rove.data.rewriting import rewrite
    from hf_rove.noise import Noise

    patterns = [pattern for pattern in protect or () if pattern != "entities"]
    entities = "entities" in (protect or ())
    typos = Noise(level=level, seed=seed, kinds=parse_kinds(kinds), protect=patterns)
    if file.suffix.lower() == ".spacy":
        from spacy_rove.data.noising import noise_docs

        n_changed, n_rows = noise_docs(file, output, typos, entities)
    else:
        named = check_columns(parse_columns(column))
        edit = NoisyRows(typos, task, named, entities)
        rewrite(file, output, edit, task, named, encoding)
        n_changed, n_rows = edit.n_changed, edit.n_rows
        if entities and not edit.met_entities:
            typer.echo(f"Warning: {file} marks no entities to protect", err=True)
    typer.echo(f"{output}: {n_changed:,} of {n_rows:,} rows have typos")
