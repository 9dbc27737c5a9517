import pandas as pd
import pytest
from support.rule_sets import make_additive_rules, make_patient_table, parse_patient_rules

from xcskit.rules.explain import explain_rows


def explain_table(rule_set, table):
    columns = {index: table.get(feature.name) for index, feature in enumerate(rule_set.features)}
    return explain_rows(rule_set, rule_set.read(columns), len(table))


def test_explanation_lists_intercepts_matching_terms_and_clipping():
    rule_set = parse_patient_rules("Start: 1, kept from 0 to 2\nif age > 60 and smoker then +3")
    table = pd.DataFrame({"age": [70, 30], "smoker": ["yes", "yes"]})
    assert explain_table(rule_set, table).to_csv(index=False, lineterminator="\n").splitlines() == [
        "row,rule,condition,target,vote,values,prediction",
        "0,0,default,cost,1.0,,2.0",
        '0,1,age > 60 and smoker,cost,3.0,"age = 70, smoker = yes",2.0',
        "0,2,limit,cost,-2.0,,2.0",
        "1,0,default,cost,1.0,,1.0",
    ]


@pytest.mark.parametrize("name", ["regressor", "multiple_targets"])
def test_votes_sum_to_the_prediction(name):
    rule_set = make_additive_rules(name)
    table = make_patient_table()
    totals = explain_table(rule_set, table).groupby(["row", "target"])["vote"].sum()
    assert totals.to_numpy() == pytest.approx(rule_set.predict(table).ravel())


def test_classifier_explanation_has_the_probability_of_each_class():
    rule_set = make_additive_rules("multiclass_classifier")
    table = make_patient_table()
    intercept_rows = explain_table(rule_set, table).query("rule == 0")
    assert intercept_rows["class"].tolist() == list(rule_set.outputs) * len(table)
    assert intercept_rows["probability"].tolist() == rule_set.predict_proba(table).ravel().tolist()


def test_values_show_dates_and_missing_values():
    rule_set = parse_patient_rules("if visit > 2024-01-01 and town is missing then +1\n+2")
    table = pd.DataFrame({"visit": ["2024-06-01"], "town": [None]})
    values = explain_table(rule_set, table)["values"].tolist()
    assert values == ["", "town = missing, visit = 2024-06-01", ""]


def test_explanation_of_no_rows_has_the_usual_columns():
    rule_set = make_additive_rules("binary_classifier")
    table = make_patient_table()
    explanation = explain_table(rule_set, table[:0])
    assert explanation.empty
    assert explanation.columns.tolist() == explain_table(rule_set, table).columns.tolist()


def test_equal_cells_share_one_string():
    rule_set = parse_patient_rules("if age > 60 and smoker then +3\nif age > 50 then +1")
    explanation = explain_table(rule_set, pd.DataFrame({"age": [70] * 50, "smoker": "yes"}))
    assert len(set(map(id, explanation["condition"]))) == 3
    assert len(set(map(id, explanation["values"]))) == 3
