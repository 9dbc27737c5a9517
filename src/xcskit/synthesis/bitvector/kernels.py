"""Compiled kernels for programs on words of up to 64 bits.

A program is stored as a row of its values, with one column per example. The program table is filled
from the grammar. A row of the goal table holds the values that a subterm must have, once invertible
operations are undone on the outputs. A goal that equals a program completes a solution, which makes
this a bidirectional search.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from xcskit._jit import Record, component, count_trailing_zeros, entry_point, kernel
from xcskit._utils.typing import IntArray

type WordArray = NDArray[np.uint64]

MAX_WIDTH = 64

# Opcodes. A Boolean is the word 0 or 1.
NOT = 0
NEG = 1
AND = 2
OR = 3
XOR = 4
ADD = 5
SUB = 6
MUL = 7
SHL = 8
LSHR = 9
ASHR = 10
UDIV = 11
UREM = 12
EQUAL = 13
ULT = 14
ITE = 15
LOGICAL_NOT = 16
COPY = 17
REVERSED_SUB = 18  # only for `apply_inverse`: the unknown operand is the subtrahend

# The first rows of a program table.
MASK_ROW = 0
WIDTH_ROW = 1

# An instruction is an opcode, a destination and three operands. Each of those is a row index, or
# -1, -2 or -3 for a production's holes, or `RESULT`.
INSTRUCTION_LENGTH = 5
RESULT = -4

# Undoing a product with an even factor leaves the high bits of a goal undetermined. A goal must
# keep this many determined low bits, so a hash of only these bits can find its match.
MIN_DETERMINED_BITS = 32
DETERMINED_BITS = 3  # the column of a goal's back-pointer that holds their number

_MAX_MATCHES = 64
_NEWTON_ITERATIONS = 5  # each doubles the correct low bits of a reciprocal, from 3
_ZERO = np.uint64(0)
_ONE = np.uint64(1)
_TWO = np.uint64(2)
_HALF_WIDTH = np.uint64(32)
_LOW_HALF = np.uint64(2**32 - 1)
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class WordTableHeader(Record):
    row_count: int
    match_count: int
    hash_mask: np.uint64  # the bits of each value that are hashed


@component()
class WordTable(NamedTuple):
    """Distinct rows of words, with a hash index. The row after the last is a scratch buffer.

    Attributes:
        values: Shape (capacity + 1, column_count).
        first_column: A contiguous copy of column 0, for fast scans.
        back_pointers: Shape (capacity + 1, 4). For a program: its production and three argument
            rows. For a goal: its inverse, parent goal, operand row and number of determined bits.
        hash_table: Open addressing. A slot holds half of a hash above a row index, or 0.
        matches: For each goal that equals a program: its inverse, parent goal and operand row,
            and the program's row.
        header: The counters and the hash mask.
    """

    values: WordArray
    first_column: WordArray
    back_pointers: IntArray
    hash_table: WordArray
    matches: IntArray
    header: WordTableHeader

    @classmethod
    def from_initial_rows(
        cls, initial_rows: WordArray, capacity: int, hashed_bits: int = MAX_WIDTH
    ) -> Self:
        """Return a table of `capacity` rows that starts with `initial_rows`, which are not indexed.

        There must be at least one, because row 0 is the null index. Only the low `hashed_bits` of
        each value are hashed.
        """
        row_count, column_count = initial_rows.shape
        values = np.zeros((capacity + 1, column_count), np.uint64)
        values[:row_count] = initial_rows
        return cls(
            values=values,
            first_column=np.zeros(capacity + 1, np.uint64),
            back_pointers=np.zeros((capacity + 1, 4), np.int32),
            hash_table=np.zeros(2 << capacity.bit_length(), np.uint64),
            matches=np.zeros((_MAX_MATCHES, 4), np.int64),
            header=WordTableHeader.from_fields(row_count=row_count, hash_mask=2**hashed_bits - 1),
        )

    def find_row(
        self, row: WordArray, symbol: int, compared_bits: np.uint64
    ) -> tuple[int, int, np.uint64]:
        """Look up a row of `symbol` that equals `row` in the mask `compared_bits`.

        Returns:
            Its index, or 0 if there is none, and the slot and hash tag for inserting `row`.
        """
        key = np.uint64(symbol + 1)
        for value in row:
            key = (key ^ (value & self.header.hash_mask) ^ (key >> _HALF_WIDTH)) * _HASH_MULTIPLIER
        key = (key ^ (key >> _HALF_WIDTH)) * _HASH_MULTIPLIER
        slot = int(key >> _HALF_WIDTH) & (len(self.hash_table) - 1)
        tag = key << _HALF_WIDTH
        while self.hash_table[slot]:
            if self.hash_table[slot] & ~_LOW_HALF == tag:
                index = int(self.hash_table[slot] & _LOW_HALF)
                differences = _ZERO
                for column in range(len(row)):
                    differences |= row[column] ^ self.values[index, column]
                if not differences & compared_bits:
                    return index, slot, tag
            slot = (slot + 1) & (len(self.hash_table) - 1)
        return 0, slot, tag

    def insert_row(self, symbol: int, operation: int, first: int, second: int, third: int) -> None:
        """Store the scratch row as a value of `symbol`, if it is new and the table is not full.

        Its back-pointer is `operation` and the operands `first`, `second` and `third`.
        """
        index = self.header.row_count
        duplicate, slot, tag = self.find_row(self.values[index], symbol, ~_ZERO)
        if not duplicate and index < len(self.values) - 1:
            self.hash_table[slot] = tag | np.uint64(index)
            self.first_column[index] = self.values[index, 0]
            back_pointer = self.back_pointers[index]
            back_pointer[0] = operation
            back_pointer[1] = first
            back_pointer[2] = second
            back_pointer[3] = third
            self.header.row_count += 1


@kernel
def apply_operator(
    opcode: int,
    result: WordArray,
    x: WordArray,
    y: WordArray,
    z: WordArray,
    masks: WordArray,
    widths: WordArray,
) -> None:
    """Write an SMT-LIB operator of the rows `x`, `y` and `z` to `result`, column by column.

    Each common operator has a separate loop, which the compiler can vectorize.

    Args:
        opcode: The operator.
        result: Shape (column_count,), like all the other arrays.
        x: The first operand.
        y: The second operand, if the operator has one.
        z: The third operand, if the operator has one.
        masks: For each column, a word whose low `widths` bits are set.
        widths: The bit width of each column.
    """
    columns = range(len(result))
    if opcode == ADD:
        for i in columns:
            result[i] = (x[i] + y[i]) & masks[i]
    elif opcode == SUB:
        for i in columns:
            result[i] = (x[i] - y[i]) & masks[i]
    elif opcode == MUL:
        for i in columns:
            result[i] = (x[i] * y[i]) & masks[i]
    elif opcode == XOR:
        for i in columns:
            result[i] = x[i] ^ y[i]
    elif opcode == AND:
        for i in columns:
            result[i] = x[i] & y[i]
    elif opcode == OR:
        for i in columns:
            result[i] = x[i] | y[i]
    else:
        for i in columns:
            value = _apply_scalar_operator(opcode, x[i], y[i], z[i], masks[i], widths[i])
            result[i] = value & masks[i]


@kernel
def _apply_scalar_operator(
    opcode: int, x: np.uint64, y: np.uint64, z: np.uint64, mask: np.uint64, width: np.uint64
) -> np.uint64:
    """Apply one of the less common operators. The caller masks the result."""
    if opcode <= NEG:
        return ~x if opcode == NOT else ~x + _ONE
    if opcode == ASHR and x >> (width - _ONE):  # a negative word
        return ~((x ^ mask) >> y) if y < width else mask
    if opcode <= ASHR:
        if y >= width:
            return _ZERO
        return x << y if opcode == SHL else x >> y
    if opcode == UDIV:
        return x // y if y else mask
    if opcode == UREM:
        return x % y if y else x
    if opcode <= ULT:
        return np.uint64(x == y if opcode == EQUAL else x < y)
    if opcode == ITE:
        return y if x else z
    return x ^ np.uint64(opcode == LOGICAL_NOT)  # or COPY


@kernel
def _run_code(values: WordArray, code: IntArray, bound_rows: tuple[int, int, int, int]) -> None:
    """Execute `code` on the rows of `values`. `bound_rows` are those of the holes and `RESULT`."""
    for instruction in code:
        result = bound_rows[3] if instruction[1] < 0 else instruction[1]
        x = bound_rows[-1 - instruction[2]] if instruction[2] < 0 else instruction[2]
        y = bound_rows[-1 - instruction[3]] if instruction[3] < 0 else instruction[3]
        z = bound_rows[-1 - instruction[4]] if instruction[4] < 0 else instruction[4]
        masks = values[MASK_ROW]
        widths = values[WIDTH_ROW]
        opcode = instruction[0]
        apply_operator(opcode, values[result], values[x], values[y], values[z], masks, widths)


@entry_point
def apply_production(
    programs: WordTable,
    production_index: int,
    symbol: int,
    code: IntArray,
    row_ranges: IntArray,
    is_commutative: bool,
) -> None:
    """Insert the programs that a production builds from every combination of argument rows.

    Args:
        programs: The table to read and extend.
        production_index: Stored in the back-pointers.
        symbol: The production's nonterminal.
        code: Its instructions, shape (instruction_count, 5).
        row_ranges: The start and stop row of each hole, shape (3, 2).
        is_commutative: Whether to skip the pairs whose second row is after the first.
    """
    for first in range(row_ranges[0, 0], row_ranges[0, 1]):
        second_stop = min(row_ranges[1, 1], first + 1) if is_commutative else row_ranges[1, 1]
        for second in range(row_ranges[1, 0], second_stop):
            for third in range(row_ranges[2, 0], row_ranges[2, 1]):
                _run_code(programs.values, code, (first, second, third, programs.header.row_count))
                programs.insert_row(symbol, production_index, first, second, third)


@entry_point
def evaluate_programs(
    values: WordArray, back_pointers: IntArray, start: int, codes: IntArray, code_lengths: IntArray
) -> None:
    """Compute the rows of `values` from `start` on, by following `back_pointers`.

    `codes` has the padded instructions of each production, and `code_lengths` their numbers.
    """
    for row in range(start, len(values)):
        production_index, first, second, third = back_pointers[row]
        code = codes[production_index, : code_lengths[production_index]]
        bound_rows = (np.int64(first), np.int64(second), np.int64(third), row)
        _run_code(values, code, bound_rows)  # type: ignore[arg-type]


@kernel
def apply_inverse(
    opcode: int,
    result: WordArray,
    goal: WordArray,
    operand: WordArray,
    masks: WordArray,
    determined_bits: int,
) -> int:
    """Solve `opcode(result, operand) == goal` for `result`, column by column.

    Returns:
        The number of low bits of `result` that follow from the low `determined_bits` of `goal`,
        or 0 if a product cannot be undone.
    """
    lost_bits = 0
    for i in range(len(result)):
        target = goal[i]
        other = operand[i]
        if opcode == MUL:
            shift = count_trailing_zeros(other)
            if shift > MAX_WIDTH - MIN_DETERMINED_BITS:
                return 0
            if target & ((_ONE << np.uint64(shift)) - _ONE):  # not divisible
                return 0
            odd_factor = other >> np.uint64(shift)
            reciprocal = odd_factor
            for _ in range(_NEWTON_ITERATIONS):
                reciprocal *= _TWO - odd_factor * reciprocal
            value = (target >> np.uint64(shift)) * reciprocal
            lost_bits = max(lost_bits, shift)
        elif opcode <= NEG:
            value = ~target + np.uint64(opcode == NEG)
        elif opcode == XOR:
            value = target ^ other
        elif opcode == ADD:
            value = target - other
        elif opcode == SUB:
            value = target + other
        else:  # REVERSED_SUB
            value = other - target
        result[i] = value & masks[i]
    return determined_bits - lost_bits


@entry_point
def expand_goals(
    programs: WordTable,
    goals: WordTable,
    inverse_index: int,
    opcode: int,
    row_ranges: IntArray,
    should_store: bool,
) -> None:
    """Undo an operation on goals, and add the subgoals that equal a program to `goals.matches`.

    Args:
        programs: Holds the operands, and the programs of symbol 0 to look up.
        goals: The table to read and extend.
        inverse_index: Stored in the back-pointers and matches.
        opcode: The operation to undo.
        row_ranges: The start and stop row of the goals and of the operands, shape (2, 2).
        should_store: Whether to insert the subgoals in `goals`.
    """
    for goal in range(row_ranges[0, 0], row_ranges[0, 1]):
        for operand in range(row_ranges[1, 0], row_ranges[1, 1]):
            subgoal = goals.values[goals.header.row_count]
            determined_bits = apply_inverse(
                opcode,
                subgoal,
                goals.values[goal],
                programs.values[operand],
                programs.values[MASK_ROW],
                goals.back_pointers[goal, DETERMINED_BITS],
            )
            if determined_bits < MIN_DETERMINED_BITS:
                continue
            compared_bits = ~_ZERO >> np.uint64(MAX_WIDTH - determined_bits)
            program = programs.find_row(subgoal, 0, compared_bits)[0]
            if program and goals.header.match_count < len(goals.matches):
                match = goals.matches[goals.header.match_count]
                match[0] = inverse_index
                match[1] = goal
                match[2] = operand
                match[3] = program
                goals.header.match_count += 1
            if should_store:
                goals.insert_row(0, inverse_index, goal, operand, determined_bits)


@entry_point
def find_supersets(
    programs: WordTable,
    goal: WordArray,
    determined_bits: int,
    complement: np.uint64,
    stop: int,
    result: IntArray,
) -> int:
    """Find the rows before `stop` that have a 1 wherever the low bits of `goal` have a 1.

    If `complement` is all ones instead of 0, find those with a 0 wherever it has a 0. Their indices
    are written to `result` until it is full, and their number is returned.
    """
    compared_bits = ~_ZERO >> np.uint64(MAX_WIDTH - determined_bits)
    first_required = (goal[0] ^ complement) & compared_bits & programs.values[MASK_ROW, 0]
    count = 0
    for row in range(stop):
        if not first_required & ~(programs.first_column[row] ^ complement):
            missing_bits = _ZERO
            for i in range(len(goal)):
                missing_bits |= (goal[i] ^ complement) & ~(programs.values[row, i] ^ complement)
            if not missing_bits & compared_bits and count < len(result):
                result[count] = row
                count += 1
    return count
