"""Four floats that a kernel treats as one number, such as a pixel's four channels.

Numba vectorises along a loop, which is no help where each pixel looks up its own texels. These compile to the
processor's own four-wide instructions.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.extending import models, overload, register_model

_FLOATS, _INDEX = ir.VectorType(ir.FloatType(), 4), ir.IntType(32)


class _QuadType(types.Type):
    def __init__(self) -> None:
        super().__init__("Quad")


_QUAD = _QuadType()
Quad = Any
intrinsic: Any = extending.intrinsic  # its own annotation keeps the first parameter, which callers never pass


@register_model(_QuadType)
class _QuadModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _QuadType) -> None:
        super().__init__(manager, kind, _FLOATS)


def _widened(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """A quad as it is, and a number four times over."""
    if kind == _QUAD:
        return value
    first = builder.insert_element(_FLOATS(None), context.cast(builder, value, kind, types.float32), _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, 4)(None))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _FLOATS.as_pointer())


def _is_packed(array: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype == types.float32 and array.layout == "C"


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """The four floats from `start` on, in the flattened array. Nothing checks that they lie inside it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return (_QUAD(array, types.intp), generate) if _is_packed(array) else None


@intrinsic
def load_rgb(_: Any, array: Any, start: Any) -> Any:
    """As `load`, with 0 for the fourth, which may lie past the array's end."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        three = ir.VectorType(ir.FloatType(), 3)
        address = builder.bitcast(_address(context, builder, signature, arguments), three.as_pointer())
        return builder.shuffle_vector(
            builder.load(address, align=4), three(None), ir.VectorType(_INDEX, 4)([0, 1, 2, 3])
        )

    return (_QUAD(array, types.intp), generate) if _is_packed(array) else None


@intrinsic
def store(_: Any, array: Any, start: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return (types.void(array, types.intp, _QUAD), generate) if _is_packed(array) else None


@intrinsic
def lane(_: Any, value: Any, index: Any) -> Any:
    return types.float32(_QUAD, types.int32), lambda context, builder, _, given: builder.extract_element(*given)


def _lanewise(instruction: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def apply(_: Any, one: Any, other: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            both = (_widened(context, builder, *given) for given in zip(arguments, signature.args, strict=True))
            return instruction(builder, *both)

        return _QUAD(one, other), generate

    return apply


def _define(symbol: Callable[[Any, Any], Any], instruction: Callable[[Any, Any, Any], Any]) -> None:
    apply = _lanewise(instruction)

    @overload(symbol)
    def for_quads(one, other):  # type: ignore[no-untyped-def]  # Numba compares this signature with the lambda's
        return (lambda one, other: apply(one, other)) if _QUAD in (one, other) else None


_FUSED = ["contract"]
_define(operator.add, lambda builder, one, other: builder.fadd(one, other, flags=_FUSED))
_define(operator.sub, lambda builder, one, other: builder.fsub(one, other, flags=_FUSED))
_define(operator.mul, lambda builder, one, other: builder.fmul(one, other, flags=_FUSED))
_define(operator.truediv, lambda builder, one, other: builder.fdiv(one, other))
least = _lanewise(lambda builder, one, other: builder.select(builder.fcmp_ordered("<", one, other), one, other))
most = _lanewise(lambda builder, one, other: builder.select(builder.fcmp_ordered(">", one, other), one, other))
