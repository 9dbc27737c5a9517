import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.rule_sets import parse_patient_rules

from xcskit.rules import formatter
from xcskit.rules.lexer import TokenStream
from xcskit.rules.terms import LinearFunction, Predicate, Rule, ShapeFunction

FEATURES = parse_patient_rules("").features
AGE, SMOKER, TREATED, TOWN, DOSE, VISIT, HOUR, WARD = range(8)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("a.b", "a.b"), ("é", "é"), ("a b", "'a b'"), ("If", "'If'"), ("a.", "'a.'"), ("1", "'1'")],
)
def test_format_name_quotes_all_but_identifiers(name, expected):
    assert formatter.format_name(name) == expected


@pytest.mark.parametrize(("category", "expected"), [("-12", "-12"), ("012", "'012'")])
def test_format_category_leaves_canonical_integers_unquoted(category, expected):
    assert formatter.format_category(category) == expected


@given(st.text("aé_01.-e '\"\\\n\0", max_size=5))
def test_formatted_category_reads_back(category):
    assert TokenStream(formatter.format_category(category)).read_name() == category


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_formatted_number_reads_back_exactly(value):
    assert TokenStream(formatter.format_signed_number(value)).read_number() == value


@pytest.mark.parametrize(("value", "expected"), [(2.0, "+2"), (-0.0, "+0"), (-0.5, "-0.5")])
def test_format_signed_number_always_has_a_sign(value, expected):
    assert formatter.format_signed_number(value) == expected


@pytest.mark.parametrize(
    ("predicate", "expected"),
    [
        (Predicate(AGE, lower_bound=1.5), "age > 1.5"),
        (Predicate(AGE, upper_bound=2.0, matches_missing=True), "(age <= 2 or missing)"),
        (Predicate(AGE, lower_bound=1.0, upper_bound=2.0), "1 < age <= 2"),
        (Predicate(AGE, lower_bound=math.nextafter(5, 0)), "age >= 5"),
        (Predicate(AGE, upper_bound=math.nextafter(5, 0)), "age < 5"),
        (Predicate(AGE, lower_bound=0.0, weights=((AGE, 1.0), (DOSE, -2.0))), "age - 2*dose > 0"),
        (Predicate(AGE), "age is known"),
        (Predicate(AGE, categories=(), is_negated=True), "age is known"),
        (Predicate(AGE, categories=(), matches_missing=True), "age is missing"),
        (Predicate(SMOKER, categories=("yes",)), "smoker"),
        (Predicate(SMOKER, categories=("no",)), "not smoker"),
        (Predicate(SMOKER, categories=("no",), is_negated=True), "smoker"),
        (Predicate(TREATED, lower_bound=0.5), "treated"),
        (Predicate(TREATED, upper_bound=0.5), "not treated"),
        (Predicate(TREATED, upper_bound=0.5, weights=((TREATED, 2.0),)), "2*treated <= 0.5"),
        (Predicate(TOWN, categories=("York",)), "town = York"),
        (Predicate(TOWN, categories=("York",), is_negated=True), "town != York"),
        (Predicate(TOWN, categories=("York", "a b")), "town in {York, 'a b'}"),
        (Predicate(WARD, categories=("1", "3"), is_negated=True), "ward not in {1, 3}"),
        (Predicate(VISIT, lower_bound=1.0), "visit > 1970-01-02"),
        (Predicate(HOUR, upper_bound=3690.0), "hour <= 01:01:30"),
    ],
)
def test_format_predicate(predicate, expected):
    assert formatter.format_predicate(FEATURES, predicate) == expected


def test_format_condition_of_a_rule_without_predicates_is_always():
    assert formatter.format_condition(FEATURES, Rule()) == "always"


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        (ShapeFunction(AGE, (0.0, -1.5), (20.0, 80.0)), "shape of age: +0 at 20, -1.5 at 80"),
        (
            ShapeFunction(TOWN, (1.0,), (), (("Ely", "York"),), missing_coefficient=2.0),
            "shape of town: +1 for {Ely, York}, +2 if missing",
        ),
    ],
)
def test_format_shape(shape, expected):
    assert formatter.format_shape(FEATURES, shape) == expected


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (LinearFunction(), "0"),
        (LinearFunction(-2.0), "-2"),
        (LinearFunction(0.0, ((AGE, -1.0),)), "-age"),
        (LinearFunction(-0.5, ((AGE, 2.0), (DOSE, 1.0))), "2*age + dose - 0.5"),
    ],
)
def test_format_linear_function_omits_unit_weights_and_a_zero_intercept(function, expected):
    assert formatter.format_linear_function(FEATURES, function) == expected


@pytest.mark.parametrize(
    ("rule", "is_classifier", "expected"),
    [
        (Rule(), False, ""),
        (Rule(support=1200), False, "1,200 rows"),
        (
            Rule(support=1, holdout_effect=(0.5, 0.25)),
            False,
            "1 row; held-out effect +0.5 +/- 0.25",
        ),
        (Rule(holdout_effect=(-0.0, 0.051)), True, "held-out effect +0% +/- 5.1%"),
    ],
)
def test_format_statistics(rule, is_classifier, expected):
    assert formatter.format_statistics(rule, is_classifier) == expected
