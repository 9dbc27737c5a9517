import itertools

from support.bitvector import IGNORE_OVERFLOW, make_grammar, make_word_problem

from xcskit.dsl.ast import count_nodes, make_evaluator
from xcskit.synthesis.bitvector.grammar import START
from xcskit.synthesis.bitvector.program_bank import (
    BitVectorBank,
    count_combinations,
    iter_batches,
)
from xcskit.synthesis.budget import StepBudget

pytestmark = IGNORE_OVERFLOW

PROBLEM = make_word_problem(make_grammar("invert", "bit_and", "wrapping_subtract"), max, 6)
COLUMN_COUNT = 3


def make_bank(max_size, capacity=1000):
    fixed_rows = PROBLEM.fixed_rows[:, :COLUMN_COUNT]
    bank = BitVectorBank(PROBLEM.grammar, fixed_rows, capacity, StepBudget())
    for _ in range(max_size):
        bank.enumerate_next_size()
    return bank


def compute_min_sizes(max_size):
    """Return the smallest size of each tuple of values, by unpruned enumeration on integers."""
    rows = {1: list(map(tuple, PROBLEM.fixed_rows[2:, :COLUMN_COUNT].tolist()))}
    for size in range(2, max_size + 1):
        rows[size] = [tuple(255 - value for value in row) for row in rows[size - 1]]
        for left_size in range(1, size - 1):
            for left, right in itertools.product(rows[left_size], rows[size - 1 - left_size]):
                rows[size].append(tuple(x & y for x, y in zip(left, right)))
                rows[size].append(tuple((x - y) % 256 for x, y in zip(left, right)))
    return {row: size for size in reversed(rows) for row in rows[size]}


def test_bank_has_one_smallest_program_per_distinct_row():
    bank = make_bank(6)
    sizes = bank.get_program_sizes()
    rows = bank.list_programs(START)
    actual = [(tuple(bank.table.values[row].tolist()), sizes[row]) for row in rows]
    assert sorted(actual) == sorted(compute_min_sizes(6).items())


def test_rebuilt_trees_have_the_recorded_sizes():
    bank = make_bank(5)
    rows = bank.list_programs(START)
    sizes = [count_nodes(bank.build_tree(row)) for row in rows]
    assert sizes == bank.get_program_sizes()[rows].tolist()


def test_evaluate_programs_matches_the_trees_on_other_examples():
    bank = make_bank(5)
    values = bank.evaluate_programs(PROBLEM.fixed_rows)
    for row in bank.list_programs(START):
        evaluate = make_evaluator(bank.build_tree(row))
        assert values[row].tolist() == [evaluate(inputs)[0] for inputs, _ in PROBLEM.examples]


def test_bank_stops_at_its_capacity():
    bank = make_bank(5, capacity=7)
    assert bank.is_full
    assert len(bank.list_programs(START)) == 7


def test_count_next_evaluations_counts_all_argument_combinations():
    assert make_bank(2).count_next_evaluations() == 2 + 4 + 4


def test_batches_partition_the_ranges_and_charge_eight_steps_per_combination():
    budget = StepBudget()
    batches = [batch.tolist() for batch in iter_batches([(3, 5), (0, 600_000)], budget)]
    assert batches == [
        [[3, 4], [0, 500_000]],
        [[3, 4], [500_000, 600_000]],
        [[4, 5], [0, 500_000]],
        [[4, 5], [500_000, 600_000]],
    ]
    assert budget.step_count == 8 * count_combinations([(3, 5), (0, 600_000)])


def test_empty_range_gives_no_batch():
    assert list(iter_batches([(0, 5), (2, 2)], StepBudget())) == []
