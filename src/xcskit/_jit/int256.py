"""Signed 256-bit integers, so that code written for Python integers compiles for long bit strings.

In Python such a value is an `int`. In compiled code it has Python's arithmetic, bitwise and
comparison operators, and `min`, `max`, `abs` and `bool`, but neither `not` nor `**`. A machine
integer or a Boolean that is combined with one is widened. Unlike in Python, results wrap around,
shift counts are taken modulo 256, a divisor must not be zero, and `int(value)` keeps the low 64
bits.

An array stores each value as `LIMB_COUNT` int64 limbs, least significant first.
"""

import functools
import operator
from collections.abc import Callable

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.base import BaseContext
from numba.core.datamodel.manager import DataModelManager
from numba.core.typeconv import Conversion
from numba.extending import lower_cast, models, register_model

from xcskit._jit.lowering import CallSite, define_lowering
from xcskit._utils.typing import IntArray

LIMB_COUNT = 4
_LIMB_BYTES = 8
_BIT_COUNT = 8 * _LIMB_BYTES * LIMB_COUNT
_LLVM_INT64 = ir.IntType(64)
_LLVM_INT256 = ir.IntType(_BIT_COUNT)
_MACHINE_TYPES = (types.Integer, types.Boolean)
# Operands below this magnitude are divided in 64 bits, where the quotient cannot overflow.
_FAST_DIVISION_LIMIT = 2**62

type _Emitter = Callable[..., ir.Value]  # takes the builder, and then each 256-bit operand


def load_int256(limbs: IntArray, start: int) -> int:
    """Return the value whose limbs begin at index `start` of the contiguous array `limbs`."""
    return int.from_bytes(limbs[start : start + LIMB_COUNT].tobytes(), "little", signed=True)


def store_int256(limbs: IntArray, start: int, value: int) -> None:
    """Write the limbs of `value`, which must fit in 256 bits, at index `start` of `limbs`."""
    content = int(value).to_bytes(_LIMB_BYTES * LIMB_COUNT, "little", signed=True)
    limbs[start : start + LIMB_COUNT] = np.frombuffer(content, np.int64)


class Int256Type(types.Type):
    """The Numba type of a 256-bit integer. Machine integers and Booleans convert to it."""

    def unify(self, typing_context: object, other: types.Type) -> types.Type | None:
        return self if isinstance(other, _MACHINE_TYPES) else None

    def can_convert_from(self, typing_context: object, other: types.Type) -> Conversion | None:
        return Conversion.safe if isinstance(other, _MACHINE_TYPES) else None


INT256 = Int256Type("int256")


@register_model(Int256Type)
class _Int256Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: DataModelManager, numba_type: Int256Type) -> None:
        super().__init__(manager, numba_type, _LLVM_INT256)


def _emit_widening_cast(
    context: BaseContext,
    builder: ir.IRBuilder,
    source_type: types.Type,
    target_type: types.Type,
    value: ir.Value,
) -> ir.Value:
    if isinstance(source_type, types.Literal):
        return _LLVM_INT256(int(source_type.literal_value))
    if getattr(source_type, "signed", False):
        return builder.sext(value, _LLVM_INT256)
    return builder.zext(value, _LLVM_INT256)


def _emit_boolean_cast(
    context: BaseContext,
    builder: ir.IRBuilder,
    source_type: types.Type,
    target_type: types.Type,
    value: ir.Value,
) -> ir.Value:
    return _emit_is_nonzero(builder, value)


def _emit_load(call: CallSite) -> ir.Value:
    return call.builder.load(call.emit_element_pointer(INT256, LIMB_COUNT), align=_LIMB_BYTES)


def _emit_store(call: CallSite) -> ir.Value:
    value = call.cast_argument(2, INT256)
    call.builder.store(value, call.emit_element_pointer(INT256, LIMB_COUNT), align=_LIMB_BYTES)
    return call.context.get_dummy_value()


def _make_out_of_line(emit_body: _Emitter) -> _Emitter:
    """Emit a long operation once, as a function that every use in the program calls."""

    def emit_call(builder: ir.IRBuilder, *operands: ir.Value) -> ir.Value:
        function_type = ir.FunctionType(_LLVM_INT256, [_LLVM_INT256] * len(operands))
        symbol = f"int256{emit_body.__name__}"
        function = cgutils.get_or_insert_function(builder.module, function_type, symbol)
        if function.is_declaration:
            function.linkage = "linkonce_odr"
            function.attributes.add("noinline")
            body_builder = ir.IRBuilder(function.append_basic_block())
            body_builder.ret(emit_body(body_builder, *function.args))
        return builder.call(function, operands)

    return emit_call


