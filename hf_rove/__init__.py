"""RoVe: word vectors that survive typos.

Names load on first use, so that `Noise` does not pay for torch and transformers.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "Noise": "noise",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hf_rove' has no attribute {name!r}")
    return getattr(import_module(f"hf_rove.{_HOMES[name]}"), name)
