import pytest
from support.synthesis import N, format_rules, get_primitives, label_inputs, make_state

from xcskit.dsl.ast import make_call
from xcskit.synthesis.enumerative.enumerator import Enumerator
from xcskit.synthesis.strategies.decision_list import learn_decision_list

IS_EVEN = make_call("equal", make_call("modulo", N, 2), 0)


def learn_rules(pairs, terminals=(), primitive_names=(), use_thresholds=True, noise=0.0):
    state = make_state(pairs, noise=noise)
    trees = [*state.problem.signature.parameters, *terminals]
    callees = get_primitives(*primitive_names)
    enumerator = Enumerator(state, [(tree, 1) for tree in trees], callees, state.examples)
    return learn_decision_list(enumerator, 3, use_thresholds)


def test_one_exact_term_gives_an_unconditional_rule():
    assert format_rules(learn_rules(label_inputs(lambda n: n, range(20)))) == "n"


def test_boolean_program_selects_between_terms():
    pairs = label_inputs(lambda n: 77 if n % 2 else n, range(40))
    rules = learn_rules(pairs, [IS_EVEN], use_thresholds=False)
    assert format_rules(rules) == "n if (n % 2) == 0; 77"


def test_threshold_is_the_shortest_decimal_in_the_gap():
    pairs = label_inputs(lambda n: n * n if n > 100 else n, range(3, 200, 7))
    rules = learn_rules(pairs, primitive_names=["multiply"])
    assert format_rules(rules) == "n if 100 > n; n * n"


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda n: n >= 30, "n >= 30"),
        (lambda n: n > 30, "n > 30"),
        (lambda n: n < 30, "30 > n"),
        (lambda n: 20 <= n < 40, "(n >= 20) and (40 > n)"),
        (lambda n: not 20 <= n < 40, "(20 > n) or (n >= 40)"),
    ],
)
def test_boolean_rules_merge_into_one_formula(function, expected):
    assert format_rules(learn_rules(label_inputs(function, range(55)))) == expected


def test_false_clause_negates_its_boolean_condition():
    rules = learn_rules(label_inputs(lambda n: n % 2 == 1, range(41)), [IS_EVEN])
    assert format_rules(rules) == "not ((n % 2) == 0)"


def test_noise_leaves_isolated_errors_to_the_default_rule():
    pairs = label_inputs(lambda n: (n > 100) != (n in (15, 167)), range(1, 200, 2))
    assert format_rules(learn_rules(pairs, noise=0.05)) in ("n > 100", "n >= 100")


def test_no_rules_are_returned_if_four_do_not_fit():
    assert learn_rules(label_inputs(lambda n: n // 10 * 1000, range(80))) == ()
