"""Let thinc train, average, copy and save a RoVe model.

thinc's own `PyTorchShim` pickles, misses weight averages, and would update every row of the
tables at every step.
"""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import srsly
import torch
from thinc.api import Optimizer, Shim, get_torch_default_device, torch2xp, xp2torch
from torch import Tensor, nn

from hf_rove.checkpoint import RovePreTrainedModel
from hf_rove.hardware import has_bfloat16
from hf_rove.training.optimizer import TABLE_RATE, sparse_tables, update_rows


class RoveShim(Shim):
    def __init__(self, model_class: type[RovePreTrainedModel], precision: str) -> None:
        super().__init__(None)
        self.model_class, self.precision = model_class, precision
        self._rows: dict[str, dict[str, Tensor]] = {}  # the tables' optimiser state

    @property
    def has_model(self) -> bool:
        return self._model is not None

    @property
    def model(self) -> Any:
        if self._model is None:
            raise ValueError(
                "this RoVe layer has no weights yet; call nlp.initialize() or load a saved pipeline"
            )
        return self._model

    @model.setter
    def model(self, model: RovePreTrainedModel) -> None:
        self._model = model.to(get_torch_default_device()).set_precision(self.precision).eval()
        self._rows = {}

    @contextmanager
    def mode(self, is_train: bool, dropout: float | None = None) -> Iterator[Any]:
        """The model, ready to predict or to record a training step."""
        model = self.model
        if not is_train:
            with model.predicting():
                yield model
            return
        sparse_tables(model)
        for module in model.modules():
            module.training = True
            if isinstance(module, nn.Dropout) and dropout is not None:
                module.p = dropout
        quick = self.precision == "auto" and has_bfloat16(model.device)
        try:
            with torch.enable_grad(), torch.autocast(model.device.type, torch.bfloat16, quick):
                yield model
        finally:
            model.eval()

    def finish_update(self, optimizer: Optimizer) -> None:
        averages: Any = optimizer.averages
        for name, weight in self.model.named_parameters():
            if weight.grad is None:
                continue
            if weight.grad.is_sparse:
                state = self._rows.setdefault(name, {})
                update_rows(weight, state, TABLE_RATE * optimizer.learn_rate, averages is not None)
                if averages is not None:
                    averages[self.id, name] = torch2xp(state["average"])
            else:
                arrays: Any = map(torch2xp, (weight.data, weight.grad))
                weight.data = xp2torch(optimizer((self.id, name), *arrays)[0])
            weight.grad = None
        self.model.clear_cache()

    @contextmanager
    def use_params(self, params: dict[Any, Any]) -> Iterator[None]:
        weights = self._model.named_parameters() if self._model is not None else ()
        swapped = [(w, w.data, params[self.id, n]) for n, w in weights if (self.id, n) in params]
        for weight, _, other in swapped:
            weight.data = xp2torch(other)
        try:
            yield
        finally:
            for weight, own, _ in swapped:
                weight.data = own

    def copy(self) -> "RoveShim":
        """With an id of its own, so that the two do not share the optimiser's state."""
        twin = RoveShim(self.model_class, self.precision)
        twin._model = copy.deepcopy(self._model)
        return twin

    def to_device(self, device_type: str, device_id: int) -> None:
        if self._model is not None:
            self._model.to("cpu" if device_type == "cpu" else f"cuda:{device_id}")

    def to_bytes(self) -> bytes:
        return srsly.msgpack_dumps(self._model.to_parts() if self._model is not None else ())

    def from_bytes(self, data: bytes) -> "RoveShim":
        if parts := srsly.msgpack_loads(data):
            self.model = self.model_class.from_parts(*parts)
        return self
