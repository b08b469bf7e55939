"""Loading and saving, shared by all RoVe models."""

import json
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers.utils import logging

from hf_rove.configuration import PRECISIONS, RoveConfig, choose
from hf_rove.dense import Dense
from hf_rove.derived import Derived
from hf_rove.engine.tile import HAS_INT8
from hf_rove.files import atomic_files
from hf_rove.pretrained import locate
from hf_rove.tokenization import RoveTokenizer
from hf_rove.words.lexicon import Lexicon
from hf_rove.words.table import Table

# OpenMP's threads do not survive a fork, and a child that waits for them hangs.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))

# The base model's modules. A checkpoint that lacks any of their weights is refused.
_BASE_PARTS = ("words.", "layers.", "reranker.", "norm.", "pooler.")
_SHAPING = {
    "preset", "hidden_size", "embedder", "n_begin", "n_end", "n_buckets", "lexicon_width",
    "intermediate_size", "encoder", "num_hidden_layers", "rerank_after", "pooling",
}  # fmt: skip
_MODE_LOCK = threading.Lock()
_WEIGHT_FILES = re.compile(r"model(-\d+-of-\d+)?\.safetensors(\.index\.json)?")


class RovePreTrainedModel(PreTrainedModel):
    config_class = RoveConfig
    base_model_prefix = "rove"
    accepts_loss_kwargs = False
    _n_predicting = 0  # threads that found the model in training mode, and hold it out of it
    _keep_in_fp32_modules_strict = ["priors", "costs", "scales"]

    def _init_weights(self, module: Any) -> None:
        """Keep torch's initial weights, which scale with each layer's width."""
        if hasattr(module, "reset_parameters"):
            module.reset_parameters()

    def post_init(self) -> None:
        super().post_init()
        self.config.check()
        self.set_precision(self.config.precision)
        self._freeze()

    def _freeze(self) -> None:
        for module in self.base_model.modules() if self.config.frozen else ():
            if self.config.frozen == "base" or isinstance(module, Table):
                module.requires_grad_(False)

    @property
    def labels(self) -> list[str]:
        return [name for _, name in sorted(self.config.id2label.items())]

    def set_precision(self, precision: str) -> Self:
        """Choose the arithmetic of prediction on a CPU; "auto" is int8 where that is quicker."""
        choose("precision", precision, PRECISIONS)
        self.config.precision = precision
        for module in self.modules():
            if isinstance(module, Dense):
                module.int8 = precision == "int8" or (precision == "auto" and HAS_INT8)
        self.clear_cache()
        return self

    def clear_cache(self) -> None:
        """Forget cached words. Training and loading do so; an edit through `.data` cannot."""
        for module in self.modules():
            for value in vars(module).values():
                if isinstance(value, Derived):
                    value.clear()

    @contextmanager
    def predicting(self) -> Iterator[None]:
        """No dropout and no gradients, whatever mode the model is in."""
        with _MODE_LOCK:
            if holds := self.training or self._n_predicting > 0:
                self.eval()._n_predicting += 1
        try:
            with torch.inference_mode():
                yield
        finally:
            if holds:
                with _MODE_LOCK:
                    self._n_predicting -= 1
                    self.train(not self._n_predicting)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        """From a shipped name, a folder or a Hub id."""
        name, changed = pretrained_model_name_or_path, sorted(_SHAPING & {*kwargs})
        wants_info = kwargs.pop("output_loading_info", False)
        may_resize = kwargs.get("ignore_mismatched_sizes")
        kwargs |= dict.fromkeys(
            ("output_loading_info", "use_safetensors", "ignore_mismatched_sizes"), True
        )
        try:
            model, info = super().from_pretrained(locate(name), *args, **kwargs)
        except SafetensorError as error:
            raise ValueError(_damaged(name, str(error))) from error
        absent = {*info["missing_keys"], *(key for key, *_ in info["mismatched_keys"])}
        if lost := sorted(k for k in absent if k.removeprefix("rove.").startswith(_BASE_PARTS)):
            if changed:
                raise ValueError(
                    f"the weights in {name} do not fit the {', '.join(changed)} that you set; "
                    "leave that out, or start from random weights"
                )
            raise ValueError(_damaged(name, f"{', '.join(lost[:3])}: missing or misshapen"))
        if info["mismatched_keys"] and not may_resize:
            raise ValueError(
                f"the head in {name} has another number of labels; "
                "pass ignore_mismatched_sizes=True to train a new one"
            )
        for module in model.modules():
            if isinstance(module, Table):
                module.unpack()
        model._loaded(name)
        return (model, info) if wants_info else model

    def save_pretrained(
        self, save_directory: Any, *args: Any, int8: bool = False, **kwargs: Any
    ) -> None:
        """Save the model with its tokenizer. A failure leaves an earlier checkpoint as it was.

        With `int8`, tables take 8 bits and matrices 16, which makes the folder a quarter the size.
        """
        folder, pushes = Path(save_directory), kwargs.pop("push_to_hub", False)
        if int8:
            kwargs["state_dict"] = self._small_state()
        with atomic_files(folder) as draft:
            if self.should_save_on_this_rank(kwargs.get("is_main_process", True)):
                if not (folder / "tokenizer_config.json").exists():
                    RoveTokenizer().save_pretrained(draft)
                self._save_extras(draft)
            super().save_pretrained(str(draft), *args, **kwargs)
            written = {path.name for path in draft.glob("model*")}
        for path in folder.glob("model*") if written else ():
            if path.name not in written and _WEIGHT_FILES.fullmatch(path.name):
                path.unlink()  # of an earlier save in other shards
        if pushes:  # last, so that a failed upload costs nothing
            with TemporaryDirectory() as scratch:
                settings = {"repo_id": folder.name, "push_to_hub": True} | kwargs
                super().save_pretrained(scratch, *args, **settings)

    def _save_extras(self, folder: Path) -> None:
        """Write files for other libraries."""

    def _small_state(self, lossless: bool = False) -> dict[str, Tensor]:
        state = self.state_dict()
        for name, module in self.named_modules():
            if isinstance(module, Table) and (not lossless or module.packs_exactly()):
                state |= {f"{name}.{key}": tensor for key, tensor in module.packed().items()}
            elif isinstance(module, nn.Linear) and not lossless:
                state[f"{name}.weight"] = module.weight.detach().half()
        return state

    def to_parts(self) -> tuple[str, bytes]:
        """The config as JSON and the weights as safetensors, for storing inside other files."""
        state = {name: tensor.contiguous() for name, tensor in self._small_state(True).items()}
        settings = self.config.to_dict()
        settings.pop("_name_or_path", None)
        return json.dumps(settings), safetensors.torch.save(state)

    @classmethod
    def from_parts(cls, config: str, weights: bytes) -> Self:
        with torch.device("meta"):
            model = cls(RoveConfig.from_dict(json.loads(config)))
        dtypes = {name: tensor.dtype for name, tensor in model.state_dict().items()}
        try:
            state = safetensors.torch.load(weights)
            state = {name: tensor.to(dtypes[name], copy=True) for name, tensor in state.items()}
            model.load_state_dict(state, assign=True)
        except (SafetensorError, KeyError, RuntimeError) as error:
            raise ValueError(_damaged("in this pipeline", f"{error!s:.200}")) from error
        model._loaded("in this pipeline")
        return model.eval()

    def _loaded(self, name: Any) -> None:
        """The shapes are right by now. The kernels also rely on these."""
        for module in self.modules():
            if isinstance(module, Lexicon) and len(module.words) != len(module.priors):
                raise ValueError(_damaged(name, "its lexicon's words and vectors differ in number"))
        for key, tensor in self.state_dict().items():
            if (
                tensor.is_floating_point()
                and not tensor.is_meta
                and not tensor.float().sum().isfinite()
            ):
                raise ValueError(_damaged(name, f"{key} holds NaN or infinity"))
        self._freeze()


@contextmanager
def quietly() -> Iterator[None]:
    """Hide transformers' progress bar and its report of a new head, for loads that expect one."""
    verbosity = logging.get_verbosity()
    hook = logging.set_tqdm_hook(lambda bar, args, named: bar(*args, **named | {"disable": True}))
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)


def _damaged(name: Any, cause: str) -> str:
    return f"the checkpoint {name} is damaged ({cause}); copy or download it again"
