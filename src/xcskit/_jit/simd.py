"""SIMD vectors, for the loops that LLVM leaves scalar: short ones, and those that gather.

In Python a vector is a NumPy array. In compiled code it is a register of `VECTOR_BYTES` bytes, with
floating-point or unsigned integer lanes. It supports `+`, `-`, `*`, `<`, `<=` and `==`, and for
integers also `&`, `|` and `>>`. A comparison gives a mask, which supports `&` and `|`. A scalar
operand is broadcast to every lane.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.datamodel.manager import DataModelManager
from numba.extending import models, register_model

from xcskit._jit.lowering import CallSite, define_lowering
from xcskit._utils.typing import Array

# Kernels are written once for scalars and vectors, which no static type describes.
type Vector = Any

VECTOR_BYTES = 32


def load_vector(row: Array, start: int) -> Vector:
    """Return a copy of the `VECTOR_BYTES` bytes at index `start` of the contiguous array `row`."""
    lane_count = VECTOR_BYTES // row.itemsize
    return row[start : start + lane_count].copy()


def store_vector(row: Array, start: int, vector: Vector) -> None:
    """Write `vector` at index `start` of the contiguous array `row`, which has the same dtype."""
    row[start : start + len(vector)] = vector


def select_lanes(mask: Vector, if_true: Vector, if_false: Vector) -> Vector:
    """Return `if_true` in the lanes where `mask` is true, and `if_false` in the rest.

    One of `if_true` and `if_false` may be a scalar.
    """
    return np.where(mask, if_true, if_false)


def extract_lane(vector: Vector, lane: int) -> Any:
    """Return the scalar at index `lane` of `vector`."""
    return vector[lane]


def insert_lane(vector: Vector, lane: int, value: float) -> Vector:
    """Return a copy of `vector` with `value` at index `lane`."""
    return np.where(np.arange(len(vector)) == lane, value, vector)


class _VectorType(types.Type):
    """The Numba type of a vector. A mask has Boolean lanes, as many as the compared vectors."""

    def __init__(self, dtype: types.Type, lane_count: int) -> None:
        self.dtype = dtype
        self.lane_count = lane_count
        super().__init__(f"Vector({dtype} x {lane_count})")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: DataModelManager, vector_type: _VectorType) -> None:
        lane_type = manager.lookup(vector_type.dtype).get_value_type()
        super().__init__(manager, vector_type, ir.VectorType(lane_type, vector_type.lane_count))


def _infer_load_type(row: Any, start: types.Type) -> _VectorType:
    return _VectorType(row.dtype, 8 * VECTOR_BYTES // row.dtype.bitwidth)


def _find_vector_type(left: types.Type, right: types.Type) -> _VectorType | None:
    """Return the type of the first operand that is a vector, or None if neither is."""
    return next((operand for operand in (left, right) if isinstance(operand, _VectorType)), None)


def _infer_mask_type(left: types.Type, right: types.Type) -> _VectorType | None:
    vector_type = _find_vector_type(left, right)
    return None if vector_type is None else _VectorType(types.boolean, vector_type.lane_count)


def _emit_broadcast(call: CallSite, index: int, vector_type: _VectorType) -> ir.Value:
    """Emit the argument at `index` as a vector, repeating it in every lane if it is a scalar."""
    if isinstance(call.signature.args[index], _VectorType):
        return call.arguments[index]
    scalar = call.cast_argument(index, vector_type.dtype)
    vector = call.context.get_constant_undef(vector_type)
    for lane in range(vector_type.lane_count):
        vector = call.builder.insert_element(vector, scalar, cgutils.int32_t(lane))
    return vector


def _emit_load(call: CallSite) -> ir.Value:
    vector_type = call.signature.return_type
    pointer = call.emit_element_pointer(vector_type, vector_type.lane_count)
    return call.builder.load(pointer, align=1)


def _emit_store(call: CallSite) -> ir.Value:
    vector_type = call.signature.args[2]
    pointer = call.emit_element_pointer(vector_type, vector_type.lane_count)
    call.builder.store(call.arguments[2], pointer, align=1)
    return call.context.get_dummy_value()


def _emit_select(call: CallSite) -> ir.Value:
    if_true = _emit_broadcast(call, 1, call.signature.return_type)
    if_false = _emit_broadcast(call, 2, call.signature.return_type)
    return call.builder.select(call.arguments[0], if_true, if_false)


def _emit_extract(call: CallSite) -> ir.Value:
    return call.builder.extract_element(*call.arguments)


def _emit_insert(call: CallSite) -> ir.Value:
    vector, lane, _ = call.arguments
    scalar = call.cast_argument(2, call.signature.return_type.dtype)
    return call.builder.insert_element(vector, scalar, lane)


type _Instruction = Callable[[ir.IRBuilder, ir.Value, ir.Value], ir.Value]


def _emit_arithmetic(
    float_instruction: _Instruction | None, integer_instruction: _Instruction, call: CallSite
) -> ir.Value:
    vector_type = call.signature.return_type
    is_float = isinstance(vector_type.dtype, types.Float)
    instruction = float_instruction if is_float else integer_instruction
    if instruction is None:
        raise TypeError(f"a bitwise operator requires integer lanes; got {vector_type}")
    left = _emit_broadcast(call, 0, vector_type)
    right = _emit_broadcast(call, 1, vector_type)
    return instruction(call.builder, left, right)


def _emit_comparison(symbol: str, call: CallSite) -> ir.Value:
    vector_type = _find_vector_type(*call.signature.args)
    assert vector_type is not None
    left = _emit_broadcast(call, 0, vector_type)
    right = _emit_broadcast(call, 1, vector_type)
    if isinstance(vector_type.dtype, types.Float):
        return call.builder.fcmp_ordered(symbol, left, right)
    return call.builder.icmp_unsigned(symbol, left, right)


def _define_functions() -> None:
    define_lowering(load_vector, _infer_load_type, _emit_load)
    define_lowering(store_vector, lambda row, start, vector: types.none, _emit_store)
    define_lowering(extract_lane, lambda vector, lane: vector.dtype, _emit_extract)
    define_lowering(insert_lane, lambda vector, lane, value: vector, _emit_insert)
    define_lowering(
        select_lanes,
        lambda mask, if_true, if_false: _find_vector_type(if_true, if_false),
        _emit_select,
    )


def _define_operators() -> None:
    signatures = [
        (_VectorType, _VectorType),
        (_VectorType, types.Number),
        (types.Number, _VectorType),
    ]
    for function, float_instruction, integer_instruction in (
        (operator.add, ir.IRBuilder.fadd, ir.IRBuilder.add),
        (operator.sub, ir.IRBuilder.fsub, ir.IRBuilder.sub),
        (operator.mul, ir.IRBuilder.fmul, ir.IRBuilder.mul),
        (operator.and_, None, ir.IRBuilder.and_),
        (operator.or_, None, ir.IRBuilder.or_),
        (operator.rshift, None, ir.IRBuilder.lshr),
    ):
        emit_call = functools.partial(_emit_arithmetic, float_instruction, integer_instruction)
        define_lowering(function, _find_vector_type, emit_call, signatures)
    for comparison, symbol in ((operator.lt, "<"), (operator.le, "<="), (operator.eq, "==")):
        emit_call = functools.partial(_emit_comparison, symbol)
        define_lowering(comparison, _infer_mask_type, emit_call, signatures)


_define_functions()
_define_operators()
