"""The program bank of bottom-up enumeration, and the kernels that fill it.

No two programs in a bank agree on every sample input. This pruning is known as observational
equivalence (Udupa et al., 2013). The same source runs compiled on 64-bit and 256-bit integers, and
as Python on wider ones.
"""

from typing import NamedTuple

from xcskit._jit import Record, component, entry_point, kernel
from xcskit._utils.typing import IntArray
from xcskit.dsl.examples import are_values_close
from xcskit.dsl.primitives.registry import COMPILED_PRIMITIVES, apply_opcode
from xcskit.dsl.types import NO_VALUE, Pair, compact_value
from xcskit.dsl.vm.value_arrays import ValueArray

TERMINAL = -1  # the opcode of a program that is a terminal
CHECK_ONLY = -1  # as a type category: compare the results with the outputs, and do not store them
ERROR_COUNT = 3  # the column of `ProgramBank.solutions` that follows the back-pointer

_ERROR_MARGIN = 3  # a solution may have this many errors more than the best one so far
_HASH_MASK = 2**63 - 1
_FIRST_MULTIPLIER = 0x2545F4914F6CDD1D
_SECOND_MULTIPLIER = 0x1E3779B97F4A7C15
_UNBOUNDED_BITS = 2**62


class ProgramCounters(Record):
    program_count: int
    solution_count: int
    max_errors: int  # the wrong outputs that a solution may have


@component()
class ProgramBank(NamedTuple):
    """Programs with their values on a sample, indexed in the order stored.

    Attributes:
        has_real_output: Whether outputs are compared within a tolerance.
        input_count: The number of sample inputs. The labeled ones come first.
        expected_outputs: Compact values, shape (labeled_count, 2).
        values: The value of program p on input i, at index `p * input_count + i`.
        back_pointers: The opcode and two argument programs of each program, shape (capacity, 3).
            A terminal has `TERMINAL` and its index in the enumerator's terminals.
        hash_table: Open addressing. A slot holds a program's index plus 1, or 0 if it is empty.
        hashes: The hash of each program's type category and values, shape (capacity,).
        solutions: The back-pointer and error count of each program that matched the outputs.
        counters: The numbers of programs and solutions, and the error tolerance.
    """

    has_real_output: bool
    input_count: int
    expected_outputs: IntArray
    values: ValueArray
    back_pointers: IntArray
    hash_table: IntArray
    hashes: IntArray
    solutions: IntArray
    counters: ProgramCounters

    def apply_primitive(self, opcode: int, left: Pair, right: Pair) -> Pair:
        return apply_opcode(self.values.get_max_bits(), opcode, left, right, right)


class PythonValueArray(dict[int, Pair]):
    """A `ValueArray` of unbounded integers. It reuses the methods of dict, which are fastest."""

    get_value = dict.get
    set_value = dict.__setitem__

    def get_max_bits(self) -> int:
        return _UNBOUNDED_BITS


class PythonProgramBank(ProgramBank):
    """A bank whose kernels run as Python, with a `PythonValueArray`."""

    def apply_primitive(self, opcode: int, left: Pair, right: Pair) -> Pair:
        if left[1] < 0 or right[1] < 0:
            return NO_VALUE
        primitive = COMPILED_PRIMITIVES[opcode]
        return primitive.run(*(left, right)[: len(primitive.arguments)])


@entry_point
def combine_programs(
    bank: ProgramBank,
    opcode: int,
    left_programs: IntArray,
    right_programs: IntArray,
    is_commutative: bool,
    category: int,
) -> None:
    """Apply a primitive to every pair of programs, and store or check the results.

    Args:
        bank: The bank that holds the arguments and receives the results.
        opcode: The primitive. With `TERMINAL`, `left_programs` holds the index of one terminal,
            whose values are already in the bank's next row.
        left_programs: The indices of the first arguments.
        right_programs: The indices of the second arguments in ascending order, or empty for a
            unary primitive.
        is_commutative: Whether to skip the pairs whose right index is above the left one.
        category: The type category under which to store the results, or `CHECK_ONLY`.
    """
    for left in left_programs:
        for index in range(max(len(right_programs), 1)):
            right = right_programs[index] if len(right_programs) else left
            if is_commutative and right > left:
                break
            if category == CHECK_ONLY:
                _check_program(bank, opcode, left, right)
            elif bank.counters.program_count < len(bank.back_pointers) and (
                opcode == TERMINAL or _write_values(bank, opcode, left, right)
            ):
                _insert_program(bank, opcode, left, right, category)


@kernel
def _evaluate_program(
    bank: ProgramBank, opcode: int, left: int, right: int, input_index: int
) -> Pair:
    left_value = bank.values.get_value(left * bank.input_count + input_index)
    right_value = bank.values.get_value(right * bank.input_count + input_index)
    return bank.apply_primitive(opcode, left_value, right_value)


@kernel
def _check_program(bank: ProgramBank, opcode: int, left: int, right: int) -> None:
    """Add the program to `bank.solutions` if it has at most `max_errors` wrong outputs."""
    counters = bank.counters
    error_count = 0
    for index in range(len(bank.expected_outputs)):
        value = _evaluate_program(bank, opcode, left, right, index)
        actual = compact_value(value, bank.has_real_output)
        expected = (bank.expected_outputs[index, 0], bank.expected_outputs[index, 1])
        error_count += not are_values_close(actual, expected, bank.has_real_output)
        if error_count > counters.max_errors or actual[1] < 0:
            return
    # With noise there are very many approximate solutions, so only those near the best are kept.
    counters.max_errors = min(counters.max_errors, error_count + _ERROR_MARGIN)
    # Once the array is full, a better solution replaces the last one.
    solution = bank.solutions[min(counters.solution_count, len(bank.solutions) - 1)]
    if counters.solution_count < len(bank.solutions) or error_count < solution[ERROR_COUNT]:
        solution[0] = opcode
        solution[1] = left
        solution[2] = right
        solution[ERROR_COUNT] = error_count
        counters.solution_count = min(counters.solution_count + 1, len(bank.solutions))


@kernel
def _write_values(bank: ProgramBank, opcode: int, left: int, right: int) -> bool:
    """Write the program's values in the next row. Return False if a labeled input has none."""
    for index in range(bank.input_count):
        value = _evaluate_program(bank, opcode, left, right, index)
        if value[1] < 0 and index < len(bank.expected_outputs):
            return False
        bank.values.set_value(bank.counters.program_count * bank.input_count + index, value)
    return True


@kernel
def _insert_program(bank: ProgramBank, opcode: int, left: int, right: int, category: int) -> None:
    """Store the program whose values are in the next row, unless an earlier one has the same."""
    program = int(bank.counters.program_count)
    key = category + 1
    for index in range(bank.input_count):
        value = bank.values.get_value(program * bank.input_count + index)
        first, second = compact_value(value, False)
        key = ((key ^ first) * _FIRST_MULTIPLIER) & _HASH_MASK
        key = ((key ^ (key >> 29) ^ second) * _SECOND_MULTIPLIER) & _HASH_MASK
    slot = (key >> 20) % len(bank.hash_table)
    while bank.hash_table[slot]:
        if bank.hashes[bank.hash_table[slot] - 1] == key:
            return
        slot = (slot + 1) % len(bank.hash_table)
    bank.hash_table[slot] = program + 1
    bank.hashes[program] = key
    bank.back_pointers[program, 0] = opcode
    bank.back_pointers[program, 1] = left
    bank.back_pointers[program, 2] = right
    bank.counters.program_count += 1