@_make_out_of_line
def _emit_multiply(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
    return builder.mul(left, right)


@_make_out_of_line
def _emit_left_shift(builder: ir.IRBuilder, value: ir.Value, count: ir.Value) -> ir.Value:
    return builder.shl(value, builder.and_(count, _LLVM_INT256(_BIT_COUNT - 1)))


@_make_out_of_line
def _emit_right_shift(builder: ir.IRBuilder, value: ir.Value, count: ir.Value) -> ir.Value:
    return builder.ashr(value, builder.and_(count, _LLVM_INT256(_BIT_COUNT - 1)))


@_make_out_of_line
def _emit_floor_divide(builder: ir.IRBuilder, dividend: ir.Value, divisor: ir.Value) -> ir.Value:
    """Emit `dividend // divisor`, with an early return for operands that fit the CPU's division."""
    are_small = builder.and_(_emit_is_small(builder, dividend), _emit_is_small(builder, divisor))
    with builder.if_then(are_small):
        narrow_dividend = builder.trunc(dividend, _LLVM_INT64)
        narrow_divisor = builder.trunc(divisor, _LLVM_INT64)
        quotient = _emit_floored_quotient(builder, narrow_dividend, narrow_divisor)
        builder.ret(builder.sext(quotient, _LLVM_INT256))
    return _emit_floored_quotient(builder, dividend, divisor)


def _emit_is_small(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    """Emit `-limit <= value < limit` for `_FAST_DIVISION_LIMIT`, as one unsigned comparison."""
    offset_value = builder.add(value, _LLVM_INT256(_FAST_DIVISION_LIMIT))
    return builder.icmp_unsigned("<", offset_value, _LLVM_INT256(2 * _FAST_DIVISION_LIMIT))


def _emit_floored_quotient(
    builder: ir.IRBuilder, dividend: ir.Value, divisor: ir.Value
) -> ir.Value:
    """Emit a division of any width that rounds down, where LLVM's rounds toward zero."""
    integer_type = dividend.type
    quotient = builder.sdiv(dividend, divisor)
    is_inexact = builder.icmp_signed("!=", builder.mul(quotient, divisor), dividend)
    has_opposite_signs = builder.icmp_signed("<", builder.xor(dividend, divisor), integer_type(0))
    is_rounded_up = builder.and_(is_inexact, has_opposite_signs)
    return builder.sub(quotient, builder.zext(is_rounded_up, integer_type))


def _emit_modulo(builder: ir.IRBuilder, dividend: ir.Value, divisor: ir.Value) -> ir.Value:
    quotient = _emit_floor_divide(builder, dividend, divisor)
    return builder.sub(dividend, _emit_multiply(builder, quotient, divisor))


def _emit_comparison(
    symbol: str, builder: ir.IRBuilder, left: ir.Value, right: ir.Value
) -> ir.Value:
    return builder.icmp_signed(symbol, left, right)


def _emit_min(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
    return builder.select(builder.icmp_signed("<", left, right), left, right)


def _emit_max(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
    return builder.select(builder.icmp_signed(">", left, right), left, right)


def _emit_abs(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    return _emit_max(builder, value, builder.neg(value))


def _emit_is_nonzero(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    return builder.icmp_signed("!=", value, _LLVM_INT256(0))


def _emit_truncation(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    return builder.trunc(value, _LLVM_INT64)


def _define_unary(
    function: Callable[..., object], emit_operation: _Emitter, result_type: types.Type = INT256
) -> None:
    """Define `function` for a 256-bit operand."""

    def infer_type(operand: types.Type) -> types.Type | None:
        return result_type if operand == INT256 else None

    def emit_call(call: CallSite) -> ir.Value:
        return emit_operation(call.builder, call.arguments[0])

    define_lowering(function, infer_type, emit_call, [(Int256Type,)])


def _define_binary(
    function: Callable[..., object], emit_operation: _Emitter, result_type: types.Type = INT256
) -> None:
    """Define `function` for two integer operands, of which at least one has 256 bits."""

    def infer_type(left: types.Type, right: types.Type) -> types.Type | None:
        operands = (left, right)
        are_integers = all(isinstance(item, (Int256Type, *_MACHINE_TYPES)) for item in operands)
        return result_type if INT256 in operands and are_integers else None

    def emit_call(call: CallSite) -> ir.Value:
        left = call.cast_argument(0, INT256)
        right = call.cast_argument(1, INT256)
        return emit_operation(call.builder, left, right)

    signatures: list[tuple[type, type]] = [(Int256Type, Int256Type)]
    for machine_type in _MACHINE_TYPES:
        signatures += [(Int256Type, machine_type), (machine_type, Int256Type)]
    define_lowering(function, infer_type, emit_call, signatures)


def _define_conversions() -> None:
    for source_type in (*_MACHINE_TYPES, types.IntegerLiteral, types.BooleanLiteral):
        lower_cast(source_type, Int256Type)(_emit_widening_cast)
    lower_cast(Int256Type, types.Boolean)(_emit_boolean_cast)
    _define_unary(bool, _emit_is_nonzero, types.boolean)
    _define_unary(int, _emit_truncation, types.int64)
    define_lowering(load_int256, lambda limbs, start: INT256, _emit_load)
    define_lowering(store_int256, lambda limbs, start, value: types.none, _emit_store)


def _define_operators() -> None:
    """Register the arithmetic, bitwise and comparison operators of 256-bit integers."""
    for function, in_place_function, emit_operation in (
        (operator.add, operator.iadd, ir.IRBuilder.add),
        (operator.sub, operator.isub, ir.IRBuilder.sub),
        (operator.and_, operator.iand, ir.IRBuilder.and_),
        (operator.or_, operator.ior, ir.IRBuilder.or_),
        (operator.xor, operator.ixor, ir.IRBuilder.xor),
        (operator.mul, operator.imul, _emit_multiply),
        (operator.floordiv, operator.ifloordiv, _emit_floor_divide),
        (operator.mod, operator.imod, _emit_modulo),
        (operator.lshift, operator.ilshift, _emit_left_shift),
        (operator.rshift, operator.irshift, _emit_right_shift),
    ):
        _define_binary(function, emit_operation)
        _define_binary(in_place_function, emit_operation)
    for comparison, symbol in (
        (operator.lt, "<"),
        (operator.le, "<="),
        (operator.gt, ">"),
        (operator.ge, ">="),
        (operator.eq, "=="),
        (operator.ne, "!="),
    ):
        _define_binary(comparison, functools.partial(_emit_comparison, symbol), types.boolean)
    _define_binary(min, _emit_min)
    _define_binary(max, _emit_max)
    _define_unary(operator.neg, ir.IRBuilder.neg)
    _define_unary(operator.invert, ir.IRBuilder.not_)
    _define_unary(abs, _emit_abs)


_define_conversions()
_define_operators()
