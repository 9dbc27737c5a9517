"""Allocation of a program bank for the width of its values, and conversion of those to arrays."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from xcskit._jit.int256 import LIMB_COUNT
from xcskit._utils.typing import FloatArray, IntArray
from xcskit.dsl.examples import Example
from xcskit.dsl.types import WORD_BITS, Inputs, Pair, Type, compact_value
from xcskit.dsl.vm.value_arrays import WIDE_BITS, NarrowValueArray, ValueArray, WideValueArray
from xcskit.synthesis.budget import STEPS_PER_PYTHON_OPERATION, StepBudget
from xcskit.synthesis.enumerative.program_bank import (
    ProgramBank,
    ProgramCounters,
    PythonProgramBank,
    PythonValueArray,
)
from xcskit.synthesis.noise import compute_max_errors
from xcskit.synthesis.problem import SynthesisProblem

MAX_SOLUTIONS = 64  # per batch of calls
_MIN_CAPACITY = 1000  # programs
_MAX_PYTHON_CAPACITY = 30_000
_PROGRAM_OVERHEAD_BYTES = 50  # its back-pointer, its hash and its slots in the hash table
_NARROW_VALUE_BYTES = 16
_PYTHON_VALUE_OVERHEAD_BYTES = 200  # a tuple and two integers, besides their digits
_LIMB_BITS = 64
_STEPS_PER_CONVERSION = STEPS_PER_PYTHON_OPERATION // 4


def allocate_bank(
    problem: SynthesisProblem,
    sample: Sequence[Example],
    unlabeled_inputs: Sequence[Inputs],
    max_programs: int,
) -> ProgramBank:
    """Return an empty bank with the narrowest integers that hold the sample.

    Args:
        problem: Supplies the types, the noise and the memory limit.
        sample: The labeled inputs.
        unlabeled_inputs: The inputs that follow them.
        max_programs: The capacity, unless the memory limit allows less.
    """
    input_count = len(sample) + len(unlabeled_inputs)
    bit_counts = [problem.count_required_bits(*example) for example in sample]
    bit_counts += map(problem.count_required_bits, unlabeled_inputs)
    max_bits = max(bit_counts)
    has_real_inputs = not {Type.REAL, Type.REALS}.isdisjoint(problem.signature.arguments)

    def compute_capacity(value_bytes: int) -> int:
        program_bytes = value_bytes * input_count + _PROGRAM_OVERHEAD_BYTES
        affordable_count = int(problem.max_megabytes * 1e6 / program_bytes)
        return min(max(affordable_count, _MIN_CAPACITY), max_programs)

    bank_class = ProgramBank
    values: ValueArray
    if max_bits <= WORD_BITS and not has_real_inputs:
        capacity = compute_capacity(_NARROW_VALUE_BYTES)
        values = NarrowValueArray.make_empty((capacity + 1) * input_count)
    elif max_bits <= WIDE_BITS:
        capacity = compute_capacity(_NARROW_VALUE_BYTES * LIMB_COUNT)
        values = WideValueArray.make_empty((capacity + 1) * input_count)
    else:
        value_bytes = _PYTHON_VALUE_OVERHEAD_BYTES + max_bits // 4
        capacity = min(compute_capacity(value_bytes), _MAX_PYTHON_CAPACITY)
        values = cast(ValueArray, PythonValueArray())
        bank_class = PythonProgramBank
    has_real_output = problem.signature.result is Type.REAL
    expected_outputs = [compact_value(example.y, has_real_output) for example in sample]
    max_errors = compute_max_errors(len(sample), problem.noise)
    return bank_class(
        has_real_output=has_real_output,
        input_count=input_count,
        expected_outputs=np.array(expected_outputs, np.int64).reshape(-1, 2),
        values=values,
        back_pointers=np.zeros((capacity, 3), np.int32),
        hash_table=np.zeros(2 * capacity + 1, np.int32),
        hashes=np.zeros(capacity, np.int64),
        solutions=np.zeros((MAX_SOLUTIONS, 4), np.int32),
        counters=ProgramCounters.from_fields(max_errors=max_errors),
    )


def list_values(bank: ProgramBank, program: int) -> list[Pair]:
    """Return the value of the stored `program` on each input of `bank`."""
    start = program * bank.input_count
    return [bank.values.get_value(index) for index in range(start, start + bank.input_count)]


def read_compact_values(bank: ProgramBank, programs: Sequence[int], budget: StepBudget) -> IntArray:
    """Return the values of `programs` as two words each, which are equal if the values are.

    The shape is (len(programs), input_count, 2). Converting wide values charges `budget`.
    """
    values = bank.values
    input_count = bank.input_count
    if isinstance(values, NarrowValueArray):
        return values.rows.reshape(-1, input_count, 2)[programs]
    budget.charge_steps(_STEPS_PER_CONVERSION * len(programs) * input_count)
    if not isinstance(values, WideValueArray):
        rows = [
            [compact_value(value, bank.has_real_output) for value in list_values(bank, program)]
            for program in programs
        ]
        return np.array(rows, np.int64).reshape(-1, input_count, 2)
    limbs = values.rows.reshape(-1, input_count, 2, LIMB_COUNT)[programs]
    table = limbs[..., 0].copy()
    # Most values fit in one word, which is then their compact form. Only the others need Python.
    sign_extensions = np.right_shift(limbs[..., :1], _LIMB_BITS - 1)
    fits_limb = (limbs[..., 1:] == sign_extensions).all(axis=(2, 3))
    fits_word = fits_limb & (np.right_shift(abs(table), WORD_BITS) == 0).all(axis=2)
    for row, input_index in np.argwhere(~fits_word).tolist():
        value = values.get_value(programs[row] * input_count + input_index)
        table[row, input_index] = compact_value(value, bank.has_real_output)
    return table


def read_float_values(bank: ProgramBank, programs: Sequence[int], budget: StepBudget) -> FloatArray:
    """Return the values of the numeric `programs` as floats, with NaN where they are undefined.

    The shape is (len(programs), input_count). Converting Python integers charges `budget`.
    """
    if isinstance(bank.values, WideValueArray):
        limbs = bank.values.rows.reshape(-1, bank.input_count, 2, LIMB_COUNT)[programs]
        signs = np.right_shift(limbs[..., -1:], _LIMB_BITS - 1)
        limb_weights = 2.0 ** (_LIMB_BITS * np.arange(LIMB_COUNT))
        # The one's complement of a negative value is its magnitude minus 1.
        magnitudes = (limbs ^ signs).view(np.uint64).astype(float) @ limb_weights
        fractions = np.where(signs[..., 0] < 0, -magnitudes - 1, magnitudes)
    else:
        fractions = read_compact_values(bank, programs, budget).astype(float)
    numerators = fractions[..., 0]
    denominators = fractions[..., 1]
    return np.where(denominators > 0, numerators / np.maximum(denominators, 1), np.nan)
