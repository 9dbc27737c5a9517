import pytest
from support.bitvector import IGNORE_OVERFLOW
from support.synthesis import format_rules, label_inputs, make_state, sample_strings

from xcskit.dsl.ast import Constant
from xcskit.synthesis.enumerative.terminals import TerminalSet, generate_terminal_sets
from xcskit.synthesis.strategies.bitvector import iter_bitvector_formulas

pytestmark = IGNORE_OVERFLOW

WORDS = sample_strings([16], 60)
WORD_PAIRS = list(zip(WORDS, sample_strings([16], 60, seed=1)))


def find_formula(pairs, terminal_sets=(), budget_level=0):
    return format_rules(
        next(iter_bitvector_formulas(make_state(pairs), terminal_sets, budget_level))
    )


def format_word(value):
    return f"{value & 0xFFFF:016b}"


def test_constant_operand_loses_its_padding():
    pairs = label_inputs(lambda bits: format_word(int(bits, 2) ^ 1), WORDS)
    assert find_formula(pairs) == "'1' ^ bits"


def test_inferred_constant_is_a_terminal():
    pairs = label_inputs(lambda bits: format_word(int(bits, 2) ^ 0x5A3C), WORDS)
    constants = TerminalSet(3, {Constant.from_value(format_word(0x5A3C)): ""})
    assert find_formula(pairs, [constants]) == "'0101101000111100' ^ bits"


def test_sign_test_is_written_as_a_bit_access():
    assert find_formula(label_inputs(lambda bits: bits[0] == "1", WORDS)) == "value_at(bits, 0)"


def test_halves_of_a_string_are_operands():
    pairs = label_inputs(lambda bits: f"{int(bits[:8], 2) & int(bits[8:], 2):08b}", WORDS)
    terminal_sets = generate_terminal_sets(make_state(pairs).problem)
    assert find_formula(pairs, terminal_sets) == (
        "tail(bits, length(bits) / 2) & head(bits, length(bits) / 2)"
    )


@pytest.mark.requires_jit
def test_decision_tree_becomes_one_rule_per_branch():
    assert find_formula(label_inputs(max, WORD_PAIRS), budget_level=1) == "b if a < b; a"


@pytest.mark.parametrize(
    ("pairs", "noise"),
    [
        (label_inputs(len, WORDS), 0.0),
        (label_inputs(str, WORDS), 0.1),
        (label_inputs(lambda bits: bits[:3], WORDS), 0.0),
        (label_inputs(str, sample_strings([65], 20)), 0.0),
    ],
    ids=["integer output", "noise", "unequal widths", "over 64 bits"],
)
def test_unsuitable_problem_yields_nothing(pairs, noise):
    assert list(iter_bitvector_formulas(make_state(pairs, noise=noise), [], 0)) == []
