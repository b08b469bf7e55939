"""How RoVe's numba kernels are compiled."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numba
import numpy as np
from llvmlite import ir
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

from hf_rove.jit_cache import KernelCache

if TYPE_CHECKING:
    from torch import Tensor

_FEATURES = (
    get_host_cpu_features() if numba.config.CPU_FEATURES is None else numba.config.CPU_FEATURES
)
CPU_FEATURES = {name[1:] for name in _FEATURES.split(",") if name.startswith("+")}

# Free to reorder sums, so that loops vectorise. Infinities keep their meaning, which full
# `fastmath` would not promise.
_QUICK = {"error_model": "numpy", "fastmath": {"contract", "reassoc", "arcp", "nsz"}}


def compiler(**options: Any) -> Callable[[Any], Any]:
    """A decorator for kernels that are cached on disk and free of the GIL."""

    def decorate(function: Any) -> Any:
        compiled = numba.njit(nogil=True, **options)(function)
        compiled._cache = KernelCache(function)
        return compiled

    return decorate


kernel = compiler(**_QUICK)
# For kernels that allocate nothing. Slices and calls then skip their atomic reference counts.
lean_kernel = compiler(**_QUICK, _nrt=False)


def array(tensor: "Tensor") -> np.ndarray:
    """A CPU tensor as the kernels take it."""
    return (tensor.detach() if tensor.requires_grad else tensor).contiguous().numpy()


@intrinsic
def prefetch(_context: Any, table: Any, place: Any) -> Any:
    """Start loading `table.flat[place]` of a contiguous array. A wrong place does no harm."""

    def build(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        data = context.make_array(table)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), ir.IntType(8).as_pointer())
        read, keep, is_data = (ir.IntType(32)(number) for number in (0, 3, 1))
        shape = ir.FunctionType(ir.VoidType(), [address.type, *[read.type] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], shape)
        builder.call(function, [address, read, keep, is_data])

    return numba.void(table, numba.int64), build
