"""`python -m spacy_rove.baselines`: train the peers that are not spaCy pipelines, and score all."""

from pathlib import Path
from typing import Annotated, Any

import typer

from hf_rove.data import task_of
from hf_rove.noise.training import BROAD_NOISE
from spacy_rove.baselines.finetuning import finetune
from spacy_rove.baselines.spelling import SpellChecker
from spacy_rove.baselines.svm import train_svm
from spacy_rove.cli.evaluate import parse_models
from spacy_rove.cli.options import quiet_libraries
from spacy_rove.data import read
from spacy_rove.evaluation import evaluate_models, load_model

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def compare(
    models: Annotated[list[str], typer.Argument(help="Trained ones, as for `rove evaluate`.")],
    corpus: Annotated[Path, typer.Option(help="A folder with train and test data.")],
    output: Annotated[Path, typer.Option(help="The folder for the report.")],
    symspell: Annotated[str | None, typer.Option(help="The NAME to put SymSpell before.")] = None,
    svm: Annotated[bool, typer.Option(help="Add a character n-gram SVM.")] = False,
    encoder: Annotated[str | None, typer.Option(help="A Hub encoder to fine-tune.")] = None,
    epochs: Annotated[float, typer.Option(help="For the encoder.")] = 4,
    lang: str = "en",
    levels: str = "0,0.1,0.2",
    repeats: int = 3,
    title: str | None = None,
) -> None:
    quiet_libraries()
    named: dict[str, Any] = parse_models(models)
    train = read(corpus, split="train")
    tagged = task_of(train) == "ner"
    if (svm or encoder) and not {"label", "tags"} & set(train.column_names):
        raise ValueError("the SVM and the encoder take one label a row; leave them out")
    if symspell:
        checker = SpellChecker(train["tokens" if tagged else "text"], lang)
        model = load_model(named[symspell], "entities" if tagged else "classes")
        named[f"SymSpell+{symspell}"] = checker.before(model)
    if svm:
        named["SVM"] = train_svm(train["text"][:], train["label"][:], BROAD_NOISE)
    if encoder:
        named[Path(encoder).name] = finetune(encoder, train, BROAD_NOISE, epochs)
    results = evaluate_models(
        named, corpus, levels=map(float, levels.split(",")), repeats=repeats, breakdown=False,
        title=title,
    )  # fmt: skip
    results.save(output)
    typer.echo(results)


if __name__ == "__main__":
    app()
