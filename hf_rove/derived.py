"""Values computed from weights, such as caches, that must never outlive those weights."""

import os
from collections.abc import Callable
from itertools import chain
from operator import attrgetter
from typing import Any, Generic, TypeVar

from torch import Tensor, nn

T = TypeVar("T")
_version = attrgetter("_version")


class Derived(Generic[T]):
    """Holds one value, and makes it again when a module has changed or the process forked."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._held: tuple[_Watch, T] | None = None

    def get(self, make: Callable[[], T], module: nn.Module, skip: nn.Module | None = None) -> T:
        """The value that `make` computes from `module`, apart from its child `skip`."""
        held = self._held
        if held is None or held[0].has_changed():
            held = self._held = (_Watch(module, skip), make())
        return held[1]

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Derived, ()


def _parts(module: nn.Module) -> tuple[dict[str, Any], ...]:
    return module._parameters, module._buffers, module._modules


class _Watch:
    """Every prediction checks this, so it keeps to loops that run in C.

    Torch counts in-place changes, but not those made through `.data`, through NumPy or by fused
    optimisers. So it also reads each weight's first numbers, which a training step moves.
    """

    def __init__(self, module: nn.Module, skip: nn.Module | None) -> None:
        children = [child for child in module.children() if child is not skip]
        modules = [module, *(own for child in children for own in child.modules())]
        self.views = [part.values() for own in modules for part in _parts(own) if part]
        self.members = list(chain.from_iterable(self.views))  # held, so that no id is used again
        self.weights = [own for own in self.members if isinstance(own, nn.Parameter)]
        self.counted = [w for w in self.members if isinstance(w, Tensor) and not w.is_inference()]
        self.firsts: list[Any] = [
            w.detach().numpy().reshape(-1)[:8] for w in self.weights if w.is_contiguous()
        ]
        self.stamp = self._stamp()

    def has_changed(self) -> bool:
        return self._stamp() != self.stamp

    def _stamp(self) -> tuple[Any, ...]:
        return (
            os.getpid(),
            list(map(id, chain.from_iterable(self.views))),
            list(map(Tensor.data_ptr, self.weights)),
            list(map(_version, self.counted)),
            b"".join(self.firsts),
        )
