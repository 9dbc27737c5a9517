from hypothesis import given, settings
from hypothesis import strategies as st
from support.layered import LENGTH, ONES, count_ones
from support.synthesis import label_inputs, list_all_strings

from xcskit.dsl.ast import Bit, Constant, make_call
from xcskit.dsl.clauses import Clause
from xcskit.dsl.examples import parse_examples
from xcskit.dsl.function import Function
from xcskit.layered.compaction import (
    find_lookup_table,
    find_rule_cover,
    remove_unreachable_rules,
    simplify_action,
)

TRUE = Constant.from_value(True)
FALSE = Constant.from_value(False)


def make_data(oracle, width=3):
    """Return the signature of `oracle`, and its examples on all strings of `width`."""
    examples, signature = parse_examples(label_inputs(oracle, list_all_strings(width)))
    return signature, examples


def make_rule(pattern, action):
    """Return a rule whose condition is a ternary `pattern`, such as "1#0"."""
    conditions = [
        Bit(index) if symbol == "1" else make_call("negate", Bit(index))
        for index, symbol in enumerate(pattern)
        if symbol != "#"
    ]
    return Clause(tuple(conditions), action)


MULTIPLEXER_DATA = make_data(lambda bits: bits[1 + int(bits[0])] == "1")


def test_find_rule_cover_prefers_general_rules_and_excludes_wrong_ones():
    general_rules = (make_rule("0##", Bit(1)), make_rule("1##", Bit(2)))
    rules = [make_rule("###", Bit(1)), make_rule("01#", TRUE), *general_rules]
    assert find_rule_cover(rules, *MULTIPLEXER_DATA) == general_rules


def test_find_rule_cover_returns_none_if_an_example_is_uncovered():
    assert find_rule_cover([make_rule("0##", Bit(1))], *MULTIPLEXER_DATA) is None


def test_find_rule_cover_selects_at_most_16_rules():
    def list_specific_rules(width):
        return [make_rule(bits, ONES) for bits in list_all_strings(width)]

    assert len(find_rule_cover(list_specific_rules(4), *make_data(count_ones, 4))) == 16
    assert find_rule_cover(list_specific_rules(5), *make_data(count_ones, 5)) is None


def test_find_lookup_table_selects_the_default_with_fewest_exceptions():
    rules = [make_rule("11#", TRUE), make_rule("0##", FALSE), make_rule("#0#", FALSE)]
    table = find_lookup_table(rules, *make_data(lambda bits: bits.startswith("11")))
    assert table == (rules[0], Clause((), FALSE))


def test_find_lookup_table_returns_none_if_no_default_suffices():
    rules = [make_rule("01#", TRUE), make_rule("00#", FALSE)]
    assert find_lookup_table(rules, *MULTIPLEXER_DATA) is None


def test_find_lookup_table_accepts_real_outputs_within_the_tolerance_of_each_other():
    signature, examples = make_data(lambda bits: 0.5 if bits == "0" else 0.5000005, width=1)
    low, high = (Constant(example.y, signature.result) for example in examples)
    rules = [make_rule("0", low), make_rule("#", high)]
    assert find_lookup_table(rules, signature, examples) == (rules[1], Clause((), low))


@settings(max_examples=20)
@given(st.sets(st.sampled_from(list_all_strings(3)), min_size=1, max_size=7))
def test_find_lookup_table_reproduces_any_truth_table(true_inputs):
    signature, examples = make_data(lambda bits: bits in true_inputs)
    rules = [
        make_rule(bits, TRUE if bits in true_inputs else FALSE) for bits in list_all_strings(3)
    ]
    table = find_lookup_table(rules, signature, examples)
    function = Function("f", *signature, table)
    assert set(filter(function, list_all_strings(3))) == true_inputs
    assert len(table) == min(len(true_inputs), 8 - len(true_inputs)) + 1


def test_simplify_action_removes_a_redundant_term():
    rule = make_rule("1##", make_call("add", ONES, make_call("subtract", LENGTH, LENGTH)))
    assert simplify_action(rule, *make_data(count_ones), fragments=()) == make_rule("1##", ONES)


def test_simplify_action_compares_only_the_covered_inputs():
    action = make_call("multiply", ONES, Bit(0))
    data = make_data(count_ones)
    assert simplify_action(make_rule("1##", action), *data, fragments=()).action == ONES
    assert simplify_action(make_rule("###", action), *data, fragments=()).action == action


def test_remove_unreachable_rules_drops_a_rule_after_a_more_general_one():
    rules = (make_rule("###", Bit(0)), make_rule("#1#", Bit(2)))
    assert remove_unreachable_rules(rules, *MULTIPLEXER_DATA) == rules[:1]


def test_remove_unreachable_rules_retains_a_rule_before_a_more_general_one():
    rules = (make_rule("#1#", Bit(2)), make_rule("###", Bit(0)))
    assert remove_unreachable_rules(rules, *MULTIPLEXER_DATA) == rules


def test_remove_unreachable_rules_retains_a_single_rule_that_covers_nothing():
    rules = (make_rule("###", Bit(9)),)
    assert remove_unreachable_rules(rules, *MULTIPLEXER_DATA) == rules
