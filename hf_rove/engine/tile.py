"""The innermost loop of a matrix product, written in LLVM's vectors so that it stays in registers.

A tile is `ROWS` rows of the input times one panel of `COLUMNS` columns of the weights. In int8,
each 4-byte number of both holds four values along the summed axis, the input's offset by 128.
"""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from hf_rove.jit import CPU_FEATURES

# 24 of AVX-512's 32 registers hold sums; or 12 of AVX2's 16; or 24 of NEON's 32.
_LANES, _N_VECTORS = (16, 4) if "avx512f" in CPU_FEATURES else (8, 2)
ROWS, COLUMNS = 6, _LANES * _N_VECTORS
HAS_INT8 = ("avx512vnni" if _LANES == 16 else "avxvnni") in CPU_FEATURES

_I32 = ir.IntType(32)
_FLOATS, _INTS = ir.VectorType(ir.FloatType(), _LANES), ir.VectorType(_I32, _LANES)


class _Emitter:
    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context, self.builder, self.types = context, builder, signature.args
        self.values = values

    def array(self, number: int) -> tuple[Any, Any]:
        kind = self.types[number]
        return kind, self.context.make_array(kind)(self.context, self.builder, self.values[number])

    def size(self, array: tuple[Any, Any], axis: int) -> Any:
        return self.builder.extract_value(array[1].shape, axis)

    def pointer(self, array: tuple[Any, Any], index: list[Any], kind: Any) -> Any:
        address = cgutils.get_item_pointer(self.context, self.builder, *array, index)
        return self.builder.bitcast(address, kind.as_pointer())

    def load(self, array: tuple[Any, Any], index: list[Any], kind: Any) -> Any:
        return self.builder.load(self.pointer(array, index, kind), align=4, typ=kind)

    def repeat(self, value: Any) -> Any:
        kind = ir.VectorType(value.type, _LANES)
        first = self.builder.insert_element(kind(ir.Undefined), value, _I32(0))
        return self.builder.shuffle_vector(first, first, _INTS([0] * _LANES))

    def call(self, name: str, result: Any, *arguments: Any) -> Any:
        shape = ir.FunctionType(result, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, shape, name)
        return self.builder.call(function, arguments)

    def add_floats(self, sums: Any, inputs: Any, weights: Any) -> Any:
        return self.call(f"llvm.fmuladd.v{_LANES}f32", _FLOATS, inputs, weights, sums)

    def add_bytes(self, sums: Any, inputs: Any, weights: Any) -> Any:
        if HAS_INT8:
            return self.call(
                f"llvm.x86.avx512.vpdpbusd.{32 * _LANES}", _INTS, sums, inputs, weights
            )
        b = self.builder
        for shift in (_INTS([bits] * _LANES) for bits in (0, 8, 16, 24)):
            top = _INTS([24] * _LANES)
            unsigned, signed = b.lshr(b.shl(inputs, shift), top), b.ashr(b.shl(weights, shift), top)
            sums = b.add(sums, b.mul(unsigned, signed))
        return sums

    def tile(self, int8: bool) -> None:
        b, kind = self.builder, _INTS if int8 else _FLOATS
        rows, row_scales, panels, columns, out = map(self.array, range(5))
        first, panel, adds = self.values[5:]
        number = first.type
        last = b.sub(self.size(out, 0), number(1))
        wanted = [b.add(first, number(r)) for r in range(ROWS)]
        read = [b.select(b.icmp_signed("<", i, last), i, last) for i in wanted]
        lanes = [number(v * _LANES) for v in range(_N_VECTORS)]
        places = [b.add(b.mul(panel, number(COLUMNS)), lane) for lane in lanes]

        def column(part: int, v: int, own: Any = _FLOATS) -> Any:
            return self.load(columns, [number(part), places[v]], own)

        starts = [column(2, v, _INTS) if int8 else _FLOATS(None) for v in range(_N_VECTORS)]
        sums = [[cgutils.alloca_once_value(b, start) for start in starts] for _ in read]
        add = self.add_bytes if int8 else self.add_floats
        with cgutils.for_range(b, self.size(panels, 1)) as loop:
            weights = [self.load(panels, [panel, loop.index, lane], kind) for lane in lanes]
            for i, own in zip(read, sums, strict=True):
                inputs = self.repeat(self.load(rows, [i, loop.index], kind.element))
                for total, weight in zip(own, weights, strict=True):
                    b.store(add(b.load(total), inputs, weight), total)

        for i, row, own in zip(wanted, read, sums, strict=True):
            width = b.select(b.icmp_signed("<=", i, last), self.size(out, 1), number(0))
            for v, total in enumerate(own):
                value = b.load(total)
                if int8:
                    scale = self.repeat(self.load(row_scales, [row], ir.FloatType()))
                    value = b.fmul(b.fmul(b.sitofp(value, _FLOATS), scale), column(1, v))
                target = self.pointer(out, [row, places[v]], _FLOATS)
                self.store(b.fadd(value, column(0, v)), target, b.sub(width, places[v]), adds)

    def store(self, value: Any, target: Any, n_lanes: Any, adds: Any) -> None:
        """Write, or add to, the first `n_lanes` numbers at `target`."""
        b, suffix = self.builder, f"v{_LANES}f32.p0"
        limit = self.repeat(b.trunc(n_lanes, _I32))
        inside = b.icmp_signed("<", _INTS(list(range(_LANES))), limit)
        kept = b.and_(inside, self.repeat(adds))
        old = self.call(f"llvm.masked.load.{suffix}", _FLOATS, target, _I32(4), kept, _FLOATS(None))
        total = b.fadd(value, old)
        self.call(f"llvm.masked.store.{suffix}", ir.VoidType(), total, target, _I32(4), inside)


def _tile(int8: bool) -> Any:
    @intrinsic
    def tile(
        _: Any,
        rows: Any,
        scales: Any,
        panels: Any,
        columns: Any,
        out: Any,
        i: Any,
        p: Any,
        add: Any,
    ) -> Any:
        """Set or `add` to `out` the tile from row `i` in panel `p`; see `Matrix` for the rest."""
        kinds = (rows, scales, panels, columns, out, numba.intp, numba.intp, numba.boolean)
        return numba.void(*kinds), lambda *parts: _Emitter(*parts).tile(int8)

    return tile


float_tile, int8_tile = _tile(False), _tile(True)
