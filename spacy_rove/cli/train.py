"""`rove train textcat` and `rove train ner`: from a labelled file to a spaCy pipeline."""

import gc
from typing import Annotated

import typer

from spacy_rove.cli.options import (
    ColumnOption,
    EncodingOption,
    KindsOption,
    LangOption,
    NewFolderOption,
    blank_pipeline,
    check_new_folder,
    parse_columns,
    parse_kinds,
    quiet_libraries,
)

TASKS = {"textcat": "classification", "ner": "ner"}


def train(
    context: typer.Context,
    train: Annotated[str, typer.Option(help="A labelled file, a folder of splits or a Hub id.")],
    output: NewFolderOption,
    dev: Annotated[str | None, typer.Option(help="By default, a tenth of train.")] = None,
    lang: LangOption = None,
    init: Annotated[
        str | None,
        typer.Option(help="A checkpoint's name or folder, or none. By default, by lang."),
    ] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="At most; by the data's size.")] = None,
    learning_rate: Annotated[float | None, typer.Option(min=0)] = None,
    level: Annotated[float, typer.Option(help="The highest level of training noise.")] = 0.3,
    kinds: KindsOption = "broad",
    objective: Annotated[
        list[str] | None,
        typer.Option(
            help="fgm, pgd, gradient_penalty, vat, rdrop, mixup, uda or none; repeatable."
        ),
    ] = None,
    ema: Annotated[bool, typer.Option(help="Predict with a moving average of weights.")] = True,
    unlabelled: Annotated[str | None, typer.Option(help="More text, for vat and uda.")] = None,
    seed: int = 0,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
) -> None:
    task = str(context.info_name)
    check_new_folder(output)
    if unlabelled and not {"vat", "uda"} & set(objective or ()):
        raise ValueError("--unlabelled would go unused; add --objective uda or --objective vat")

    from datasets import Dataset

    from hf_rove.noise import Noise
    from hf_rove.pretrained import checkpoint_for
    from spacy_rove.data import read, read_corpus, to_docs
    from spacy_rove.data.docs import to_rows
    from spacy_rove.evaluation import evaluate_models
    from spacy_rove.jobs import Ner, Textcat
    from spacy_rove.training import Settings, train_pipeline

    quiet_libraries()
    Noise(level, kinds=parse_kinds(kinds))
    columns = parse_columns(column)
    if lang is None:
        from hf_rove.language import guess_language

        rows = read(train, TASKS[task], split="train", columns=columns, encoding=encoding)
        lang = guess_language(rows["tokens" if task == "ner" else "text"][:: len(rows) // 2000 + 1])
    nlp = blank_pipeline(lang)
    others = {"dev": dev} if dev else {}
    _, docs = read_corpus(
        nlp, train, TASKS[task], others=others, seed=seed, columns=columns, encoding=encoding
    )
    job = (Textcat if task == "textcat" else Ner)(docs["train"] + docs["dev"])
    extra = to_docs(nlp, read(unlabelled, "text", encoding=encoding)) if unlabelled else []
    checkpoint = None if init == "none" else init or checkpoint_for(nlp.lang)
    chosen = objective and [o for o in objective if o != "none"]
    settings = Settings(
        epochs, learning_rate, objectives=chosen, ema=Settings.ema if ema else None,
        noise_level=level, noise_kinds=parse_kinds(kinds), seed=seed,
    )  # fmt: skip
    typer.echo(
        f"Training on {len(docs['train']):,} rows, with {len(docs['dev']):,} for dev; "
        f"language {nlp.lang}, from {checkpoint or 'random weights'}"
    )
    try:
        train_pipeline(job, nlp, docs["train"], docs["dev"], output, checkpoint, settings, extra)
    except KeyboardInterrupt:
        saved = (output / "config.cfg").exists()
        typer.echo(
            f"\nStopped. {f'The best model so far is in {output}' if saved else 'None saved'}."
        )
        raise typer.Exit(130) from None
    nlp.remove_pipe(nlp.pipe_names[0])  # the saved model is the one to score
    gc.collect()
    rows = Dataset.from_list(list(to_rows(docs["dev"], TASKS[task])))
    scores = evaluate_models(
        {"RoVe": str(output)}, rows, levels=[0.1, 0.2, 0.3], repeats=2, breakdown=False,
        title="dev", label_map={label: label for label in job.labels},
    )  # fmt: skip
    typer.echo(f"\n{scores}\n\nSaved. Open it with spacy.load({str(output)!r}).")
