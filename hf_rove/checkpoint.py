"""Loading and saving, shared by all RoVe models."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers.utils import SAFE_WEIGHTS_INDEX_NAME, SAFE_WEIGHTS_NAME, logging

from hf_rove.configuration import RoveConfig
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


class RovePreTrainedModel(PreTrainedModel):
    config_class = RoveConfig
    base_model_prefix = "rove"
    accepts_loss_kwargs = False
    _keep_in_fp32_modules_strict = ["priors", "costs", "scales"]

    def _init_weights(self, module: Any) -> None:
        """Keep torch's initial weights, which scale with each layer's width."""
        if hasattr(module, "reset_parameters"):
            module.reset_parameters()

    def post_init(self) -> None:
        super().post_init()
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
        self.config.precision = precision
        self.config.check()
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
        was_training = self.training
        if was_training:
            self.eval()
        try:
            with torch.inference_mode():
                yield
        finally:
            if was_training:
                self.train()

    @classmethod
    def from_pretrained(cls, name: Any, *args: Any, **kwargs: Any) -> Any:
        """`name` is a shipped name, a folder or a Hub id."""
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

    def save_pretrained(self, folder: Any, *args: Any, int8: bool = False, **kwargs: Any) -> None:
        """Save the model with its tokenizer.

        With `int8`, tables take 8 bits and matrices 16, which makes the folder a quarter the size.
        """
        if int8:
            kwargs["state_dict"] = self._small_state()
        if kwargs.get("push_to_hub"):
            kwargs.setdefault("repo_id", Path(folder).name)
        with atomic_files(folder) as draft:
            if self.should_save_on_this_rank(kwargs.get("is_main_process", True)):
                if not Path(folder, "tokenizer_config.json").exists():
                    RoveTokenizer().save_pretrained(draft)
                self._save_extras(draft)
            super().save_pretrained(str(draft), *args, **kwargs)
            is_sharded = (draft / SAFE_WEIGHTS_INDEX_NAME).exists()
        if is_sharded:  # an earlier whole file would be read in place of the shards
            Path(folder, SAFE_WEIGHTS_NAME).unlink(missing_ok=True)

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
