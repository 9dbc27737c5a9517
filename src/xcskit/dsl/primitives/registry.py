"""The lists of built-in primitives, and the kernel that applies one by its opcode."""

from collections.abc import Callable

import numpy as np

from xcskit._jit import get_bit_length, shared_kernel
from xcskit.dsl.primitives.arithmetic import ARITHMETIC_PRIMITIVES, SELECTION_PRIMITIVES
from xcskit.dsl.primitives.axioms import AXIOMS
from xcskit.dsl.primitives.bitvector import BITVECTOR_PRIMITIVES
from xcskit.dsl.primitives.boolean import GATES, PACKING_PRIMITIVES
from xcskit.dsl.primitives.codegen import (
    OPERAND_NAMES,
    RETURN_UNDEFINED,
    define_function,
    generate_call,
)
from xcskit.dsl.primitives.lists import LIST_PRIMITIVES
from xcskit.dsl.types import OVERFLOW, UNDEFINED, Pair, Type

# An opcode is an index into this list. Saved agents store opcodes, so add primitives at its end.
COMPILED_PRIMITIVES = [
    *AXIOMS,
    *GATES,
    *PACKING_PRIMITIVES,
    *ARITHMETIC_PRIMITIVES,
    *SELECTION_PRIMITIVES,
    *BITVECTOR_PRIMITIVES,
]
BUILT_IN_PRIMITIVES = [*COMPILED_PRIMITIVES, *LIST_PRIMITIVES]
OPCODES = {primitive: opcode for opcode, primitive in enumerate(COMPILED_PRIMITIVES)}
PRIMITIVES_BY_NAME = {primitive.name: primitive for primitive in BUILT_IN_PRIMITIVES}

# Seeded results depend on the order of these two tuples.
ARITHMETIC = (
    *ARITHMETIC_PRIMITIVES,
    PRIMITIVES_BY_NAME["negate"],
    PRIMITIVES_BY_NAME["both"],
    PRIMITIVES_BY_NAME["either"],
)
SYNTHESIS_PRIMITIVES = (
    *AXIOMS,
    *ARITHMETIC,
    *SELECTION_PRIMITIVES,
    *BITVECTOR_PRIMITIVES,
    PRIMITIVES_BY_NAME["bit"],
    *LIST_PRIMITIVES,
)

# Tables by opcode, for compiled code.
ARITIES = np.array([len(primitive.arguments) for primitive in COMPILED_PRIMITIVES])
_RETURNS_BITS = np.array([primitive.result is Type.BITS for primitive in COMPILED_PRIMITIVES])
_MULTIPLIES = np.array([primitive.has_multiplication for primitive in COMPILED_PRIMITIVES])
# The others multiply only to bring fractions to a common denominator.
_MULTIPLIES_INTEGERS = np.array(
    [primitive.name in ("multiply", "wrapping_multiply") for primitive in COMPILED_PRIMITIVES]
)


def _generate_dispatcher() -> Callable[..., Pair]:
    """Generate a function with a branch per opcode, as Numba cannot index a list of functions."""
    body = []
    for primitive, opcode in OPCODES.items():
        statements = generate_call(primitive.name, primitive.arguments, primitive.result)
        body.append(f"if opcode == {opcode}:")
        body += [f"    {statement}" for statement in statements]
    body.append(RETURN_UNDEFINED)
    callees = {primitive.name: primitive.function for primitive in COMPILED_PRIMITIVES}
    return define_function("dispatch_opcode", ["opcode", *OPERAND_NAMES, "zero"], body, callees)


_dispatch_opcode = shared_kernel(_generate_dispatcher())


@shared_kernel
def apply_opcode(max_bits: int, opcode: int, a: Pair, b: Pair, c: Pair) -> Pair:
    """Apply a compiled primitive in fixed-width arithmetic.

    Args:
        max_bits: The most bits that a result or an intermediate product may have.
        opcode: The primitive's index in COMPILED_PRIMITIVES.
        a: The first argument.
        b: The second argument, or any value if the primitive has none.
        c: The third argument, or any value if the primitive has none.

    Returns:
        The result; OVERFLOW if it needs more bits; or UNDEFINED if the primitive is undefined, or
        if an argument is an error code.
    """
    zero = a[0] ^ a[0]  # has the arguments' integer type, so that every branch returns one type
    if a[1] < 0 or b[1] < 0 or c[1] < 0:
        return zero, zero + UNDEFINED
    if _MULTIPLIES[opcode] and (_MULTIPLIES_INTEGERS[opcode] or a[1] != 1 or b[1] != 1):
        product_bits = get_bit_length(abs(a[0]) | a[1]) + get_bit_length(abs(b[0]) | b[1])
        if product_bits > max_bits:
            return zero, zero + OVERFLOW
    result = _dispatch_opcode(opcode, a, b, c, zero)
    if abs(result[0]) >> max_bits != 0 or (_RETURNS_BITS[opcode] and result[1] > max_bits):
        return zero, zero + OVERFLOW
    return result
