"""How RoVe's numba kernels are compiled."""

from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic

# Cached on disk, free of the GIL, and free to reorder sums so that loops vectorise.
# Infinities keep their meaning, which full `fastmath` would not promise.
_OPTIONS = {
    "cache": True,
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "arcp", "nsz"},
}

kernel = numba.njit(**_OPTIONS)
# For kernels that allocate nothing. Slices and calls then skip their atomic reference counts.
lean_kernel = numba.njit(**_OPTIONS, _nrt=False)


@intrinsic
def prefetch(_context: Any, array: Any, place: Any) -> Any:
    """Start loading `array.flat[place]` of a contiguous array. A wrong place does no harm."""

    def build(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), ir.IntType(8).as_pointer())
        read, keep, is_data = (ir.IntType(32)(number) for number in (0, 3, 1))
        shape = ir.FunctionType(ir.VoidType(), [address.type, *[read.type] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], shape)
        builder.call(function, [address, read, keep, is_data])

    return numba.void(array, numba.int64), build
