import numpy as np
import pytest
from msgspec.structs import replace
from support.exported_rules import assert_predictions_equal, load_python_module, run_python_export
from support.rule_sets import (
    ADDITIVE_TEXTS,
    make_additive_rules,
    make_patient_table,
    parse_patient_rules,
)

from xcskit.exporters.rules.python import export_additive_python
from xcskit.rules.rule_set import RuleSet
from xcskit.schema.feature import Feature


def load_predict_function(rule_set, class_labels=()):
    return load_python_module(export_additive_python(rule_set, class_labels))["predict"]


@pytest.mark.parametrize("name", ADDITIVE_TEXTS)
def test_exported_predict_equals_predict(name):
    rule_set = make_additive_rules(name)
    table = make_patient_table()
    predictions = run_python_export(export_additive_python(rule_set), table)
    assert_predictions_equal(predictions, rule_set.predict(table))


def test_exported_predict_proba_equals_predict_proba():
    rule_set = make_additive_rules("multiclass_classifier")
    table = make_patient_table()
    predict_proba = load_python_module(export_additive_python(rule_set))["predict_proba"]
    probabilities = np.array([predict_proba(row) for row in table.to_dict("records")])
    assert probabilities == pytest.approx(rule_set.predict_proba(table))


def test_exported_predict_returns_the_class_labels():
    predict = load_predict_function(make_additive_rules("binary_classifier"), (False, True))
    assert predict({"age": 70, "smoker": "no"}) is True


def test_row_is_read_by_position_without_feature_names():
    rule_set = replace(parse_patient_rules("if smoker then +1"), has_feature_names=False)
    assert load_predict_function(rule_set)([70, "yes"]) == 1


def test_category_is_matched_in_any_letter_case():
    predict = load_predict_function(parse_patient_rules("if town = York then +1"))
    assert predict({"town": " YORK"}) == 1


@pytest.mark.parametrize(("value", "expected"), [("NA", 1), ("N/A", 2), (None, 2)])
def test_missing_marker_is_a_category_only_if_the_feature_has_it(value, expected):
    template = RuleSet((Feature("country", "text", ("NA",)),), ("y",), False, (0.0,), (), True)
    rule_set = template.adding("if country = NA then +1\nif country is missing then +2")
    assert load_predict_function(rule_set)({"country": value}) == expected


@pytest.mark.parametrize(("value", "expected"), [(None, 1), ("a", 0), (3, 0)])
def test_feature_without_a_type_can_be_tested_for_missing_values(value, expected):
    rule_set = RuleSet.parse("if note is missing then +1", like="y")
    assert load_predict_function(rule_set)({"note": value}) == expected


def test_weighted_sum_with_a_missing_value_does_not_match():
    predict = load_predict_function(parse_patient_rules("if age - 2*dose > 0 then +1"))
    assert predict({"age": 70, "dose": None}) == 0
