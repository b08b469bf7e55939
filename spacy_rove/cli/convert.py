"""`rove convert`: a user's file or folder as train, dev and test `.spacy` files."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from spacy_rove.cli.options import (
    ColumnOption,
    EncodingOption,
    TaskOption,
    blank_pipeline,
    parse_columns,
)

SHARE = "The share of train to hold out if there is no {} set."


def convert(
    source: Annotated[
        str, typer.Argument(help="A file, a folder with train, dev and test files, or a Hub id.")
    ],
    output: Annotated[Path, typer.Option(help="The folder for the .spacy files.")],
    dev: Annotated[str | None, typer.Option(help="A dev set that lies elsewhere.")] = None,
    test: Annotated[str | None, typer.Option(help="A test set that lies elsewhere.")] = None,
    dev_share: Annotated[float, typer.Option(help=SHARE.format("dev"))] = 0.1,
    test_share: Annotated[float, typer.Option(help=SHARE.format("test"))] = 0.0,
    lang: Annotated[str, typer.Option(help="The language of spaCy's tokenizer.")] = "en",
    seed: Annotated[int, typer.Option(help="Decides which rows are held out.")] = 0,
    task: TaskOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Turn labelled data into the .spacy files that `spacy train` reads."""
    from hf_rove.data.sources import SPLITS
    from hf_rove.files import atomic_file
    from spacy_rove.data import read_corpus, write_docs

    others = {split: place for split, place in {"dev": dev, "test": test}.items() if place}
    targets = {split: output / f"{split}.spacy" for split in SPLITS}
    for place in (source, *others.values()):
        if any(path.resolve().is_relative_to(Path(place).resolve()) for path in targets.values()):
            raise ValueError(f"--output {output} would write into {place}; name another folder")
    nlp = blank_pipeline(lang)
    task, docs = read_corpus(
        nlp,
        source,
        task,
        others=others,
        dev_share=dev_share,
        test_share=test_share,
        seed=seed,
        columns=parse_columns(column),
        encoding=encoding,
    )
    with ExitStack() as stack:  # No file is replaced until all are written.
        for split in docs:
            write_docs(docs[split], stack.enter_context(atomic_file(targets[split])))
    for split, path in targets.items():
        if split in docs:
            typer.echo(f"{path}: {len(docs[split]):,} docs ({task})")
        elif path.exists():
            typer.echo(f"Warning: {path} is from other data, as this has no {split} set", err=True)
