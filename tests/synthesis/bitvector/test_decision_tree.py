import pytest
from support.bitvector import IGNORE_OVERFLOW, X, Y, make_grammar, make_word, make_word_problem

from xcskit.dsl.ast import format_tree
from xcskit.synthesis.bitvector.decision_tree import DecisionTreeLearner
from xcskit.synthesis.budget import StepBudget

pytestmark = IGNORE_OVERFLOW


def make_problem(function, *primitive_names, example_count=20):
    terminals = [X, Y, make_word(1)]
    grammar = make_grammar("bit_and", *primitive_names, terminals=terminals, has_conditional=True)
    return make_word_problem(grammar, function, example_count)


def learn_tree(problem, max_leaves=10, capacity=40):
    return DecisionTreeLearner(problem, StepBudget(), max_leaves).learn_tree(capacity, 1000)


def select_by_two_bits(x, y):
    if x & 1:
        return x
    return y if y & 1 else 1


@pytest.mark.parametrize("example_count", [20, 70])  # one and two words per bitset
def test_tree_splits_on_the_deciding_condition(example_count):
    problem = make_problem(lambda x, y: x if y & 1 else y, example_count=example_count)
    assert format_tree(learn_tree(problem)) == "x if (('00000001' & y) == '00000001') else y"


def test_nested_tree_fits_all_examples():
    problem = make_problem(select_by_two_bits)
    assert problem.find_first_error(learn_tree(problem)) is None


def test_no_tree_is_returned_beyond_max_leaves():
    assert learn_tree(make_problem(lambda x, y: x if y & 1 else y), max_leaves=1) is None


def test_term_outside_the_bank_is_synthesized_for_an_uncovered_example():
    problem = make_problem(lambda x, y: 3 * x + 2 * y if y & 1 else y, "wrapping_add")
    assert problem.find_first_error(learn_tree(problem)) is None


def test_no_tree_is_returned_if_an_example_has_no_term():
    assert learn_tree(make_problem(lambda x, y: x | y)) is None
