"""The `rove` command. A command imports its libraries when it runs, so that `--help` is quick."""

import sys

import typer

from spacy_rove.cli.clauses import clauses
from spacy_rove.cli.convert import convert
from spacy_rove.cli.evaluate import evaluate
from spacy_rove.cli.noise import noise
from spacy_rove.cli.pretrain import pretrain
from spacy_rove.cli.train import train
from spacy_rove.cli.train_aspects import train_aspects
from spacy_rove.cli.tune import tune

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
training = typer.Typer(no_args_is_help=True, help="Go from your file to a spaCy pipeline.")
training.command("textcat", help="Train a text classifier that survives typos.")(train)
training.command("ner", help="Train an entity recognizer that survives typos.")(train)
training.command("aspects")(train_aspects)
app.add_typer(training, name="train")
app.command()(pretrain)
app.command()(tune)
app.command()(clauses)
app.command()(convert)
app.command()(evaluate)
app.command()(noise)


@app.callback()
def rove() -> None:
    """Word vectors that survive typos."""


def main() -> None:
    """Run the command, and show bad input as a message instead of a traceback."""
    try:
        app()
    except (ValueError, OSError) as error:
        sys.exit(f"Error: {error}")
