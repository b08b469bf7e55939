"""Prediction on a CPU, in numba kernels that never leave the processor's cache.

The torch modules define the model, train it, and run it on other devices. These kernels are fused
forms of the same arithmetic, and the tests hold the two equal.
"""

from torch import nn


def is_stock(module: nn.Module) -> bool:
    """False once another library's layers, such as LoRA's, stand inside it."""
    homes = (type(own).__module__ for child in module.children() for own in child.modules())
    return all(home.startswith(("hf_rove.", "torch.nn.modules.")) for home in homes)
