"""`rove clauses`: which words go together in a corpus's clauses."""

from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Annotated, Any

import typer

from spacy_rove.cli.options import ColumnOption, EncodingOption, parse_columns, quiet_libraries

COUNTS = "counts.sqlite"


def clauses(
    output: Annotated[Path, typer.Option(help="The folder. Later runs add to its counts.")],
    corpus: Annotated[
        list[str] | None,
        typer.Argument(help="CoNLL-U or parsed .spacy files; or any text, with --pipeline."),
    ] = None,
    pipeline: Annotated[
        str | None, typer.Option(help="A spaCy pipeline with a parser, such as en_core_web_sm.")
    ] = None,
    rank: Annotated[int, typer.Option(min=1, max=2048, help="The number of factors.")] = 100,
    loss: Annotated[str, typer.Option(help="kl, or the paper's least_squares.")] = "kl",
    rounds: Annotated[int, typer.Option(min=1, help="Passes over the counts.")] = 80,
    starts: Annotated[int, typer.Option(min=1, max=16, help="Factorisations to average.")] = 3,
    top: Annotated[int, typer.Option(min=0, help="Words to print for each slot.")] = 4,
    lang: Annotated[str | None, typer.Option(help="By default, the pipeline's or a guess.")] = None,
    checkpoint: Annotated[
        str | None, typer.Option(help="RoVe's, for rare words. By default, by lang.")
    ] = None,
    seed: int = 0,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Count a corpus's clauses, factorise them, and print each factor's top words."""
    if not corpus and not (output / COUNTS).exists():
        raise ValueError(f"{output} has no counts yet; give a corpus")

    from tqdm.auto import tqdm

    from hf_rove.clauses import ClauseModel, ClauseStore
    from hf_rove.clauses.factorization import check_settings
    from hf_rove.language import guess_language
    from hf_rove.modeling import RoveModel
    from hf_rove.pretrained import checkpoint_for
    from spacy_rove.clauses import clauses_of, corpus_rows, load_parser

    quiet_libraries()
    check_settings(rank, loss)
    nlp = load_parser(pipeline) if pipeline else None
    store, language = ClauseStore(output / COUNTS), lang or (nlp.lang if nlp else None)

    def extract(rows: list[Any]) -> Any:
        return chain.from_iterable(clauses_of(rows, nlp, language))

    for source in corpus or ():
        rows = corpus_rows(source, nlp, columns=parse_columns(column), encoding=encoding)
        n_new = store.add_corpus(
            tqdm(rows, "Reading", unit="row", leave=False, disable=None),
            extract,
            itemgetter("text"),
        )
        typer.echo(f"{source}: {n_new:,} rows that were not yet counted")
    tensor = store.tensor()
    typer.echo(f"{tensor.counts.sum(dtype=float):,.0f} clauses, {len(tensor.counts):,} distinct")
    sample = tensor.indices[:: len(tensor.indices) // 2000 + 1].tolist()
    language = language or guess_language(
        " ".join(words[i] for words, i in zip(tensor.words, row, strict=True)) for row in sample
    )
    rove = RoveModel.from_pretrained(checkpoint or checkpoint_for(language), precision="auto")
    model = ClauseModel.fit(
        tensor, rank, rove, n_starts=starts, loss=loss, rounds=rounds, seed=seed
    )
    model.save(output)
    for factor, share in enumerate(starts * model.shares[: rank if top else 0]):
        tops = model.top_words(factor, top).items()
        parts = [
            f"{slot}: {', '.join(w or '-' for w in words)}" for slot, words in tops if any(words)
        ]
        shown = "".join(c if c.isprintable() else "?" for c in " | ".join(parts))
        typer.echo(f"{factor + 1:>3} {share:6.1%}  {shown}")
    typer.echo(
        f"Saved. Use it with nlp.add_pipe('rove_clauses', config={{'path': {str(output)!r}}})."
    )
