"""A compiled stack machine for prefix lists of nodes, with a fallback to exact Python evaluation.

The machine reads a prefix list from right to left, so that a call finds its arguments on the stack,
with the first one on top.
"""

import contextlib
import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from xcskit._jit import (
    Callback,
    PythonAttachment,
    Record,
    call_python,
    component,
    get_callback_address,
    kernel,
    shared_kernel,
)
from xcskit._jit.arrays import copy_into
from xcskit._utils.typing import Array, IntArray
from xcskit.dsl.ast import Constant, Evaluator, make_evaluator
from xcskit.dsl.function import Function
from xcskit.dsl.primitives.registry import ARITIES, apply_opcode
from xcskit.dsl.types import NO_VALUE, OVERFLOW, UNDEFINED, Pair, Type, compact_value
from xcskit.dsl.vm.input_encoding import (
    ARGUMENT_SEPARATOR,
    FRACTION_BAR,
    MINUS_SIGN,
    decode_inputs,
)
from xcskit.dsl.vm.symbol_table import (
    BIT,
    FRAGMENT,
    FUNCTION,
    GUARD,
    INPUT,
    LITERAL,
    MAX_NODES,
    OPCODE_BITS,
    OPERAND_STRIDE,
    OTHERWISE,
    PYTHON_CALL,
    RETURN,
    SymbolTable,
)
from xcskit.dsl.vm.value_arrays import (
    NarrowValueArray,
    ValueArray,
    WideValueArray,
    count_required_bits,
)

# The columns of a call frame.
_RETURN_POSITION = 0
_CALLER_BASE = 1
_ARGUMENT_COUNT = 2
_FRAME_SIZE = 3

_DIGITS_PER_CHUNK = 32  # digits are gathered in a machine word, since wide shifts are slow
_EVALUATOR_CACHE_SIZE = 4096


class Registers(Record):
    """The interpreter's scalar state."""

    argument_count: int
    bit_string_mask: int  # bit i is set if argument i is a bit string
    has_real_result: bool
    fallback_address: int  # of the Python callback, or 0 if it is disabled
    fallback_input_length: int
    fallback_node_count: int
    evaluation_count: int


class Routine(Record):
    """A learned function or fragment in the interpreter's code."""

    entry_position: int  # its last node, which runs first
    argument_count: int
    integer_mask: int  # bit i is set if argument i must be an integer


@component()
class Interpreter(NamedTuple):
    """Evaluates programs over the symbols of one `SymbolTable`.

    Attributes:
        code: RETURN and MAX_NODES slots for the running program; then RETURN and the nodes of
            each routine.
        functions: A `Routine` for each of the table's compiled functions.
        fragments: A `Routine` for each of the table's fragments.
        literals: The values of the table's literals.
        stack: The operand stack. The program's arguments are at its bottom.
        frames: The call stack, shape (max_depth, 3).
        fallback_input: The observation that the Python fallback reads.
        fallback_result: The compact pair that the Python fallback writes, shape (2,).
        registers: The scalar state.
        symbol_table: The `SymbolTable`, which compiled code cannot see.
    """

    code: IntArray
    functions: Array
    fragments: Array
    literals: ValueArray
    stack: ValueArray
    frames: IntArray
    fallback_input: IntArray
    fallback_result: IntArray
    registers: Registers
    symbol_table: PythonAttachment

    @classmethod
    def from_symbol_table(cls, symbol_table: SymbolTable, max_input_length: int) -> Self:
        """Return an interpreter of `symbol_table`. `max_input_length` bounds an observation."""
        code, routines = _link_routines(symbol_table)
        function_count = len(symbol_table.compiled_functions)
        argument_types = symbol_table.argument_types
        # Gates need no wide integers, and run faster without them.
        array_type = NarrowValueArray if symbol_table.is_boolean_circuit else WideValueArray
        literals = array_type.make_empty(len(symbol_table.literals))
        _store_literals(symbol_table.literals, literals)
        return cls(
            code=code,
            functions=routines[:function_count],
            fragments=routines[function_count:],
            literals=literals,
            stack=array_type.make_empty(len(code) + len(argument_types)),
            frames=np.zeros((function_count + 1, _FRAME_SIZE), np.int64),
            fallback_input=np.zeros(max_input_length, np.uint8),
            fallback_result=np.zeros(2, np.int64),
            registers=Registers.from_fields(
                argument_count=len(argument_types),
                bit_string_mask=_make_type_mask(argument_types, Type.BITS),
                has_real_result=symbol_table.result is Type.REAL,
            ),
            symbol_table=PythonAttachment.from_value(symbol_table),
        )

    def is_true(self, nodes: IntArray, bits: Array) -> bool:
        """Evaluate the Boolean program `nodes`, which reads only single elements of `bits`."""
        copy_into(self.code[1:], nodes)
        self.stack.set_value(0, (0, OVERFLOW))  # so that BIT nodes read `bits`, with no parsing
        result = _execute_code(self, len(nodes), bits)
        return result[0] == 1 and result[1] == 1

    def run_program(self, nodes: IntArray, x: Array) -> Pair:
        """Evaluate the prefix list `nodes` on the observation `x`, as `encode_inputs` writes it.

        Returns:
            The result's `compact_value`, or an error code. A program that needs Python is UNDEFINED
            outside `enable_python_fallback`.
        """
        self.registers.evaluation_count += 1
        copy_into(self.code[1:], nodes)
        _push_arguments(self, x)
        result = _execute_code(self, len(nodes), x)
        if result[1] != OVERFLOW:
            return compact_value(result, self.registers.has_real_result)
        if not self.registers.fallback_address:
            return 0, UNDEFINED
        copy_into(self.fallback_input, x)
        self.registers.fallback_input_length = len(x)
        self.registers.fallback_node_count = len(nodes)
        call_python(self.registers.fallback_address)
        return self.fallback_result[0], self.fallback_result[1]


