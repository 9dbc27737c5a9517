"""Integer functions that Numba lacks, and calls from compiled code back into Python.

Each function has a Python body, which defines its result, and a compiled implementation. The
integer functions accept both 64-bit and 256-bit integers in compiled code.
"""

import ctypes
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.core.typing import Signature
from numba.extending import intrinsic, overload

from xcskit._jit.decorators import INLINED_KERNEL_OPTIONS, SHARED_KERNEL_OPTIONS
from xcskit._jit.int256 import INT256

Callback = ctypes.CFUNCTYPE(ctypes.c_int64)  # wraps a function of no arguments that returns an int

_WORD_BITS = 64
_MACHINE_GCD_BITS = 62  # operands of this length are safely within int64
_ZERO_IS_DEFINED = ir.IntType(1)(0)  # LLVM's `is_zero_poison` flag, turned off


def _compile_as[F: Callable[..., int]](
    emit_body: Callable[[ir.IRBuilder, ir.Value], ir.Value],
) -> Callable[[F], F]:
    """Return a decorator that compiles a function of one integer to the IR of `emit_body`."""

    def infer_signature(typing_context: object, word: Any) -> tuple[Signature, object]:
        if word is INT256:
            signature = INT256(INT256)
        else:
            signature = types.int64(types.int64 if word.signed else types.uint64)
        return signature, lambda context, builder, _, arguments: emit_body(builder, arguments[0])

    def decorate_function(function: F) -> F:
        instruction = intrinsic(infer_signature)

        def select_implementation(word: types.Type) -> Callable[[int], int]:
            return lambda word: instruction(word)

        overload(function, jit_options=INLINED_KERNEL_OPTIONS, strict=False)(select_implementation)
        return function

    return decorate_function


def _emit_trailing_zero_count(builder: ir.IRBuilder, word: ir.Value) -> ir.Value:
    return builder.cttz(word, _ZERO_IS_DEFINED)


def _emit_bit_length(builder: ir.IRBuilder, word: ir.Value) -> ir.Value:
    return builder.sub(word.type(word.type.width), builder.ctlz(word, _ZERO_IS_DEFINED))


def _emit_bit_reversal(builder: ir.IRBuilder, word: ir.Value) -> ir.Value:
    leading_zero_count = builder.ctlz(word, _ZERO_IS_DEFINED)
    # For zero the count equals the width, and a shift by the width is undefined.
    shift = builder.and_(leading_zero_count, word.type(word.type.width - 1))
    return builder.lshr(builder.bitreverse(word), shift)


def _emit_indirect_call(builder: ir.IRBuilder, address: ir.Value) -> ir.Value:
    pointer_type = ir.FunctionType(address.type, []).as_pointer()
    return builder.call(builder.inttoptr(address, pointer_type), [])


@_compile_as(ir.IRBuilder.ctpop)
def count_ones(word: int) -> int:
    """Return the number of set bits in the non-negative integer `word`."""
    return int(word).bit_count()


@_compile_as(_emit_trailing_zero_count)
def count_trailing_zeros(word: int | np.uint64) -> int:
    """Return the index of the lowest set bit of `word`.

    For zero, the result is 64; or 256 for a compiled 256-bit integer.
    """
    if not word:
        return _WORD_BITS
    lowest_bit = int(word) & -int(word)
    return lowest_bit.bit_length() - 1


@_compile_as(_emit_bit_length)
def get_bit_length(word: int) -> int:
    """Return the number of binary digits of the non-negative integer `word`, which is 0 for 0."""
    return int(word).bit_length()


@_compile_as(_emit_bit_reversal)
def reverse_bits(word: int) -> int:
    """Reverse the binary digits of the non-negative integer `word`, without its leading zeros.

    >>> bin(reverse_bits(0b11010))
    '0b1011'
    """
    return int(f"{word:b}"[::-1], 2)


def compute_isqrt(value: int) -> int:
    """Return the floor of the square root of the non-negative integer `value`.

    In compiled code, `value` must be below 2**62; or below 2**254 for a 256-bit integer.
    """
    return math.isqrt(value)


def _compute_isqrt_by_newton(value: int) -> int:
    """Apply Newton's method, starting from a power of two that is at least the root."""
    root = 1 << ((get_bit_length(value) + 1) >> 1)
    while root * root > value:
        root = (root + value // root) >> 1
    return root


@overload(compute_isqrt, jit_options=SHARED_KERNEL_OPTIONS, strict=False)  # type: ignore[untyped-decorator]
def _select_isqrt_implementation(value: types.Type) -> Callable[[int], int]:
    return _compute_isqrt_by_newton


def compute_gcd(x: int, y: int) -> int:
    """Return the non-negative greatest common divisor of `x` and `y`."""
    return math.gcd(x, y)


def _compute_binary_gcd(x: int, y: int) -> int:
    """Apply Stein's algorithm until both operands are short enough for the 64-bit `math.gcd`."""
    x = abs(x)
    y = abs(y)
    common_zero_count = count_trailing_zeros(x | y)
    while (x | y) >> _MACHINE_GCD_BITS != 0 and x != 0 and y != 0:
        odd_x = x >> count_trailing_zeros(x)
        odd_y = y >> count_trailing_zeros(y)
        x = min(odd_x, odd_y)
        y = abs(odd_x - odd_y)
    wide_zero = x ^ x  # adding it widens the 64-bit result
    divisor = x | y if x == 0 or y == 0 else math.gcd(int(x), int(y)) + wide_zero
    odd_divisor = divisor >> count_trailing_zeros(divisor)
    return odd_divisor << common_zero_count


@overload(compute_gcd, jit_options=SHARED_KERNEL_OPTIONS, strict=False)  # type: ignore[untyped-decorator]
def _select_gcd_implementation(x: types.Type, y: types.Type) -> Callable[[int, int], int]:
    # The body of `compute_gcd` compiles as it is for machine integers.
    return _compute_binary_gcd if INT256 in (x, y) else compute_gcd


def get_callback_address(callback: Any) -> int:
    """Return the address of a `Callback`, which is valid for as long as `callback` is alive."""
    return ctypes.cast(callback, ctypes.c_void_p).value or 0


@_compile_as(_emit_indirect_call)
def call_python(address: int) -> int:
    """Call the `Callback` at `address`, and return its result.

    The address is an argument rather than a constant, so that the caller can be cached on disk.
    """
    return int(Callback(int(address))())
