import pytest
from support.synthesis import BITS, N, format_rules, get_primitives, make_function, make_problem

from xcskit.dsl.ast import Bit, Constant, make_call
from xcskit.dsl.clauses import make_unconditional_rule
from xcskit.synthesis.validation.alternatives import (
    has_mixed_scales,
    has_width_dependent_constant,
    iter_disagreements,
    iter_length_variants,
    iter_strictness_variants,
    iter_threshold_gaps,
)

LENGTH = make_call("length", BITS)
HALF = make_call("divide", LENGTH, 2)
HALVES_XOR = make_call("bit_xor", make_call("head", BITS, HALF), make_call("tail", BITS, HALF))


def list_length_variants(tree, widths=(8,)):
    """Return the texts of the variants that differ from `tree`."""
    problem = make_problem([("0" * width, 0) for width in widths], get_primitives("divide"))
    rules = make_unconditional_rule(tree)
    variants = iter_length_variants(rules, problem)
    return [format_rules(variant) for variant in variants if variant != rules]


def make_integer_inputs(*values):
    return [((value, 1),) for value in values]


def test_disagreements_skip_equal_repeated_and_merely_undefined_hypotheses():
    identity = make_function(N, [N])
    absolute = make_function(make_call("absolute", N), [N])
    maximum = make_function(make_call("maximum", N, make_call("subtract", 0, N)), [N])
    partial = make_function(make_call("divide", make_call("multiply", N, N), N), [N])
    hypotheses = [identity, partial, absolute, maximum]
    disagreements = iter_disagreements(identity, hypotheses, make_integer_inputs(-2, 0, 3))
    assert list(disagreements) == [(absolute, make_integer_inputs(-2))]


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        (make_call("head", BITS, 4), ["head(bits, length(bits) / 2)"]),
        (make_call("head", BITS, HALF), ["head(bits, 4)"]),
        (Bit(5), ["value_at(bits, length(bits) - 3)"]),
        (make_call("value_at", BITS, make_call("subtract", LENGTH, 3)), ["bits[5]"]),
    ],
)
def test_number_has_a_variant_that_is_equal_at_the_only_width(tree, expected):
    assert list_length_variants(tree) == expected


@pytest.mark.parametrize(
    "tree",
    [Bit(0), make_call("value_at", BITS, make_call("subtract", LENGTH, 1)), HALVES_XOR],
    ids=["first bit", "last bit", "partition"],
)
def test_number_whose_use_shows_its_meaning_has_no_variant(tree):
    assert list_length_variants(tree) == []


def test_length_may_be_a_constant_beside_an_integer_value_but_not_beside_a_count():
    count_difference = make_call("subtract", LENGTH, make_call("ones", BITS))
    value_difference = make_call("subtract", LENGTH, make_call("to_int", BITS))
    assert "8 - ones(bits)" not in list_length_variants(count_difference)
    assert "8 - to_int(bits)" in list_length_variants(value_difference)


def test_second_width_removes_the_variants():
    assert list_length_variants(make_call("head", BITS, 4), widths=(8, 10)) == []


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        (make_call("greater", N, 3), "n >= 3"),
        (make_call("at_least", N, 3), "n > 3"),
        (make_call("below", BITS, "01"), "not ('01' < bits)"),
    ],
)
def test_strictness_variant_differs_only_on_ties(tree, expected):
    (variant,) = iter_strictness_variants(make_unconditional_rule(tree))
    assert format_rules(variant) == expected


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        (make_call("greater", N, 15), [("n > 10", "n >= 20")]),
        (make_call("at_least", N, 15), [("n > 10", "n >= 20")]),
        (make_call("greater", 15, N), [("not (n > 10)", "not (n >= 20)")]),
        (make_call("greater", N, 20), []),
    ],
)
def test_threshold_is_moved_to_each_end_of_its_gap(tree, expected):
    gaps = iter_threshold_gaps(make_function(tree, [N]), make_integer_inputs(0, 10, 20, 21))
    assert [(format_rules(gap.low_rules), format_rules(gap.high_rules)) for gap in gaps] == expected


def test_result_that_depends_only_on_the_length_has_variants():
    variants = list_length_variants(make_call("floor", make_call("log2", LENGTH)), widths=(4, 6))
    assert "2" in variants


@pytest.mark.parametrize(("shift", "expected"), [(2, False), (3, True)])
def test_large_constant_beside_a_proportional_split_mixes_scales(shift, expected):
    rules = make_unconditional_rule(make_call("shift_left", HALVES_XOR, shift))
    assert has_mixed_scales(rules) == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("00010000", True),
        ("00001010", False),
        (255, True),
        (1 / 128, True),
        (17, True),
        (100, False),
    ],
)
def test_masks_and_powers_of_two_depend_on_an_8_bit_width(value, expected):
    rules = make_unconditional_rule(Constant.from_value(value))
    assert has_width_dependent_constant(rules, 8) == expected