def _link_routines(symbol_table: SymbolTable) -> tuple[IntArray, Array]:
    """Return the interpreter's code, and a `Routine` for each function and then each fragment."""
    functions = symbol_table.compiled_functions
    bodies = [_encode_function(symbol_table, function) for function in functions]
    bodies += [symbol_table.encode(fragment) for fragment in symbol_table.fragments]
    code = [RETURN] * (1 + MAX_NODES)
    routines = Routine.make_array(len(bodies))
    for routine, body in zip(routines, bodies):
        code += [RETURN, *body]
        routine["entry_position"] = len(code) - 1
    for routine, function in zip(routines, functions):
        routine["argument_count"] = len(function.arguments)
        routine["integer_mask"] = _make_type_mask(function.arguments, Type.INT)
    return np.array(code, np.int64), routines


def _encode_function(symbol_table: SymbolTable, function: Function) -> list[int]:
    """Encode its rules as one prefix list: a GUARD per condition, and OTHERWISE between rules."""
    body: list[int] = []
    for rule in reversed(function.rules):
        rule_nodes = [GUARD] * len(rule.conditions)
        for tree in (rule.action, *rule.conditions):
            rule_nodes += symbol_table.encode(tree)
        body = [OTHERWISE, *rule_nodes, *body] if body else rule_nodes
    return body


def _store_literals(constants: Sequence[Constant], values: ValueArray) -> None:
    """Store `constants` in `values`, with OVERFLOW for any that has too many bits."""
    for index, constant in enumerate(constants):
        bit_count = count_required_bits(constant.pair, is_string=constant.result is Type.BITS)
        is_too_wide = bit_count > values.get_max_bits()
        values.set_value(index, (0, OVERFLOW) if is_too_wide else constant.pair)


def _make_type_mask(types: Sequence[Type], selected_type: Type) -> int:
    return sum(1 << index for index, value_type in enumerate(types) if value_type is selected_type)


@kernel
def _push_arguments(interpreter: Interpreter, observation: Array) -> None:
    """Parse the arguments onto the stack. One that has too many bits becomes OVERFLOW."""
    stack = interpreter.stack
    position = 0
    for argument_index in range(interpreter.registers.argument_count):
        is_negative = position < len(observation) and observation[position] == MINUS_SIGN
        start = position + is_negative
        magnitude, position = _parse_digits(stack, observation, start)
        bit_count = position - start
        second = (magnitude ^ magnitude) + 1  # the denominator 1, in the stack's integer type
        if (interpreter.registers.bit_string_mask >> argument_index) & 1:
            second += bit_count - 1  # the length
        elif position < len(observation) and observation[position] == FRACTION_BAR:
            start = position + 1
            second, position = _parse_digits(stack, observation, start)
            bit_count = max(bit_count, position - start)
        stack_index = interpreter.registers.argument_count - 1 - argument_index
        if bit_count > stack.get_max_bits():
            stack.set_value(stack_index, (0, OVERFLOW))
        else:
            stack.set_value(stack_index, (-magnitude if is_negative else magnitude, second))
        position += 1  # skip the separator


@kernel
def _parse_digits(stack: ValueArray, observation: Array, position: int) -> tuple[int, int]:
    """Return the binary number at `position`, and the position after its last digit."""
    value = stack.get_value(0)[0] & 0  # 0, in the stack's integer type
    while position < len(observation) and observation[position] < ARGUMENT_SEPARATOR:
        chunk = 0
        chunk_length = 0
        while (
            chunk_length < _DIGITS_PER_CHUNK
            and position < len(observation)
            and observation[position] < ARGUMENT_SEPARATOR
        ):
            chunk = 2 * chunk + int(observation[position])
            chunk_length += 1
            position += 1
        value = (value << chunk_length) | chunk
    return value, position


