import pytest
from support.tabular import make_data, make_table

from xcskit.exceptions import InputError
from xcskit.tabular._constraints import (
    FeatureConstraints,
    add_fixed_terms,
    parse_forbid,
    parse_monotonic_cst,
)

TABLE = make_table(age=[20, 30, 40], income=[1.5, 2.5, 3.5], town=["a", "b", "a"])
REGRESSION = make_data(TABLE, [0.1, 0.2, 0.3]).template
MULTICLASS = make_data(TABLE, [0, 1, 2]).template


@pytest.mark.parametrize(
    ("monotonic_cst", "expected"),
    [(None, {}), ({"Income": -1, "age": 0}, {1: -1}), ([1, -1, 0], {0: 1, 1: -1})],
)
def test_parse_monotonic_cst_returns_directions_by_feature(monotonic_cst, expected):
    assert parse_monotonic_cst(monotonic_cst, REGRESSION) == expected


@pytest.mark.parametrize(
    ("monotonic_cst", "message"),
    [
        ([1, 0], "each of the 3 columns; got 2 values"),
        ({"age": 2}, r"must be 1 \(increasing\).*got 2"),
        ({"town": 1}, "'town' is categorical"),
        ({"agee": 1}, "did you mean 'age'"),
    ],
)
def test_parse_monotonic_cst_rejects_invalid_entries(monotonic_cst, message):
    with pytest.raises(InputError, match=message):
        parse_monotonic_cst(monotonic_cst, REGRESSION)


def test_parse_monotonic_cst_rejects_three_classes():
    with pytest.raises(InputError, match="got 3 classes"):
        parse_monotonic_cst({"age": 1}, MULTICLASS)


@pytest.mark.parametrize(
    ("forbid", "expected"),
    [(None, []), ("town", [{2}]), (["age > 1 and income <= 2", "town"], [{0, 1}, {2}])],
)
def test_parse_forbid_returns_feature_sets(forbid, expected):
    assert parse_forbid(forbid, REGRESSION) == set(map(frozenset, expected))


@pytest.mark.parametrize(
    ("features", "expected"), [({0}, False), ({0, 1}, True), ({0, 1, 2}, True)]
)
def test_is_forbidden_requires_every_feature_of_a_set(features, expected):
    constraints = FeatureConstraints(forbidden_sets=[frozenset({0, 1})])
    assert constraints.is_forbidden(features) == expected


def test_add_fixed_terms_resolves_columns_by_name():
    rule_set = add_fixed_terms("if income > 2 then +1", REGRESSION)
    assert [rule.features for rule in rule_set] == [{1}]


def test_add_fixed_terms_accepts_another_name_of_a_single_target():
    rules = REGRESSION.parse("if income > 2 then +1", like="price")
    assert add_fixed_terms(rules, REGRESSION).outputs == ("y0",)


def test_add_fixed_terms_rejects_rules_for_other_outputs():
    rules = REGRESSION.parse("if income > 2 then +1", like="price")
    with pytest.raises(InputError, match=r"for the classes 'class0'.*the targets 'price'"):
        add_fixed_terms(rules, MULTICLASS)
