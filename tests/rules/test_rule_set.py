import math
import pickle
import subprocess
import sys

import msgspec
import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from support.rule_sets import make_additive_rules, parse_patient_rules

from xcskit.exceptions import InputError
from xcskit.rules.rule_set import RuleSet
from xcskit.rules.terms import Predicate, Rule
from xcskit.schema.feature import Feature

PATIENTS = pd.DataFrame({"smoker": ["no", "yes"], "age": [70, 30], "dose": [5, 0]})


@pytest.fixture
def rule_set():
    return RuleSet.parse("if age > 60 and town = Ely then +2\nif age <= 20 then -1", like="cost")


def test_rule_set_is_a_sequence_of_rules(rule_set):
    assert len(rule_set) == 2
    assert tuple(rule_set) == rule_set.rules
    assert rule_set[-1].coefficient == -1


def test_constructor_validates_the_fields():
    with pytest.raises(InputError, match="one entry per output"):
        RuleSet((), ("y",), False, (), ())


def test_json_round_trip_keeps_every_field():
    rule_set = make_additive_rules("regressor")
    assert msgspec.json.decode(msgspec.json.encode(rule_set), type=RuleSet) == rule_set


def test_json_with_an_unknown_field_is_rejected(rule_set):
    fields = msgspec.to_builtins(rule_set) | {"extra": 1}
    with pytest.raises(msgspec.ValidationError, match="extra"):
        msgspec.convert(fields, RuleSet)


def test_pickle_round_trip_keeps_every_field(rule_set):
    assert pickle.loads(pickle.dumps(rule_set)) == rule_set


def test_condition_and_effect_are_the_printed_text(rule_set):
    assert rule_set.condition(rule_set[0]) == "age > 60 and town = Ely"
    assert rule_set.effect(rule_set[0]) == "+2"


def test_adding_appends_rules_and_features():
    edited = RuleSet.parse("", like="cost").adding("if age > 60\nif dose > 1 then +3")
    assert [feature.name for feature in edited.features] == ["age", "dose"]
    assert [rule.coefficient for rule in edited] == [0, 3]


@pytest.mark.parametrize("term", [1, "town = Ely and age > 60", "if age > 60 and town = Ely"])
def test_dropping_selects_by_number_or_by_condition_in_any_order(rule_set, term):
    assert rule_set.dropping(term).rules == rule_set.rules[1:]


@pytest.mark.parametrize(
    ("term", "message"),
    [
        (0, "no term 0; the numbers are 1 to 2"),
        (3, "no term 3"),
        ("age > 61", "no term with the condition 'age > 61'"),
        ("", "must be one condition; got 0"),
        ("age > 1\nage > 2", "must be one condition; got 2"),
    ],
)
def test_dropping_rejects_a_term_that_selects_no_rule(rule_set, term, message):
    with pytest.raises(InputError, match=message):
        rule_set.dropping(term)


def test_editing_clears_is_exact():
    exact_rule_set = make_additive_rules("multiclass_classifier")
    assert exact_rule_set.is_exact
    assert not exact_rule_set.dropping(1).is_exact
    assert not exact_rule_set.adding("low: +1").is_exact


def test_without_unused_keeps_only_the_categories_that_rules_name():
    features = tuple(Feature(name, "text", categories=("a", "b", "c")) for name in "xyz")
    template = RuleSet(features, ("cost",), False, (0.0,), ())
    rule_set = template.adding("if x = a then +1\nshape of y: +1 for {b, c}").without_unused()
    assert [feature.categories for feature in rule_set.features] == [("a",), ("b", "c"), ()]


def test_importances_divide_a_term_among_its_features(rule_set):
    rules = (Rule((Predicate(0), Predicate(1)), influence=2), Rule((Predicate(0),), influence=2))
    importances = replace(rule_set, rules=(*rules, Rule())).importances()
    assert importances.tolist() == [0.75, 0.25]


def test_importances_are_zero_without_any_influence(rule_set):
    assert rule_set.importances().tolist() == [0, 0]


def test_stretches_yield_only_the_used_columns(monkeypatch):
    monkeypatch.setattr("xcskit.rules.data.CHUNK_ROW_COUNT", 2)
    chunks = list(parse_patient_rules("age > 1").stretches({0: np.arange(3.0), 1: None}, 3))
    row_slice, columns, row_count = chunks[-1]
    assert row_slice == slice(2, 3)
    assert {index: column.tolist() for index, column in columns.items()} == {0: [2]}
    assert row_count == 1


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("multiple_targets", [[11, 5], [10, 2]]),
        ("binary_classifier", ["yes", "no"]),
        ("multiclass_classifier", ["very high", "-1"]),
    ],
)
def test_predict_finds_the_used_columns_by_name(name, expected):
    assert make_additive_rules(name).predict(PATIENTS).tolist() == expected


def test_predict_proba_is_the_logistic_function_of_the_log_odds():
    probabilities = make_additive_rules("binary_classifier").predict_proba(PATIENTS)
    assert probabilities[:, 1] == pytest.approx([1 / (1 + math.exp(-1)), 1 / (1 + math.exp(1.5))])


def test_probabilities_are_the_softmax_of_the_scores():
    assert RuleSet.probabilities(np.log([[1.0, 3.0]]))[0] == pytest.approx([0.25, 0.75])


def test_predict_proba_rejects_a_regressor(rule_set):
    with pytest.raises(InputError, match="numeric outputs 'cost'"):
        rule_set.predict_proba(PATIENTS)


def test_predict_reads_a_nested_list_by_position(rule_set):
    assert rule_set.predict([[70, "Ely"], [20, "Ely"], [70, "Rye"]]).tolist() == [2, -1, 0]


def test_predict_reads_the_array_column_that_a_positional_name_gives():
    rule_set = RuleSet.parse("if x2 > 0 then +1", like="y")
    assert rule_set.predict(np.eye(3)).tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("condition", "table", "message"),
    [
        ("age > 1", [1, 2], r"frame or a 2-D array; got shape \(2,\)"),
        ("age > 1", [[1, 2]], "must have the 1 column 'age'; got 2"),
        ("x2 > 1", [[1, 2]], "at least 3 columns; got 2"),
        ("ages > 1", PATIENTS, "did you mean 'age'"),
    ],
)
def test_predict_rejects_a_table_without_the_columns(condition, table, message):
    with pytest.raises(InputError, match=message):
        RuleSet.parse(condition, like="y").predict(table)


@pytest.mark.slow
def test_predict_imports_neither_scikit_learn_nor_numba():
    script = """
import sys
import xcskit as xk
rule_set = xk.RuleSet.parse("if x0 > 1 then +2", like="y")
print(rule_set.predict([[0], [3]]), {"sklearn", "numba"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[0. 2.] set()\n"
