import numpy as np
from support.synthesis import make_state

from xcskit.dsl.primitives.registry import OPCODES, PRIMITIVES_BY_NAME
from xcskit.synthesis.enumerative.bank_storage import MAX_SOLUTIONS, allocate_bank, list_values
from xcskit.synthesis.enumerative.program_bank import CHECK_ONLY, TERMINAL, combine_programs

CATEGORY = 1
PAIRS = [(0, 5), (1, 7)]


def make_bank(*rows, noise=0.0):
    """Return a bank for `PAIRS` with one terminal per row of two integers."""
    state = make_state(PAIRS, noise=noise)
    bank = allocate_bank(state.problem, state.examples, [], max_programs=200)
    for index, row in enumerate(rows):
        for column, value in enumerate(row):
            bank.values.set_value(2 * int(bank.counters.program_count) + column, (value, 1))
        combine_programs(bank, TERMINAL, np.array([index]), np.zeros(0, int), False, CATEGORY)
    return bank


def apply_primitive(bank, name, category):
    primitive = PRIMITIVES_BY_NAME[name]
    programs = np.arange(bank.counters.program_count)
    opcode = OPCODES[primitive]
    combine_programs(bank, opcode, programs, programs, primitive.is_commutative, category)


def list_rows(bank):
    programs = range(bank.counters.program_count)
    return [[value for value, _ in list_values(bank, program)] for program in programs]


def test_equivalent_programs_are_stored_once():
    bank = make_bank([1, 2], [1, 2], [2, 4])
    apply_primitive(bank, "add", CATEGORY)
    assert list_rows(bank) == [[1, 2], [2, 4], [3, 6], [4, 8]]


def test_program_that_is_undefined_on_an_example_is_not_stored():
    bank = make_bank([0, 2])
    apply_primitive(bank, "divide", CATEGORY)
    assert list_rows(bank) == [[0, 2]]


def test_check_only_records_one_order_of_a_commutative_solution():
    bank = make_bank([1, 2], [4, 5])
    apply_primitive(bank, "add", CHECK_ONLY)
    opcode = OPCODES[PRIMITIVES_BY_NAME["add"]]
    assert bank.solutions[: bank.counters.solution_count].tolist() == [[opcode, 1, 0, 0]]
    assert bank.counters.program_count == 2


def test_better_solution_replaces_the_last_when_the_array_is_full():
    rows = [[100 * index, 0] for index in range(1, 13)]
    bank = make_bank(*rows, [1, 2], [4, 5], noise=0.4)
    apply_primitive(bank, "add", CHECK_ONLY)
    assert bank.counters.solution_count == MAX_SOLUTIONS
    assert bank.solutions[-1, 1:].tolist() == [13, 12, 0]
