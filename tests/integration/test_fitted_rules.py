"""The text and the exports of fitted estimators predict as the estimators do."""

from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from support.exported_rules import (
    assert_predictions_equal,
    requires_gcc,
    run_c_export,
    run_python_export,
    run_sql_export,
)

import xcskit as xk

# Contains characters that must be escaped in Python, C, SQL or HTML.
SPECIAL_NAME = "a \"b\" 'c' */ ??/ \\ <i>; --"


class TagCollector(HTMLParser):
    def __init__(self):
        super().__init__()
        self.tags = []

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)


def make_clinic_data(row_count=1500, seed=0):
    """Return a frame with mixed column types, and a numeric target that depends on each column."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.integers(20, 90, row_count),
            "smoker": rng.random(row_count) < 0.3,
            "treated": rng.integers(2, size=row_count),
            SPECIAL_NAME: rng.choice([SPECIAL_NAME, "if", "é", "12", "north"], row_count),
            "level": np.where(rng.random(row_count) < 0.1, np.nan, rng.normal(5, 2, row_count)),
        }
    )
    days = pd.to_timedelta(rng.integers(300, size=row_count), "D")
    X["seen"] = pd.Timestamp("2024-01-01") + days
    category_effect = X[SPECIAL_NAME].map({SPECIAL_NAME: 1.5, "é": -1.5, "12": 0.7}).fillna(0)
    risk = (X["age"] - 50).clip(0) / 15 + 2 * (X["smoker"] & (X["treated"] == 0))
    risk += category_effect + X["level"].fillna(9) / 3
    return X, risk + (X["seen"] > "2024-06-01") + rng.normal(0, 0.5, row_count)


@pytest.fixture(scope="module", params=["one_target", "two_targets", "binary", "multiclass"])
def model(request):
    X, risk = make_clinic_data()
    class_labels = ["-1", SPECIAL_NAME, "high"]
    estimator_class, y = {
        "one_target": (xk.XCSFRegressor, risk.rename(SPECIAL_NAME)),
        "two_targets": (xk.XCSFRegressor, pd.DataFrame({"risk": risk, "if": -risk * X["age"]})),
        "binary": (xk.XCSClassifier, (risk > 4).rename("ill")),
        "multiclass": (
            xk.XCSClassifier,
            pd.cut(risk, [-99, 3, 5, 99], labels=class_labels).astype(str),
        ),
    }[request.param]
    return estimator_class(random_state=0).fit(X, y)


@pytest.fixture
def new_rows():
    """Rows with an unseen, a missing and a padded category, and ages outside the training range."""
    X, _ = make_clinic_data(300, seed=1)
    X = X.astype({SPECIAL_NAME: object})
    X.loc[:2, SPECIAL_NAME] = ["new", "NA", " é"]
    X.loc[3:5, "age"] = [-5, 500, 50]
    return X


@pytest.fixture(scope="module")
def constrained_rules():
    model = xk.XCSFRegressor(forbid=["smoker and treated", "seen"], random_state=0)
    return model.fit(*make_clinic_data()).rules_


def test_text_parses_back_to_the_same_text(model):
    parsed = xk.RuleSet.parse(str(model.rules_))
    assert str(parsed) == str(model.rules_)
    assert any(rule.shapes for rule in parsed)
    assert any(rule.holdout_effect for rule in parsed)


def test_edited_text_of_a_fitted_model_keeps_no_statistics(model):
    edited_text, _, _ = str(model.rules_).rpartition("\n")  # without the last term
    parsed = xk.RuleSet.parse(edited_text)
    assert len(parsed) == len(model.rules_) - 1 > 0
    assert not any(rule.support or rule.holdout_effect for rule in parsed)


def test_parsed_text_predicts_as_the_estimator(model, new_rows):
    predictions = xk.RuleSet.parse(str(model.rules_)).predict(new_rows)
    assert_predictions_equal(predictions, model.predict(new_rows))


def test_sql_export_predicts_as_the_estimator(model, new_rows):
    predictions = run_sql_export(xk.export(model, "sql"), model.rules_, new_rows)
    assert_predictions_equal(predictions, model.predict(new_rows))


def test_python_export_predicts_as_the_estimator(model, new_rows):
    predictions = run_python_export(xk.export(model, "python"), new_rows)
    assert_predictions_equal(predictions, model.predict(new_rows))


@requires_gcc
def test_c_export_predicts_as_the_estimator(model, new_rows, tmp_path):
    clean_rows = new_rows.copy()
    clean_rows[SPECIAL_NAME] = new_rows[SPECIAL_NAME].str.strip().replace("NA", None)
    predictions = run_c_export(xk.export(model, "c"), model.rules_, clean_rows, tmp_path)
    assert_predictions_equal(predictions, model.predict(new_rows))


def test_html_export_escapes_names_and_plots_every_term(model):
    collector = TagCollector()
    collector.feed(xk.export(model, "html"))
    assert "i" not in collector.tags
    assert collector.tags.count("img") == len(model.rules_)


def test_no_term_uses_a_forbidden_set_of_columns(constrained_rules):
    for rule in constrained_rules:
        names = {constrained_rules.features[index].name for index in rule.features}
        assert not {"smoker", "treated"} <= names
        assert "seen" not in names


def test_refitting_edited_rules_estimates_the_added_terms(constrained_rules):
    conditions = ["smoker and not treated", "seen > 2024-06-01"]
    edited = constrained_rules.dropping(1).adding("if smoker and not treated\nseen > 2024-06-01")
    refitted = xk.XCSFRegressor(rules=edited, random_state=0).fit(*make_clinic_data()).rules_
    assert len(refitted) == len(constrained_rules) + 1
    coefficients = refitted.to_frame().set_index("condition")["vote"]
    assert coefficients[conditions].tolist() == pytest.approx([2, 1], abs=0.35)
    assert len(refitted.dropping("not treated and smoker")) == len(constrained_rules)


def test_adding_a_misspelled_column_suggests_its_name(constrained_rules):
    with pytest.raises(ValueError, match=r"line 1 .*did you mean 'smoker'"):
        constrained_rules.adding("if smokr")
