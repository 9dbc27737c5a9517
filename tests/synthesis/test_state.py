from dataclasses import replace

from support.synthesis import BITS, N, label_inputs, list_all_strings, make_state

from xcskit.dsl.ast import Constant, make_call
from xcskit.dsl.clauses import make_unconditional_rule
from xcskit.dsl.examples import Example
from xcskit.dsl.types import has_value
from xcskit.synthesis.budget import StepBudget

ONES = make_call("ones", BITS)
ONES_RULES = make_unconditional_rule(ONES)
ZERO_RULES = make_unconditional_rule(Constant.from_value(0))
PAIRS = label_inputs(lambda bits: bits.count("1"), list_all_strings(4))


def test_find_errors_stops_at_the_first_error_without_noise():
    state = make_state(PAIRS)
    assert state.find_errors(ZERO_RULES) == [state.examples[1]]


def test_find_errors_charges_for_the_examples_that_it_evaluated():
    state = make_state(PAIRS)
    state.find_errors(ZERO_RULES)
    assert state.budget.step_count == 100 * (2 + 5)


def test_try_rules_records_consistent_and_inconsistent_rules_once():
    state = make_state(PAIRS)
    assert not state.try_rules(ZERO_RULES)
    assert state.try_rules(ONES_RULES)
    state.try_rules(ZERO_RULES)
    assert state.tried_rules == [ZERO_RULES, ONES_RULES]


def test_try_rules_tolerates_errors_only_with_noise():
    pairs = [*PAIRS, ("11111", 0)]
    assert not make_state(pairs).try_rules(ONES_RULES)
    assert make_state(pairs, noise=0.1).try_rules(ONES_RULES)


def test_sample_examples_interleaves_the_outputs():
    state = make_state(label_inputs(lambda n: n >= 18, range(20)))
    assert [example.x[0][0] for example in state.sample_examples(5)] == [0, 18, 1, 19, 2]


def test_sample_examples_excludes_wide_values():
    state = make_state([("1" * 70, 70), ("11", 2)])
    assert state.sample_examples(2, max_bits=61) == [state.examples[1]]


def test_sample_examples_includes_examples_added_later():
    state = make_state([(0, 0)])
    state.sample_examples(2)
    example = Example(((1, 1),), (1, 1))
    state.add_examples([example])
    assert state.sample_examples(2)[1] == example


def test_iter_values_charges_only_for_new_calls():
    state = make_state(PAIRS)
    inputs = state.problem.inputs[:4]
    assert list(state.iter_values(ONES, inputs)) == [(0, 1), (1, 1), (1, 1), (2, 1)]
    list(state.iter_values(ONES, inputs))
    assert state.budget.step_count == 400


def test_evaluate_tree_propagates_an_undefined_argument():
    tree = make_call("add", make_call("divide", 1, N), 1)
    assert not has_value(make_state([(0, 0)]).evaluate_tree(tree, ((0, 1),)))


def test_derived_state_shares_tried_rules_and_cache_but_not_the_budget():
    state = make_state(PAIRS)
    inputs = state.problem.inputs[0]
    state.evaluate_tree(ONES, inputs)
    derived = state.derive_state(replace(state.problem, noise=0.2), StepBudget(), [])
    derived.evaluate_tree(ONES, inputs)
    derived.record_rules(ZERO_RULES)
    assert derived.budget.step_count == 0
    assert state.tried_rules == [ZERO_RULES]
