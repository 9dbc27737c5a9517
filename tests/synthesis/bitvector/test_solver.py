from support.bitvector import IGNORE_OVERFLOW, make_grammar, make_word_problem

from xcskit.dsl.ast import format_tree
from xcskit.synthesis.bitvector.solver import BitVectorSolver, find_closest_term
from xcskit.synthesis.budget import StepBudget

pytestmark = IGNORE_OVERFLOW


def test_counterexample_recovers_a_term_that_the_first_columns_pruned():
    problem = make_word_problem(make_grammar("invert"), lambda x, y: ~y, operands=[(3, 3), (1, 2)])
    solver = BitVectorSolver(problem, StepBudget(), column_count=1)
    assert format_tree(next(solver.iter_terms(100))) == "~y"


def test_iter_terms_yields_nothing_for_an_underivable_function():
    solver = BitVectorSolver(make_word_problem(make_grammar("invert"), max), StepBudget())
    assert list(solver.iter_terms(100)) == []


def test_grammar_without_a_conditional_has_no_decision_tree():
    solver = BitVectorSolver(make_word_problem(make_grammar(), max), StepBudget())
    assert solver.find_decision_tree(100, 100) is None


def test_closest_term_has_the_fewest_wrong_outputs():
    problem = make_word_problem(make_grammar("invert"), lambda x, y: x if x < 40 else ~y, 20)
    assert format_tree(find_closest_term(problem)) == "~y"


def test_closest_term_breaks_ties_by_wrong_bits():
    problem = make_word_problem(make_grammar("invert"), lambda x, y: y ^ 1, width=64)
    assert format_tree(find_closest_term(problem)) == "y"


def test_grammar_without_terminals_has_no_closest_term():
    assert find_closest_term(make_word_problem(make_grammar("invert", terminals=[]), max)) is None