@shared_kernel
def _execute_code(interpreter: Interpreter, entry_position: int, observation: Array) -> Pair:
    """Run from `entry_position` down to the program's RETURN. The arguments are on the stack.

    Returns:
        The program's value, UNDEFINED, or OVERFLOW as soon as any node gives it.
    """
    code = interpreter.code
    stack = interpreter.stack
    frames = interpreter.frames
    top = interpreter.registers.argument_count - 1
    base = top  # the stack index of the running function's first argument
    position = entry_position
    depth = 0
    zero = stack.get_value(0)[0] & 0  # in the stack's integer type
    while True:
        node = int(code[position])
        opcode = node & (OPERAND_STRIDE - 1)
        operand = node >> OPCODE_BITS
        position -= 1
        first = stack.get_value(top)
        if opcode < INPUT:  # a built-in primitive; unused operands repeat its last argument
            second = stack.get_value(top - min(ARITIES[opcode] - 1, 1))
            top -= ARITIES[opcode] - 1
            value = apply_opcode(stack.get_max_bits(), opcode, first, second, stack.get_value(top))
        elif opcode <= BIT or opcode == LITERAL:  # a leaf
            top += 1
            value = (zero + operand, zero + 1)  # a CONSTANT
            if opcode == INPUT:
                value = stack.get_value(base - operand)
            elif opcode == LITERAL:
                value = interpreter.literals.get_value(operand)
            elif opcode == BIT:
                value = _read_bit(stack.get_value(base), operand, observation)
        elif opcode == FRAGMENT:
            _save_frame(frames, depth, position, base, 0)
            depth += 1
            position = interpreter.fragments[operand].entry_position
            continue
        elif opcode == FUNCTION:
            function = interpreter.functions[operand]
            if _has_valid_arguments(function, stack, top):
                _save_frame(frames, depth, position, base, function.argument_count)
                depth += 1
                position = function.entry_position
                base = top
                continue
            top -= function.argument_count - 1
            value = (zero, zero + UNDEFINED)
        elif opcode == RETURN:
            if depth == 0:
                return first
            depth -= 1
            position = frames[depth, _RETURN_POSITION]
            base = frames[depth, _CALLER_BASE]
            top -= frames[depth, _ARGUMENT_COUNT]
            value = first
        elif opcode == PYTHON_CALL:
            value = (zero, zero + OVERFLOW)
        else:
            top -= 1
            second = stack.get_value(top)
            if opcode == GUARD:
                value = first if second[0] == 1 and second[1] == 1 else (zero, zero + UNDEFINED)
            else:  # OTHERWISE
                value = first if first[1] >= 0 else second
        if value[1] == OVERFLOW:
            return value
        stack.set_value(top, value)


@kernel
def _save_frame(
    frames: IntArray, depth: int, return_position: int, caller_base: int, argument_count: int
) -> None:
    frames[depth, _RETURN_POSITION] = return_position
    frames[depth, _CALLER_BASE] = caller_base
    frames[depth, _ARGUMENT_COUNT] = argument_count


@kernel
def _read_bit(bit_string: Pair, index: int, observation: Array) -> Pair:
    """Return a bit of `bit_string`, or of `observation` if the string is too wide for the stack."""
    value, length = bit_string
    zero = value & 0
    if length == OVERFLOW:
        if index < len(observation):
            return zero + (observation[index] != 0), zero + 1
    elif index < length:
        return (value >> (length - 1 - index)) & 1, zero + 1
    return zero, zero + UNDEFINED


@kernel
def _has_valid_arguments(function: Routine, stack: ValueArray, top: int) -> bool:
    """Return whether each argument on the stack is defined, and is an integer if it must be."""
    for argument_index in range(function.argument_count):
        second = stack.get_value(top - argument_index)[1]
        if second < 0 or ((function.integer_mask >> argument_index) & 1 and second != 1):
            return False
    return True


@contextlib.contextmanager
def enable_python_fallback(interpreter: Interpreter) -> Iterator[list[BaseException]]:
    """Let `interpreter` call Python for programs that overflow or have an uncompiled callee.

    Yields:
        A list that receives the exception if Python raises one. An exception cannot propagate
        through compiled code, so the caller must raise it. Later fallbacks return UNDEFINED.
    """
    errors: list[BaseException] = []
    registers = interpreter.registers
    symbol_table: SymbolTable = interpreter.symbol_table.value
    argument_types = symbol_table.argument_types

    @functools.lru_cache(maxsize=_EVALUATOR_CACHE_SIZE)
    def get_evaluator(node_bytes: bytes) -> Evaluator:
        return make_evaluator(symbol_table.decode(np.frombuffer(node_bytes, np.int64).tolist()))

    def run_in_python() -> int:
        interpreter.fallback_result[:] = NO_VALUE
        try:
            observation = interpreter.fallback_input[: registers.fallback_input_length]
            inputs = decode_inputs(observation, argument_types)
            if not errors:
                nodes = interpreter.code[1 : 1 + registers.fallback_node_count]
                value = get_evaluator(nodes.tobytes())(inputs)
                is_real = symbol_table.result is Type.REAL
                interpreter.fallback_result[:] = compact_value(value, is_real)
        except BaseException as error:
            errors.append(error)
        return 0

    callback = Callback(run_in_python)  # its address is valid while this reference is held
    registers.fallback_address = get_callback_address(callback)
    try:
        yield errors
    finally:
        registers.fallback_address = 0
