"""`rove evaluate`: how models hold up under noise."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from spacy_rove.cli.options import (
    ColumnOption,
    EncodingOption,
    KindsOption,
    parse_columns,
    parse_kinds,
    parse_levels,
    parse_number,
)


def _repeatable(*names: str, metavar: str, help: str) -> Any:
    return typer.Option(None, *names, metavar=metavar, help=f"{help} Can be repeated.")


def evaluate(
    models: Annotated[
        list[str],
        typer.Argument(
            help="spaCy pipelines, shipped checkpoints, transformers folders or Hub ids. "
            "NAME=MODEL gives one a name."
        ),
    ],
    data: Annotated[str, typer.Option(help="A labelled file, a folder of splits or a Hub id.")],
    output: Annotated[
        Path | None, typer.Option(help="The folder for report.html, results.json, table and plot.")
    ] = None,
    levels: Annotated[str, typer.Option(help="Edits per letter.")] = "0,0.05,0.1,0.2,0.3",
    repeats: Annotated[int, typer.Option(help="Noisy copies at each level.")] = 5,
    kinds: KindsOption = None,
    seed: Annotated[int, typer.Option(help="The same seed gives the same copies.")] = 0,
    protect: list[str] | None = _repeatable(
        metavar="WHAT", help="Leave alone: entities, urls, emails, mentions, hashtags or a regex."
    ),
    breakdown: Annotated[bool, typer.Option(help="Also score each kind of noise alone.")] = True,
    task: Annotated[
        str | None,
        typer.Option(help="classification, ner, similarity, tagging, ranking or aspects."),
    ] = None,
    metric: Annotated[str | None, typer.Option(help="Such as weighted_f1 or accuracy.")] = None,
    label_map: list[str] | None = _repeatable(
        "--map", metavar="THEIRS=YOURS", help="Rename a model's label to the data's."
    ),
    positive: list[str] | None = _repeatable(metavar="LABEL", help="Its rows should rank high."),
    negative: list[str] | None = _repeatable(metavar="LABEL", help="Its rows should rank low."),
    aspect: list[str] | None = _repeatable(metavar="LABEL", help="For aspects: one that counts."),
    tagset: Annotated[str | None, typer.Option(help="For tagging: upos (default) or xpos.")] = None,
    fail_under: list[str] | None = _repeatable(
        metavar="[LEVEL=]SCORE", help="Exit with 1 if a model scores less, as in 80 or 0.1=85."
    ),
    split: Annotated[str, typer.Option(help="The split of a folder or a Hub data set.")] = "test",
    limit: Annotated[int | None, typer.Option(min=1, help="Score this many random rows.")] = None,
    title: Annotated[str | None, typer.Option(help="What the report calls the data.")] = None,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Score models on the same noisy copies of labelled data."""
    steps = sorted({0.0, *parse_levels(levels)})
    floors = _floors(fail_under or [], steps)
    named, rules = parse_models(models), _rules(label_map or [])
    if output:
        nearest = next(path for path in (output, *output.resolve().parents) if path.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise ValueError(f"cannot write in {nearest}; give --output a folder that you own")

    from hf_rove.data.splitting import sample_rows
    from hf_rove.evaluation.tasks import reader_task
    from hf_rove.noise import Noise
    from spacy_rove.data import read
    from spacy_rove.evaluation import evaluate_models

    patterns = [pattern for pattern in protect or () if pattern != "entities"]
    noise = Noise(seed=seed, kinds=parse_kinds(kinds), protect=patterns)
    columns = parse_columns(column)
    rows = read(data, reader_task(task), split=split, columns=columns, encoding=encoding)
    rows = sample_rows(rows, limit)
    options = {
        "positive": positive,
        "negative": negative,
        "tagset": tagset,
        "aspects": aspect,
        "protect_entities": "entities" in (protect or ()),
    }
    results = evaluate_models(
        named,
        rows,
        task=task,
        metric=metric,
        levels=steps,
        repeats=repeats,
        noise=noise,
        label_map=rules,
        breakdown=breakdown,
        title=title or "/".join(Path(data).parts[-2:]),
        **{name: value for name, value in options.items() if value},
    )
    typer.echo(results)
    if output:
        results.save(output)
        typer.echo(f"\nReport: {output / 'report.html'}")
    if shortfalls := results.shortfalls(floors):
        typer.echo("\n".join(f"Failed: {line}" for line in shortfalls), err=True)
        raise typer.Exit(1)


def _floors(gates: list[str], levels: list[float]) -> dict[float, float]:
    """The least score that passes at each level. A score over 1 is in percent."""
    floors: dict[float, float] = {}
    for gate in gates:
        option = f"--fail-under {gate}"
        at, _, text = gate.rpartition("=")
        score, where = parse_number(text, option), [parse_number(at, option)] if at else levels
        if not 0 <= score <= 100 or not set(where) <= set(levels):
            raise ValueError(
                f"cannot use {option}; give a score from 0 to 100, alone or after one of the "
                f"levels {levels}, as in {levels[-1]:g}=85"
            )
        for level in where:
            floors[level] = max(floors.get(level, 0), score / 100 if score > 1 else score)
    return floors


def parse_models(arguments: list[str]) -> dict[str, str]:
    models = {}
    for argument in arguments:
        plain = "=" not in argument or Path(argument).exists()
        name, model = (argument, argument) if plain else argument.split("=", 1)
        if name in models or not (name and model):
            raise ValueError(f"cannot use the model {argument!r}; give each its own NAME=MODEL")
        models[name] = model
    return models


def _rules(pairs: list[str]) -> dict[str, str]:
    rules = {}
    for pair in pairs:
        theirs, equals, yours = pair.rpartition("=")
        if not (theirs and equals) or theirs in rules:
            raise ValueError(
                f"cannot use --map {pair}; map each label once, as in --map PERSON=PER"
            )
        rules[theirs] = yours
    return rules
