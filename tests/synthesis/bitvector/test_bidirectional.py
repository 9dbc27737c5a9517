import numpy as np
import pytest
from support.bitvector import IGNORE_OVERFLOW, make_grammar, make_word_problem

from xcskit.dsl.ast import format_tree
from xcskit.synthesis.bitvector.bidirectional import search_terms, select_disjoint_rows
from xcskit.synthesis.budget import StepBudget

pytestmark = IGNORE_OVERFLOW

COLUMNS = [0, 1, 2, 3]


def search_problem(problem, max_evaluations):
    return search_terms(problem, COLUMNS, max_evaluations, StepBudget())


def test_first_term_is_the_smallest():
    problem = make_word_problem(make_grammar("invert", "bit_and"), lambda x, y: ~x & y)
    assert format_tree(next(search_problem(problem, 1000))) == "~x & y"


# The bank is too small for these terms, so only backward search can complete them.
@pytest.mark.parametrize(
    ("primitive_names", "function"),
    [
        (["wrapping_add", "bit_xor"], lambda x, y: ((x + y) ^ y) + (x + x)),
        (["wrapping_subtract", "bit_and"], lambda x, y: x - (y & (x - y)) - y),
        (["wrapping_multiply", "wrapping_add"], lambda x, y: (x * x + y) * (x + y)),
        (["wrapping_negate", "wrapping_add", "bit_and"], lambda x, y: -((x + x) & (y + y))),
        (["wrapping_add", "bit_or"], lambda x, y: (x + x) | (y + y) | (x + y)),
    ],
    ids=["sum", "difference", "product", "negated conjunction", "disjunction"],
)
def test_backward_search_completes_a_term_larger_than_the_bank(primitive_names, function):
    problem = make_word_problem(make_grammar(*primitive_names), function, width=64)
    assert problem.find_first_error(next(search_problem(problem, 160))) is None


def test_search_ends_if_the_grammar_cannot_derive_the_outputs():
    problem = make_word_problem(make_grammar("bit_and"), lambda x, y: x | y)
    assert list(search_problem(problem, 200)) == []


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([0b011, 0b110, 0b100], [0, 2]),
        ([0b011, 0b110, 0b101], [0, 1, 2]),
        ([0b011, 0b101], []),
    ],
    ids=["pair", "greedy", "none"],
)
def test_select_disjoint_rows_returns_rows_whose_conjunction_is_zero(rows, expected):
    assert select_disjoint_rows(np.array(rows, np.uint64)[:, None]) == expected
