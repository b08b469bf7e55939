"""`rove pretrain`: word vectors from a user's own text."""

from pathlib import Path
from typing import Annotated, Any

import typer

from spacy_rove.cli.options import quiet_libraries


def pretrain(
    output: Annotated[Path, typer.Option(help="The run's folder. Run again to resume in it.")],
    text: Annotated[
        list[str] | None,
        typer.Argument(help="Files, folders or Hub ids. With --recipe, the folder of its files."),
    ] = None,
    teacher: Annotated[
        str | None, typer.Option(help="A Hub encoder to distil. Without one: negative sampling.")
    ] = None,
    recipe: Annotated[Path | None, typer.Option(help="A JSON file with every setting.")] = None,
    preset: Annotated[str | None, typer.Option(help="thesis, for the thesis's model.")] = None,
    lang: Annotated[str | None, typer.Option(help="For spaCy's tokenizer, such as en.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Of 128 passages; 10,000.")] = None,
    seed: int | None = None,
    save_seconds: Annotated[float, typer.Option(help="Between saves of the state.")] = 120,
) -> None:
    """Pretrain a checkpoint, and leave it in OUTPUT/model."""
    if recipe and (teacher or preset or lang or len(text or ()) > 1):
        raise ValueError("a recipe names its own teacher, model and language; edit it instead")
    if not (recipe or text):
        raise ValueError("there is nothing to train on; give text files, or a --recipe")

    from dataclasses import replace

    from hf_rove.training.pretraining import pretrain as run
    from hf_rove.training.recipe import Recipe, Source
    from spacy_rove.splitter import spacy_splitter

    quiet_libraries()
    if recipe:
        settings = Recipe.load(recipe, text[0] if text else recipe.parent)
    else:
        model = {"preset": preset or "default", "language": lang}
        settings = Recipe([Source("text", text, teacher, language=lang)], model)
        if preset == "thesis":  # it trains on clean text
            settings = replace(settings, noise_level=0.0)
    given: dict[str, Any] = {
        name: value for name, value in {"steps": steps, "seed": seed}.items() if value is not None
    }
    run(replace(settings, **given), output, hosts=spacy_splitter, save_seconds=save_seconds)
    typer.echo(f"Saved. Open it with RoveModel.from_pretrained({str(output / 'model')!r}).")
