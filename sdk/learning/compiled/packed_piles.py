"""A pile's eight counts as the bytes of one number, so that one sum adds two piles.

No count may pass 127 or go below 0. numba would write the counts one by one, which is slower.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_intrinsic: Callable[[Any], Callable[..., Any]] = intrinsic
"""Callers leave out the first argument, which numba supplies."""
_COUNTS, _FLOATS = ir.VectorType(ir.IntType(8), 8), ir.VectorType(ir.FloatType(), 8)


@_intrinsic
def packed(typing: Any, pile: Any) -> Any:
    """Read an array of eight `int8` as one number."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(pile)(context, builder, arguments[0]).data
        return builder.load(builder.bitcast(data, ir.IntType(64).as_pointer()), align=1)

    return types.int64(pile), generate


@_intrinsic
def write_packed(typing: Any, row: Any, start: Any, counts: Any) -> Any:
    """Write the eight counts into a contiguous array of `float32`, from `start` on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(row)(context, builder, arguments[0]).data
        place = builder.bitcast(builder.gep(data, [arguments[1]]), _FLOATS.as_pointer())
        builder.store(builder.sitofp(builder.bitcast(arguments[2], _COUNTS), _FLOATS), place, align=4)

    return types.void(row, types.int64, types.int64), generate
