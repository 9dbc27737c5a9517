"""The rule ensembles find real effects, report none in noise, and obey their constraints."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.datasets import make_blobs, make_friedman1

import xcskit as xk


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def fit_classifier(X, y, sample_weight=None, **params):
    return xk.XCSClassifier(random_state=0, **params).fit(X, y, sample_weight)


def fit_regressor(X, y, **params):
    return xk.XCSFRegressor(random_state=0, **params).fit(X, y)


def draw_uniform_frame(rng, row_count):
    return pd.DataFrame(rng.random((row_count, 4)), columns=list("abcd"))


@pytest.mark.parametrize(("row_count", "column_count"), [(100, 10), (1000, 200), (300, 600)])
def test_random_targets_give_no_terms(rng, row_count, column_count):
    X = rng.random((row_count, column_count))
    y = rng.normal(size=row_count)
    for model in (fit_classifier(X, y > 0), fit_regressor(X, y)):
        assert len(model.rules_) == 0
        assert "better than chance" in str(model)
        assert len(model.screened_.left_out) == max(column_count - 200, 0)


@pytest.mark.parametrize("seed", range(3))
def test_random_labels_give_no_terms_for_any_seed(rng, seed):
    X = rng.random((3000, 5))
    y = rng.integers(2, size=3000)
    assert len(xk.XCSClassifier(random_state=seed).fit(X, y).rules_) == 0


def test_duplicate_rows_and_rare_categories_are_no_signal(rng):
    addresses = [f"p{index}@example.org" for index in range(200)]
    frame = pd.DataFrame({"x": rng.random(200), "mail": addresses})
    y = np.tile(rng.random(200) < 0.5, 2)
    assert len(fit_classifier(pd.concat([frame] * 2), y, include=["mail"]).rules_) == 0


def test_rare_class_is_recalled(rng):
    X = rng.random((3000, 5))
    y = (X[:, 0] > 0.9) & (X[:, 1] < 0.1)
    assert fit_classifier(X, y).predict(X)[y].mean() > 0.9


def test_pair_is_found_among_hundreds_of_columns(rng):
    X = rng.integers(2, size=(3000, 300))
    y = X[:, 17] ^ X[:, 250]
    model = fit_classifier(X[:2000], y[:2000])
    assert model.score(X[2000:], y[2000:]) == 1
    assert model.rules_.used_features() == [17, 250]


def test_noisy_triple_is_found_with_no_false_column(rng):
    X = rng.binomial(2, 0.5, (2000, 60))
    y = (X[:, [5, 17, 40]] == 1).sum(axis=1) % 2 ^ (rng.random(2000) < 0.2)
    model = fit_classifier(X, y)
    assert model.rules_.used_features() == [5, 17, 40]
    assert model.screened_.together[0] == ("x17", "x40", "x5")


def test_five_bit_parity_needs_evolution(rng):
    X = rng.integers(2, size=(2500, 14))
    y = X[:, :5].sum(axis=1) % 2
    assert fit_classifier(X[:1500], y[:1500]).score(X[1500:], y[1500:]) == 1
    assert fit_classifier(X[:1500], y[:1500], max_trials=0).score(X[1500:], y[1500:]) < 0.6


def test_multiplexer_gets_one_exact_rule_per_address(rng):
    X = rng.integers(2, size=(9000, 37))
    y = X[np.arange(9000), 5 + X[:, :5] @ 2 ** np.arange(5)]
    model = fit_classifier(X[:8000, ::-1], y[:8000])
    assert len(model.rules_) == 32
    assert model.score(X[8000:, ::-1], y[8000:]) == 1


def test_coefficients_of_a_large_table_are_calibrated_on_all_rows(rng):
    X = rng.random((100_000, 2))
    y = (X[:, 0] > 0.999) | (np.random.default_rng(1).random(len(X)) < 0.01)
    model = fit_classifier(X, y, max_trials=5000)
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), rel=0.01)
    assert model.predict([[0.9999, 0.5], [0.99, 0.5]]).tolist() == [True, False]


def test_effect_of_missing_values_does_not_extend_to_extreme_values(rng):
    X = pd.DataFrame({"level": rng.lognormal(size=2000), "size": rng.random(2000)})
    X.loc[::4, "level"] = np.nan
    y = np.exp(3 * X["size"] + rng.normal(0, 0.3, 2000)) * np.where(X["level"].isna(), 0.2, 1)
    rows = pd.DataFrame({"level": [1, 1e6, np.nan, np.nan], "size": [0.5, 0.5, 0.5, -1e9]})
    typical, extreme, missing, smallest = fit_regressor(X, y).predict(rows)
    assert extreme == pytest.approx(typical, rel=0.25)
    assert y.min() <= smallest < missing < typical / 2


@pytest.mark.parametrize("monotonic_cst", [{"a": 1, "b": -1}, None], ids=["constrained", "free"])
def test_constraints_hold_after_saving(rng, monotonic_cst, tmp_path):
    X = draw_uniform_frame(rng, 2000)
    log_odds = 2 * np.sin(7 * X["a"]) + 3 * X["a"] - 4 * X["b"] * (X["c"] > 0.5)
    y = rng.random(2000) < expit(log_odds)
    fitted = fit_classifier(X, y, monotonic_cst=monotonic_cst, max_tests=1, min_support=150)
    xk.save(fitted, tmp_path / "model")
    model = xk.load(tmp_path / "model")
    curves = [model.predict_proba(X[:50].assign(a=a))[:, 1] for a in np.linspace(0, 1, 40)]
    is_increasing = (np.diff(curves, axis=0) >= -1e-12).all()
    assert model.monotonic_cst == monotonic_cst
    assert is_increasing == (monotonic_cst is not None)
    assert max(len(rule.predicates) for rule in model.rules_) <= 1
    assert min(rule.support for rule in model.rules_) >= 150


def test_opposed_direction_is_reported_and_adds_no_false_terms(rng):
    X = draw_uniform_frame(rng, 1600)
    y = 10 * X["a"] + 4 * X["b"] + rng.normal(0, 0.1, 1600)
    with pytest.warns(xk.InputNote, match="against the direction set for 'a'"):
        model = fit_regressor(X[:600], y[:600], monotonic_cst={"a": -1})
    assert model.feature_importances_[1] > 0.7
    assert len(model.rules_) < 10
    assert model.score(X[600:], y[600:]) > 0.1  # b alone explains 0.14


def test_teacher_obeys_forbid_and_monotonic_cst(rng, recwarn):
    X = draw_uniform_frame(rng, 3000)
    noise = rng.normal(size=3000) / 10
    y = 2 * ((X["a"] > 0.5) ^ (X["b"] > 0.5)) + 2 * X["c"] + noise
    model = fit_regressor(X[:1000], y[:1000], forbid=["a > 0 and b > 0"])
    assert model.score(X[1000:], y[1000:]) > 0.18  # c alone explains 0.25
    two_targets = np.column_stack([X["a"], X["b"] - X["a"]]) + noise[:, None]
    fit_regressor(X, two_targets, monotonic_cst={"a": 1})
    assert not [warning for warning in recwarn if "boosting reaches" in str(warning.message)]


@pytest.mark.parametrize(
    ("favors_even", "expected"), [(True, [False, True]), (False, [True, False])]
)
def test_sample_weight_decides_between_conflicting_rows(rng, favors_even, expected):
    X = rng.random((1000, 1))
    is_even = np.arange(1000) % 2 == 0
    y = (X[:, 0] > 0.5) == is_even
    model = fit_classifier(X, y, sample_weight=(is_even == favors_even) + 0.05)
    assert model.predict([[0.1], [0.9]]).tolist() == expected


@pytest.fixture(scope="module")
def illness_model():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"year": rng.integers(1990, 2020, 900), "smoker": rng.integers(2, size=900)})
    return fit_classifier(X, ((X["year"] <= 2001) & (X["smoker"] == 1)).rename("ill"))


def test_integers_and_flags_are_printed_as_such(illness_model):
    assert "1 term for ill" in str(illness_model)
    assert "if smoker and year <= 2001 then +" in str(illness_model)


def test_explain_gives_the_values_and_the_probability(illness_model):
    explanation = illness_model.explain(pd.DataFrame({"year": [1995], "smoker": [1]})).iloc[-1]
    assert explanation["values"] == "year = 1995, smoker = 1"
    assert explanation["probability"] > 0.95


def test_exact_rule_has_a_holdout_effect_near_one(illness_model):
    assert illness_model.rules_[0].holdout_effect[0] > 0.95


@pytest.fixture
def noisy_line(rng):
    X = rng.normal(size=(400, 1))
    return X, X[:, 0] + 0.1 * rng.normal(size=400)


def test_line_needs_few_terms(noisy_line):
    assert len(fit_regressor(*noisy_line).rules_) <= 3


def test_one_outlier_does_not_mask_a_line(noisy_line):
    X, y = noisy_line
    y[0] = 1e6
    with pytest.warns(xk.InputNote, match="in 1 row"):
        model = fit_regressor(X, y)
    assert model.predict([[-1], [1]]) == pytest.approx([-1, 1], abs=0.4)


def test_each_of_many_classes_is_learned():
    X, y = make_blobs(2000, 10, centers=40, cluster_std=1, random_state=1)
    assert fit_classifier(X[:1200], y[:1200]).score(X[1200:], y[1200:]) > 0.93


def test_large_gap_to_boosting_is_reported():
    X, y = make_friedman1(500, random_state=0)
    with pytest.warns(xk.InputNote, match=r"R2 is at most 0\.[0-6].*boosting reaches 0\.[89]"):
        fit_regressor(X, y, rule_cost=1000)
