"""RoVe: word vectors that survive typos.

Names load on first use, so that `Noise` does not pay for torch and transformers.
"""

import gc
import sys
from importlib import import_module
from typing import Any

from wrapt import register_post_import_hook

_HOMES = {
    "Noise": "noise",
    "Projection": "projection",
    "RoveConfig": "configuration",
    "RoveForAspectExtraction": "heads.aspects",
    "RoveForSequenceClassification": "heads.sequence",
    "RoveForTokenClassification": "heads.tokens",
    "RoveModel": "modeling",
    "RoveTokenizer": "tokenization",
    "RoveTrainer": "training.trainer",
    "pretrained_path": "pretrained",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hf_rove' has no attribute {name!r}")
    module = f"hf_rove.{_HOMES[name]}"
    if module in sys.modules or not gc.isenabled() or gc.get_freeze_count():
        return getattr(import_module(module), name)
    # torch and transformers make a million objects, and collecting among them takes over a second.
    gc.disable()
    try:
        return getattr(import_module(module), name)
    finally:
        gc.freeze()
        gc.unfreeze()  # into the oldest generation, unvisited
        gc.enable()


# The Auto classes learn of RoVe when transformers loads them. Models follow from `hf_rove.auto`.
register_post_import_hook(
    lambda auto: auto.AutoConfig.register("rove", __getattr__("RoveConfig")),
    "transformers.models.auto.configuration_auto",
)
register_post_import_hook(
    lambda auto: auto.AutoTokenizer.register(
        __getattr__("RoveConfig"), __getattr__("RoveTokenizer")
    ),
    "transformers.models.auto.tokenization_auto",
)
