"""`hf_rove.Projection` as a thinc layer, and a text classifier over it."""

from typing import Any

import torch
from spacy.tokens import Doc
from thinc.api import Linear, Logistic, Model, Softmax, chain, torch2xp, xp2torch
from thinc.types import Floats2d

from hf_rove.projection import Projection
from hf_rove.words.alphabet import starts_of
from spacy_rove.layers import send_gradient


def projected(projection: Projection) -> Model[list[Floats2d], Floats2d]:
    """From each Doc's `(tokens, width)` array to one row of `k * width` numbers."""
    return Model("rove_projection", _forward, attrs={"projection": vars(projection)})


def _forward(layer: Model[Any, Any], arrays: list[Floats2d], is_train: bool) -> tuple[Any, Any]:
    starts = starts_of(list(map(len, arrays)))
    states = xp2torch(layer.ops.xp.concatenate(arrays), requires_grad=is_train)
    with torch.set_grad_enabled(is_train):
        rows = Projection(**layer.attrs["projection"]).of_states(states, starts).flatten(1)

    def backprop(gradient: Floats2d) -> list[Floats2d]:
        send_gradient(rows, gradient)
        assert states.grad is not None
        return layer.ops.xp.split(torch2xp(states.grad), starts[1:-1].tolist())

    return layer.ops.asarray(torch2xp(rows)), backprop


def projection_textcat(
    tok2vec: Model[Any, Any], exclusive_classes: bool, k: int, method: str, nO: int | None
) -> Model[list[Doc], Floats2d]:
    n_inputs = k * tok2vec.get_dim("nO") if tok2vec.has_dim("nO") else None
    output: Any = (Softmax if exclusive_classes else Linear)(nO, n_inputs)
    model: Any = chain(tok2vec, projected(Projection(k, method)), output)
    if not exclusive_classes:
        model = chain(model, Logistic())
    model.set_ref("tok2vec", tok2vec)
    model.set_ref("output_layer", output)
    model.attrs["multi_label"] = not exclusive_classes
    return model
