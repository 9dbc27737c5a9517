"""The statistics of a fitted table model describe the population that they claim."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss

import xcskit as xk
from xcskit.cli.fit_file import ColumnRoles, fit_file


def make_visits(seed=0):
    """Return eight visits for each of 120 people, whose label is a coin flip per person."""
    rng = np.random.default_rng(seed)
    people = np.arange(120).repeat(8)
    return pd.DataFrame(
        {
            "person_id": people,
            "height": rng.normal(170, 10, 120)[people],
            "income": rng.lognormal(size=120)[people],
            "pulse": rng.normal(70, 5, len(people)),
            "label": rng.choice(["a", "b"], 120)[people],
        }
    )


def fit_frame(frame, directory, *, ignore=(), **arguments):
    path = directory / "table.csv"
    frame.to_csv(path, index=False)
    return fit_file(str(path), ColumnRoles(["label"], ignore), random_state=0, **arguments)


@pytest.mark.parametrize("ignore", [(), ("person_id",)], ids=["detected", "ignored"])
def test_repeated_subjects_of_random_labels_score_as_chance(tmp_path, ignore):
    model, holdout = fit_frame(make_visits(), tmp_path, ignore=ignore, fold_count=3, max_trials=0)
    assert holdout.scores["AUC"] == pytest.approx(0.5, abs=0.1)
    assert len(model.rules_) == 0


def test_subjects_stay_together_in_a_saved_incremental_model(tmp_path):
    visits = make_visits(seed=1)
    labels = visits.pop("label")
    visits["person_id"] = "p" + visits["person_id"].astype(str)
    model = xk.XCSClassifier(random_state=0).partial_fit(visits[::2], labels[::2])
    xk.save(model, tmp_path / "model")
    loaded = xk.load(tmp_path / "model").partial_fit(visits[1::2], labels[1::2])
    assert loaded.left_out_ == ["person_id"]
    assert len(loaded.rules_) == 0


def test_real_effect_is_found_among_repeated_subjects():
    visits = make_visits().drop(columns="label")
    model = xk.XCSFRegressor(random_state=0).fit(visits, visits["height"] + visits["pulse"])
    assert model.feature_importances_[[1, 3]].sum() > 0.95


def test_few_distinct_rows_that_decide_the_class_score_as_new_rows_would(tmp_path):
    frame = pd.DataFrame({"plan": list("pqrstu") * 12, "label": list("xyxxyy") * 12})
    assert fit_frame(frame, tmp_path).holdout.scores["accuracy"] == 1


@pytest.fixture(scope="module")
def noisy_problem():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(5600, 12))).add_prefix("c")
    X["town"] = rng.choice(list("abcd"), 5600)
    log_odds = X.iloc[:, :4].sum(axis=1) / 2 + X["c4"] * (X["town"] != "a")
    return X, rng.random(5600) < expit(log_odds)


@pytest.fixture(scope="module")
def noisy_model(noisy_problem):
    X, y = noisy_problem
    return xk.XCSClassifier(random_state=0).fit(X[:600], y[:600])


@pytest.mark.parametrize(
    "convert", [lambda rules: rules, lambda rules: xk.RuleSet.parse(str(rules))]
)
def test_refitting_unedited_rules_is_no_worse(noisy_problem, noisy_model, convert):
    X, y = noisy_problem
    refitted = xk.XCSClassifier(rules=convert(noisy_model.rules_)).fit(X[:600], y[:600])
    expected = log_loss(y[600:], noisy_model.predict_proba(X[600:]))
    assert log_loss(y[600:], refitted.predict_proba(X[600:])) < expected + 0.001


def test_table_with_no_gaps_has_no_term_for_missing_values(noisy_model):
    assert "town" in str(noisy_model)
    assert "missing" not in str(noisy_model)


def test_one_test_per_term_gives_no_interactions(noisy_problem):
    X, y = noisy_problem
    model = xk.XCSClassifier(max_tests=1, random_state=0).fit(X[:1500], y[:1500])
    assert {len(rule.features) for rule in model.rules_} == {1}


def test_class_of_weight_zero_is_never_predicted():
    X = np.arange(300.0)[:, None]
    model = xk.XCSClassifier(class_weight={1: 0}, random_state=0).fit(X, np.arange(300) // 100)
    assert set(model.predict(X)) == {0, 2}
