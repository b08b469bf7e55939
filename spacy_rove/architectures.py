"""The registered architectures. spaCy imports this file, so the model is imported only on use."""

from typing import Any

from spacy.tokens import Doc
from thinc.api import Model
from thinc.types import Floats2d


def build_tok2vec_v1(
    checkpoint: str | None = None,
    width: int = 256,
    frozen: bool = False,
    precision: str = "auto",
    settings: dict[str, Any] | None = None,
) -> Model[list[Doc], list[Floats2d]]:
    """`rove.Tok2Vec.v1`: a `(tokens, width)` array for each Doc.

    Args:
        checkpoint: A shipped name, a folder or a Hub id, read once when training begins. Without
            one, the weights start at random and the lexicon comes from the training text.
        width: Must be the checkpoint's, since listeners need it before any weights are read.
        frozen: Keep the checkpoint's weights as they are, and train only what follows.
        precision: "auto" predicts in int8 and trains in bfloat16 where the CPU has instructions
            for them; "float32" never does; "int8" always predicts in int8.
        settings: Other `RoveConfig` settings, such as {"preset": "thesis"}.
    """
    from spacy_rove.layers import Start, tok2vec

    return tok2vec(Start(checkpoint, width, frozen, precision, settings or {}))


def build_textcat_v1(
    exclusive_classes: bool = True,
    checkpoint: str | None = None,
    precision: str = "auto",
    settings: dict[str, Any] | None = None,
) -> Model[list[Doc], Floats2d]:
    """`rove.TextCat.v1`: `RoveForSequenceClassification` for spaCy's own text categorizers.

    `exclusive_classes` is true for `textcat` and false for `textcat_multilabel`. The other
    arguments are those of `rove.Tok2Vec.v1`.
    """
    from spacy_rove.layers import Start, textcat

    return textcat(Start(checkpoint, None, False, precision, settings or {}), exclusive_classes)


def build_projection_textcat_v1(
    tok2vec: Model[list[Doc], list[Floats2d]],
    exclusive_classes: bool = True,
    k: int = 10,
    method: str = "fused",
    nO: int | None = None,
) -> Model[list[Doc], Floats2d]:
    """`rove.TextCatProjection.v1`: a linear layer over `hf_rove.Projection` of any tok2vec."""
    from spacy_rove.projection import projection_textcat

    return projection_textcat(tok2vec, exclusive_classes, k, method, nO)


def build_ner_v1(
    checkpoint: str | None = None,
    precision: str = "auto",
    settings: dict[str, Any] | None = None,
) -> Model[list[Doc], Floats2d]:
    """`rove.NerCrf.v1`: `RoveForTokenClassification` for the `rove_ner` component."""
    from spacy_rove.layers import Start, ner

    return ner(Start(checkpoint, None, False, precision, settings or {}))
