"""`rove train aspects`: from unlabelled text to a spaCy pipeline."""

from typing import Annotated, Any

import typer

from spacy_rove.cli.options import (
    ColumnOption,
    EncodingOption,
    LangOption,
    NewFolderOption,
    blank_pipeline,
    check_new_folder,
    parse_columns,
    quiet_libraries,
)


def parse_aspects(aspects: list[str]) -> dict[str, list[str]]:
    seeds: dict[str, list[str]] = {}
    for aspect in aspects:
        name, equals, words = (part.strip() for part in aspect.partition("="))
        if name.lower() in map(str.lower, seeds):
            raise ValueError(f"the aspect {name} is named twice; give its words in one --aspect")
        seeds[name] = [word.strip() for word in words.split(",") if word.strip()]
        if not (name and equals and seeds[name]):
            raise ValueError(f"cannot use --aspect {aspect}; write it as --aspect Food=food,dish")
    return seeds


def train_aspects(
    train: Annotated[str, typer.Option(help="Reviews or other texts: a file, folder or Hub id.")],
    output: NewFolderOption,
    aspect: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=WORD,WORD", help="Repeatable. Without any, they are found."),
    ] = None,
    leave_out: Annotated[
        bool, typer.Option(help="Give no aspect to a sentence that fits no named one.")
    ] = False,
    method: Annotated[
        str | None, typer.Option(help="contrastive (the default with --aspect) or abae.")
    ] = None,
    n_aspects: Annotated[int, typer.Option(help="How many ABAE learns.")] = 14,
    lang: LangOption = None,
    init: Annotated[str | None, typer.Option(help="A checkpoint. By default, by lang.")] = None,
    seed: int = 0,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Learn what texts talk about, with no labels."""
    check_new_folder(output)
    seeds = parse_aspects(aspect or [])
    if init == "none":
        raise ValueError("aspects need pretrained vectors; leave out --init, or name a checkpoint")

    from hf_rove.data import stream
    from hf_rove.files import atomic_folder
    from hf_rove.language import guess_language
    from hf_rove.modeling import RoveModel
    from hf_rove.pretrained import checkpoint_for
    from hf_rove.training import aspects
    from hf_rove.training.aspect_words import describe
    from hf_rove.words.splitting import readable

    quiet_libraries()
    rows = stream(train, "text", columns=parse_columns(column), encoding=encoding)
    texts = aspects.sample_texts((row["text"] for row in rows), seed)
    nlp = blank_pipeline(lang or guess_language(texts[:2000]))
    splitter = nlp.create_pipe("sentencizer")
    docs = (splitter(nlp.tokenizer(readable(text))) for text in texts)
    spans = (([t.text for t in span], span.text) for doc in docs for span in doc.sents)
    written = {tuple(words): text for words, text in spans}
    sentences = aspects.sample_texts(map(list, written), seed)
    vectors = RoveModel.from_pretrained(
        init or checkpoint_for(nlp.lang), precision="auto", language=nlp.lang
    )
    model = aspects.train_aspects(
        sentences, seeds, checkpoint=vectors.requires_grad_(False), method=method,
        n_aspects=n_aspects, seed=seed,
    )  # fmt: skip
    component: Any = nlp.add_pipe("rove_aspects", config={"leave_out": leave_out})
    component.rove = model
    with atomic_folder(output) as draft:
        nlp.to_disk(draft)
    for name, (share, words, typical) in describe(model, sentences).items():
        shown = " ".join(written.get(tuple(typical), "(no sentence)").split())
        typer.echo(f"{name} ({share:.0%}): {', '.join(words)}\n    {shown:.200}")
    typer.echo(f"\nSaved. Open it with spacy.load({str(output)!r}).")
