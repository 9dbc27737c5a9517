import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from xcskit.exceptions import InputError
from xcskit.rules.terms import LinearFunction, Predicate, Rule, ShapeFunction

COLUMNS = {
    0: np.array([1.0, 2.0, 3.0, np.nan]),
    1: np.array([4.0, 0.0, 1.0, 1.0]),
    2: pd.Categorical(["a", "b", "c", None]),
}


def test_linear_function_evaluates_a_row():
    assert LinearFunction(0.5, ((0, 2.0), (1, -1.0))).evaluate([3.0, 4.0]) == 2.5


def test_linear_function_evaluates_columns():
    assert LinearFunction(0.5, ((1, 2.0),)).evaluate(COLUMNS).tolist() == [8.5, 0.5, 2.5, 2.5]


@pytest.mark.parametrize(
    ("predicate", "expected_rows"),
    [
        (Predicate(0, lower_bound=2.0), [2]),
        (Predicate(0, upper_bound=2.0), [0, 1]),
        (Predicate(0, lower_bound=1.0, upper_bound=2.0), [1]),
        (Predicate(0, lower_bound=2.0, matches_missing=True), [2, 3]),
        (Predicate(0), [0, 1, 2]),
        (Predicate(0, categories=(), matches_missing=True), [3]),
        (Predicate(0, categories=("1", "3")), [0, 2]),
        (Predicate(0, categories=("1", "3"), is_negated=True), [1]),
        (Predicate(0, lower_bound=0.0, weights=((0, 1.0), (1, -1.0))), [1, 2]),
        (Predicate(2), [0, 1, 2]),
        (Predicate(2, categories=("a",)), [0]),
        (Predicate(2, categories=("a",), is_negated=True), [1, 2]),
        (Predicate(2, categories=("a",), matches_missing=True), [0, 3]),
    ],
)
def test_predicate_matches_expected_rows(predicate, expected_rows):
    assert np.flatnonzero(predicate.matches(COLUMNS)).tolist() == expected_rows


_small_floats = st.integers(-3, 3).map(float)
_numeric_predicates = st.builds(
    Predicate,
    feature=st.just(0),
    lower_bound=st.none() | _small_floats,
    upper_bound=st.none() | _small_floats,
    categories=st.sampled_from([None, ("1",), ("-2", "3")]),
    is_negated=st.booleans(),
    weights=st.sampled_from([(), ((0, 1.0), (1, 2.0))]),
)


@given(_numeric_predicates, st.tuples(_small_floats, _small_floats))
def test_predicate_matches_a_row_as_it_matches_columns(predicate, row):
    columns = {index: np.array([value]) for index, value in enumerate(row)}
    assert predicate.matches_row(row) == predicate.matches(columns)[0]


def test_predicate_rejects_a_feature_outside_its_weights():
    with pytest.raises(InputError, match=r"weighted features \[1\]; got 0"):
        Predicate(0, weights=((1, 1.0),))


def test_shape_is_linear_between_knots_and_constant_beyond_them():
    shape = ShapeFunction(0, (0.0, 4.0), knots=(1.5, 2.5), missing_coefficient=-1.0)
    assert shape.evaluate(COLUMNS).tolist() == [0, 2, 4, -1]


def test_shape_with_a_steep_slope_does_not_overflow():
    shape = ShapeFunction(0, (0.0, 1e100), knots=(0.0, 2e-300))
    assert shape.evaluate({0: np.array([1e-300])}) == pytest.approx([0.5e100])


def test_shape_is_zero_for_an_unlisted_category():
    shape = ShapeFunction(2, (2.0,), category_groups=(("a", "c"),), missing_coefficient=5.0)
    assert shape.evaluate(COLUMNS).tolist() == [2, 0, 2, 5]


def test_scale_coefficients_includes_the_missing_coefficient():
    shape = ShapeFunction(0, (1.0, 2.0), knots=(0.0, 1.0), missing_coefficient=3.0)
    expected = ShapeFunction(0, (-2.0, -4.0), knots=(0.0, 1.0), missing_coefficient=-6.0)
    assert shape.scale_coefficients(-2) == expected


@pytest.mark.parametrize(
    ("coefficients", "knots", "category_groups", "message"),
    [
        ((), (), (), "0 knots, 0 groups and 0 coefficients"),
        ((1.0,), (0.0, 1.0), (), "2 knots, 0 groups and 1 coefficients"),
        ((1.0,), (0.0,), (("a",),), "either knots or category groups"),
        ((1.0, 2.0), (1.0, 1.0), (), "strictly increasing; got 1.0 before 1.0"),
    ],
)
def test_shape_rejects_inconsistent_fields(coefficients, knots, category_groups, message):
    with pytest.raises(InputError, match=message):
        ShapeFunction(0, coefficients, knots, category_groups)


def test_rule_features_include_predicates_actions_and_shapes():
    rule = Rule(
        predicates=(Predicate(0, weights=((0, 1.0), (1, 1.0))),),
        shapes=(ShapeFunction(5, (1.0,), (0.0,)),),
        action=(LinearFunction(weights=((3, 1.0),)),),
    )
    assert rule.features == {0, 1, 3, 5}


def test_rule_matches_only_where_every_predicate_matches():
    rule = Rule((Predicate(0, lower_bound=1.0), Predicate(1, lower_bound=0.0)))
    assert rule.matches(COLUMNS, 4).tolist() == [False, False, True, False]


@pytest.mark.parametrize(
    ("predicates", "has_shape", "expected"),
    [
        ((), False, [2, 2, 2, 2]),
        ((), True, [6, 2, 3, 3]),
        ((Predicate(0, lower_bound=1.0),), False, [0, 2, 2, 0]),
        ((Predicate(0, lower_bound=1.0),), True, [0, 2, 3, 0]),
    ],
)
def test_rule_contributes_its_coefficient_and_shapes_where_it_matches(
    predicates, has_shape, expected
):
    shapes = (ShapeFunction(1, (0.0, 4.0), (0.0, 4.0)),) if has_shape else ()
    rule = Rule(predicates, coefficient=2.0, shapes=shapes)
    assert rule.evaluate(COLUMNS, 4).tolist() == expected
