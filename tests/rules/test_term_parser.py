import math

import pytest
from support.rule_sets import parse_patient_rules

from xcskit.exceptions import InputError
from xcskit.rules.lexer import TokenStream
from xcskit.rules.symbol_table import SymbolTable
from xcskit.rules.term_parser import TermParser
from xcskit.rules.terms import LinearFunction, Predicate, Rule, ShapeFunction

FEATURES = parse_patient_rules("").features
AGE, SMOKER, TREATED, TOWN, DOSE, VISIT, HOUR, WARD = range(8)
BELOW_FIVE = math.nextafter(5, 0)


def make_parser(text):
    symbols = SymbolTable(FEATURES, has_feature_names=True)
    return TermParser(TokenStream(text), symbols, "membership")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("age > 5", Predicate(AGE, lower_bound=5.0)),
        ("age >= 5", Predicate(AGE, lower_bound=BELOW_FIVE)),
        ("age <= 5", Predicate(AGE, upper_bound=5.0)),
        ("age < 5", Predicate(AGE, upper_bound=BELOW_FIVE)),
        ("-1 < age <= 5", Predicate(AGE, lower_bound=-1.0, upper_bound=5.0)),
        ("(age > 5 or missing)", Predicate(AGE, lower_bound=5.0, matches_missing=True)),
        ("dose - 2*age > 0", Predicate(DOSE, 0.0, weights=((DOSE, 1.0), (AGE, -2.0)))),
        ("0 < -age <= 1", Predicate(AGE, 0.0, 1.0, weights=((AGE, -1.0),))),
        ("age is known", Predicate(AGE)),
        ("age is missing", Predicate(AGE, categories=(), matches_missing=True)),
        ("smoker", Predicate(SMOKER, categories=("yes",))),
        ("not smoker", Predicate(SMOKER, categories=("no",))),
        ("treated", Predicate(TREATED, lower_bound=0.5)),
        ("not treated", Predicate(TREATED, upper_bound=0.5)),
        ("town == York", Predicate(TOWN, categories=("York",))),
        ("town != York", Predicate(TOWN, categories=("York",), is_negated=True)),
        ("ward not in {1, 3}", Predicate(WARD, categories=("1", "3"), is_negated=True)),
        ("1970-01-02 < visit <= 1970-01-04", Predicate(VISIT, 1.0, 3.0)),
        ("hour > 1:00", Predicate(HOUR, lower_bound=3600.0)),
    ],
)
def test_parse_condition_reads_each_type_of_predicate(text, expected):
    parser = make_parser(f"if {text}")
    assert parser.parse_condition() == (expected,)
    assert parser.tokens.remaining_count == 0


def test_parse_condition_stops_at_the_effect():
    parser = make_parser("if smoker and age > 5 then +2")
    assert len(parser.parse_condition()) == 2
    assert parser.tokens.read_number() == 2


@pytest.mark.parametrize("text", ["otherwise x = 1", "always +1", "-2", "shape of age", "high: +1"])
def test_parse_condition_is_empty_for_an_unconditional_rule(text):
    assert make_parser(text).parse_condition() == ()


@pytest.mark.parametrize("text", ["60 < age", "1 < age > 3", "1 < age = 3", "1 < age is known"])
def test_parse_condition_rejects_a_lower_bound_without_an_upper_bound(text):
    with pytest.raises(InputError, match="write a range as"):
        make_parser(f"if {text} then +1").parse_condition()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("if age", "column 'age' is not Boolean"),
        ("if 1 > 2", "expected a column name; got '>'"),
        ("if age + dose = 2", "expected <, <=, > or >=; got '='"),
        ("if 1 < visit <= 2024-01-01", "expected a date; got '1'"),
        ("if (age > 1 or smoker)", "expected 'or missing"),
    ],
)
def test_parse_condition_describes_a_syntax_error(text, message):
    with pytest.raises(InputError, match=message):
        make_parser(text).parse_condition()


def test_parse_linear_function_sums_the_constants():
    function = make_parser("1 - age + 0.5*dose - 3").parse_linear_function()
    assert function == LinearFunction(-2.0, ((AGE, -1.0), (DOSE, 0.5)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "dose: +0 at -1, +3 at 5, +1 if missing",
            ShapeFunction(DOSE, (0.0, 3.0), (-1.0, 5.0), missing_coefficient=1.0),
        ),
        (
            "town: +2 for {Leeds, York}, -1 for {Ely}",
            ShapeFunction(TOWN, (2.0, -1.0), category_groups=(("Leeds", "York"), ("Ely",))),
        ),
        ("visit: +1 at 1970-01-02", ShapeFunction(VISIT, (1.0,), (1.0,))),
    ],
)
def test_parse_shape(text, expected):
    assert make_parser(text).parse_shape() == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", Rule()),
        ("[1 row]", Rule(support=1)),
        ("[held-out effect -2 +/- 0.5]", Rule(holdout_effect=(-2.0, 0.5))),
        (
            "[1,200 rows; held-out effect +5% +/- 1%]",
            Rule(support=1200, holdout_effect=(0.05, 0.01)),
        ),
    ],
)
def test_parse_statistics(text, expected):
    assert make_parser(text).parse_statistics(Rule()) == expected
