"""Values computed from weights, such as caches, that must never outlive those weights."""

import os
from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

from torch import Tensor

T = TypeVar("T")


class Derived(Generic[T]):
    """Holds one value, and makes it again when the weights have changed or the process forked.

    Torch counts in-place changes, but not those made through `.data`, through NumPy or by fused
    optimisers. So the stamp also reads `witness`, a small tensor that every training step moves.
    """

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._held: tuple[Any, T] | None = None

    def get(self, make: Callable[[], T], weights: Iterable[Tensor], witness: Tensor) -> T:
        stamp = (
            os.getpid(),
            [(w.data_ptr(), 0 if w.is_inference() else w._version) for w in weights],
            witness.detach().numpy().tobytes(),
        )
        held = self._held
        if held is None or held[0] != stamp:
            held = self._held = (stamp, make())
        return held[1]

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Derived, ()
