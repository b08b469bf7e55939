"""thinc layers around the models of `hf_rove`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, cast

from spacy.tokens import Doc
from thinc.api import Model, torch2xp, xp2torch
from thinc.types import Floats2d
from torch import Tensor

from hf_rove.configuration import RoveConfig
from hf_rove.heads.sequence import MULTI, SINGLE, RoveForSequenceClassification
from hf_rove.heads.tokens import RoveForTokenClassification
from hf_rove.modeling import RoveModel
from hf_rove.training.starting import start_model
from spacy_rove.shim import RoveShim
from spacy_rove.words import initializing, texts_of


@dataclass(frozen=True)
class Start:
    """How a layer gets its first weights. A saved pipeline never uses it."""

    checkpoint: str | None
    width: int | None
    frozen: bool
    precision: str
    settings: dict[str, Any]

    def __post_init__(self) -> None:
        RoveConfig(precision=self.precision)

    def model(self, model_class: Any, sample: Sequence[Doc] | None, **settings: Any) -> Any:
        language, words = initializing(sample or [])
        settings = self.settings | settings
        if self.checkpoint is None and self.width is not None:
            settings = {"hidden_size": self.width} | settings
        if self.checkpoint is not None and self.frozen:
            words = []  # new entries could not be trained
        model = start_model(model_class, self.checkpoint, words, language, **settings)
        if self.width not in (None, model.config.hidden_size):
            raise ValueError(
                f"width is {self.width}, but {self.checkpoint or 'the settings'} gives "
                f"{model.config.hidden_size}; set width = {model.config.hidden_size}"
            )
        return model


def rove_layer(
    name: str,
    model_class: Any,
    start: Start,
    forward: Callable[..., Any],
    init: Callable[..., Any] | None,
    width: int | None = None,
) -> Model[Any, Any]:
    return Model(
        name,
        forward,
        init=init,
        dims={"nO": width},
        attrs={"start": start, "dropout_rate": None},
        shims=[RoveShim(model_class, start.precision)],
    )


def shim_of(layer: Model[Any, Any]) -> RoveShim:
    return cast(RoveShim, layer.shims[0])


def begin(layer: Model[Any, Any], sample: Sequence[Doc] | None, **settings: Any) -> None:
    """Give the layer its first weights."""
    shim = shim_of(layer)
    shim.model = layer.attrs["start"].model(shim.model_class, sample, **settings)


def running(layer: Model[Any, Any], is_train: bool) -> Any:
    """A context with the layer's torch model, under spaCy's dropout."""
    return shim_of(layer).mode(is_train, layer.attrs["dropout_rate"])


def send_gradient(output: Tensor, gradient: Any) -> None:
    if output.requires_grad:
        output.backward(xp2torch(gradient).to(output))


def tok2vec(start: Start) -> Model[list[Doc], list[Floats2d]]:
    return rove_layer("rove_tok2vec", RoveModel, start, _vectors, _init_vectors, start.width)


def _init_vectors(layer: Model[Any, Any], X: Sequence[Doc] | None = None, Y: Any = None) -> None:
    begin(layer, X)


def _vectors(layer: Model[Any, Any], docs: Sequence[Doc], is_train: bool) -> tuple[Any, Any]:
    texts = texts_of(docs)
    with running(layer, is_train and not layer.attrs["start"].frozen) as model:
        states = model.read(texts).states.float()
    rows, starts = layer.ops.asarray(torch2xp(states)), texts.starts.tolist()

    def backprop(gradients: list[Floats2d]) -> list[Doc]:
        if len(states):
            send_gradient(states, layer.ops.xp.concatenate(gradients))
        return []

    return [rows[a:b] for a, b in zip(starts, starts[1:], strict=False)], backprop


def textcat(start: Start, exclusive_classes: bool) -> Model[list[Doc], Floats2d]:
    layer = rove_layer("rove_textcat", RoveForSequenceClassification, start, _cats, _init_cats)
    layer.attrs["multi_label"] = not exclusive_classes
    return layer


def _init_cats(layer: Model[Any, Any], X: Sequence[Doc] | None = None, Y: Any = None) -> None:
    if Y is not None:
        layer.set_dim("nO", Y.shape[1], force=True)
    problem = MULTI if layer.attrs["multi_label"] else SINGLE
    begin(layer, X, num_labels=layer.get_dim("nO"), problem_type=problem)


def _cats(layer: Model[Any, Any], docs: Sequence[Doc], is_train: bool) -> tuple[Any, Any]:
    with running(layer, is_train) as model:
        logits = model.logits(texts_of(docs))
    scores = logits.sigmoid() if layer.attrs["multi_label"] else logits.softmax(1)

    def backprop(gradient: Floats2d) -> list[Doc]:
        # spaCy sends scores minus truths, which is cross-entropy's gradient at the logits.
        send_gradient(logits, gradient)
        return []

    return layer.ops.asarray(torch2xp(scores)), backprop


def ner(start: Start) -> Model[list[Doc], Floats2d]:
    """Gives the emissions of all tokens. `rove_ner` holds the labels, so it initialises this."""
    return rove_layer("rove_ner", RoveForTokenClassification, start, _emissions, None)


def _emissions(layer: Model[Any, Any], docs: Sequence[Doc], is_train: bool) -> tuple[Any, Any]:
    with running(layer, is_train) as model:
        emissions = model.logits(texts_of(docs))

    def backprop(gradient: Floats2d) -> list[Doc]:
        send_gradient(emissions, gradient)
        return []

    return layer.ops.asarray(torch2xp(emissions)), backprop
