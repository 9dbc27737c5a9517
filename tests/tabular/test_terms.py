from support.tabular import make_mask, make_table

from xcskit.rules.terms import Predicate, ShapeFunction
from xcskit.tabular._binning import BinMapper
from xcskit.tabular._candidates.basis import BasisFunction, Ramp
from xcskit.tabular._conditions import MISSING_BIN, make_predicate
from xcskit.tabular._terms import make_predicates, make_rule, make_shape_term

TOWNS = ["d"] * 5 + ["c"] * 4 + ["b"] * 3 + ["a"] * 2
FEATURES = make_table(Town=TOWNS, age=range(14)).features
TOWN_COLUMN = 0
AGE_COLUMN = 1
MAPPERS = [BinMapper(0, categories=("d", "c", "b", "a")), BinMapper(1, thresholds=(3.0, 7.0))]
OVER_THREE = (AGE_COLUMN, make_mask(0, MISSING_BIN))


def make_town_indicator(*codes):
    return BasisFunction((make_predicate(TOWN_COLUMN, 4, codes),))


def test_predicates_are_sorted_by_feature_name_in_any_case():
    condition = (make_predicate(TOWN_COLUMN, 4, [1]), OVER_THREE)
    expected = (Predicate(1, lower_bound=3.0), Predicate(0, categories=("c",)))
    assert make_predicates(condition, MAPPERS, FEATURES) == expected


def test_rule_has_its_slope_as_a_shape():
    functions = [BasisFunction((OVER_THREE,)), BasisFunction((OVER_THREE,), Ramp(AGE_COLUMN, 0, 9))]
    rule = make_rule(functions, 0, MAPPERS, FEATURES)
    assert rule.predicates == (Predicate(1, lower_bound=3.0),)
    assert rule.shapes == (ShapeFunction(1, (0, 0), (0, 9)),)


def test_ramps_of_one_feature_become_the_knots_of_one_shape():
    functions = [BasisFunction(ramp=Ramp(AGE_COLUMN, 0, high)) for high in (9, 4)]
    term = make_shape_term(functions, 0, MAPPERS, FEATURES)
    assert [shape.knots for shape in term.shapes] == [(0, 4, 9)]


def test_categories_that_no_predicate_separates_form_one_group():
    functions = [make_town_indicator(1, 2, 3), make_town_indicator(1)]
    term = make_shape_term(functions, 0, MAPPERS, FEATURES)
    assert term.shapes[0].category_groups == (("c",), ("a", "b"))


def test_single_categorical_predicate_stays_a_rule():
    term = make_shape_term([make_town_indicator(0)], 0, MAPPERS, FEATURES)
    assert term.predicates == (Predicate(0, categories=("d",)),)
    assert term.shapes == ()
