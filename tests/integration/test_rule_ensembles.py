"""`XCSClassifier` and `XCSFRegressor` on raw tables: inputs, parameters, explanations and files."""

import pickle
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import softmax
from sklearn.exceptions import NotFittedError
from support.tabular import make_orchard

import xcskit as xk
from xcskit.schema.feature import Feature
from xcskit.schema.id_detection import is_identifier

FRAME, LABELS, PRICES = make_orchard()
NUMERIC_FRAME = FRAME[["weight", "noise"]]
parametrize_estimators = pytest.mark.parametrize(
    ("estimator_class", "y"),
    [(xk.XCSClassifier, LABELS), (xk.XCSFRegressor, np.column_stack([PRICES, -PRICES]))],
    ids=["classifier", "regressor"],
)


def make_classifier(random_state=0, **params):
    return xk.XCSClassifier(random_state=random_state, **params)


def make_regressor(**params):
    return xk.XCSFRegressor(random_state=0, **params)


def save_and_load(model, directory):
    xk.save(model, directory / "model")
    return xk.load(directory / "model")


@pytest.fixture(scope="module")
def orchard_model():
    return make_classifier().fit(FRAME, LABELS)


@pytest.fixture(scope="module")
def numeric_model():
    return make_classifier().fit(NUMERIC_FRAME, LABELS)


def test_mixed_columns_give_a_few_accurate_rules(orchard_model):
    test_frame, test_labels, _ = make_orchard(seed=1)
    assert orchard_model.score(test_frame, test_labels) > 0.99
    assert len(orchard_model.rules_) <= 3
    assert "colour" in str(orchard_model)


def test_irrelevant_columns_have_no_importance(orchard_model):
    assert orchard_model.feature_importances_[[0, 4]].tolist() == [0, 0]
    assert orchard_model.feature_importances_.sum() == pytest.approx(1)


def test_plot_of_the_rules_has_two_panels(orchard_model):
    assert len(xk.plot_rules(orchard_model).axes) == 2


@pytest.mark.parametrize(
    "frame",
    [
        pl.DataFrame(FRAME.to_dict("list")),
        FRAME.astype({"colour": "category"}),
        FRAME.convert_dtypes(),
        FRAME.astype(object),
    ],
    ids=["polars", "category", "nullable", "object"],
)
def test_frame_library_and_dtypes_do_not_change_the_model(orchard_model, frame):
    probabilities = make_classifier().fit(frame, LABELS).predict_proba(frame)
    assert np.array_equal(probabilities, orchard_model.predict_proba(FRAME))


def test_array_layout_and_units_do_not_change_the_classifier():
    X = NUMERIC_FRAME.to_numpy().copy()
    expected = make_classifier().fit(X, LABELS).predict_proba(X)
    strided = np.repeat(X, 2, 0)[::2]
    rescaled = X * [1e9, 1e-9] - [5, 0]
    for variant in (np.asfortranarray(X), strided, X.tolist(), rescaled):
        probabilities = make_classifier().fit(variant, LABELS).predict_proba(variant)
        assert np.array_equal(probabilities, expected)


def test_units_do_not_change_the_regressor():
    rescaled = FRAME.assign(weight=FRAME["weight"] * 1000 - 7)
    expected = make_regressor().fit(FRAME, PRICES).predict(FRAME)
    predictions = make_regressor().fit(rescaled, PRICES * 1e6 + 3).predict(rescaled)
    # Knots and coefficients are rounded, so their last digit depends on the unit.
    assert (predictions - 3) / 1e6 == pytest.approx(expected, abs=0.003)


@pytest.fixture
def incomplete_frame():
    frame = FRAME.copy()
    frame.loc[0, "weight"] = np.nan
    frame.loc[1, "colour"] = None
    return frame


def test_a_few_missing_values_do_not_reduce_accuracy(incomplete_frame):
    assert make_classifier().fit(incomplete_frame, LABELS).score(incomplete_frame, LABELS) > 0.99


def test_extreme_values_and_unseen_categories_give_plausible_predictions(incomplete_frame):
    rows = FRAME.head(3).assign(weight=[np.nan, 1e300, -np.inf], colour=["blue", None, "RED"])
    predictions = make_regressor().fit(incomplete_frame, PRICES + 100).predict(rows)
    assert predictions.min() > 99
    assert predictions.max() < 106


def test_missingness_can_be_a_predicate(incomplete_frame):
    incomplete_frame.loc[::3, "noise"] = np.nan
    model = make_classifier().fit(incomplete_frame, incomplete_frame["noise"].isna())
    assert "noise is" in str(model)


def test_printed_conditions_are_exact_at_their_thresholds(numeric_model):
    conditions = numeric_model.rules_.to_frame()["condition"]
    thresholds = map(float, re.findall(r"[\d.]+", " ".join(conditions)))
    weights = [np.nextafter(value, target) for value in thresholds for target in (0, value, 1e9)]
    rows = pd.DataFrame({"weight": weights, "noise": 0.5})
    explanation = numeric_model.explain(rows)
    assert len(conditions) > 0
    for number, condition in conditions.items():
        matched_rows = explanation.loc[explanation["rule"] == number, "row"]
        assert matched_rows.tolist() == rows.query(condition).index.tolist()


def test_support_and_accuracy_describe_the_printed_conditions(numeric_model):
    for _, rule in numeric_model.rules_.to_frame().iterrows():
        match_mask = FRAME.eval(rule["condition"])
        assert rule["support"] == match_mask.sum()
        assert rule["accuracy"] == (LABELS[match_mask] == rule["class"]).mean()


def test_explained_votes_sum_to_the_log_odds(orchard_model):
    totals = orchard_model.explain(FRAME).pivot_table("vote", "row", "class", "sum")
    assert softmax(totals, axis=1) == pytest.approx(orchard_model.predict_proba(FRAME))


def test_explained_votes_sum_to_each_numeric_prediction():
    targets = pd.DataFrame({"price": PRICES, "tax": -PRICES * FRAME["noise"]})
    model = make_regressor().fit(FRAME, targets)
    totals = model.explain(FRAME).pivot_table("vote", "row", "target", "sum")
    assert totals.to_numpy() == pytest.approx(model.predict(FRAME))
    assert model.score(FRAME, targets) > 0.97


def test_predict_does_not_change_the_model(orchard_model):
    state = pickle.dumps(orchard_model)
    orchard_model.predict(make_orchard(seed=1)[0])
    assert pickle.dumps(orchard_model) == state


def test_fit_discards_the_previous_fit(orchard_model):
    model = make_classifier().fit(FRAME, FRAME["bruised"]).fit(FRAME, LABELS)
    assert model.rules_ == orchard_model.rules_


@pytest.mark.parametrize(
    "params",
    [
        {"max_rules": 1},
        {"rule_cost": 30.0},
        {"population_size": 5},
        {"max_trials": 0},
        {"class_weight": "balanced"},
    ],
    ids=str,
)
def test_parameter_changes_the_rules(params):
    X = np.random.default_rng(0).random((400, 6))
    y = X[:, :4].sum(axis=1) > 2.4
    assert make_classifier(**params).fit(X, y).rules_ != make_classifier().fit(X, y).rules_


def test_early_stopping_saves_trials():
    X = np.random.default_rng(0).integers(2, size=(2000, 4))
    full_trial_count = make_classifier(early_stopping=False).fit(X, X[:, 0]).n_trials_
    assert make_classifier().fit(X, X[:, 0]).n_trials_ < full_trial_count


def test_verbose_callback_receives_the_stages():
    stages = []
    make_classifier(verbose=lambda stage, _: stages.append(stage)).fit(FRAME, LABELS)
    assert list(dict.fromkeys(stages)) == ["screening", "evolving", "compacting"]


@pytest.mark.parametrize("random_state", [None, 0, np.random.RandomState(0)], ids=type)
def test_ten_rows_are_fitted_with_each_type_of_seed(random_state):
    X = np.arange(10.0)[:, None]
    y = np.arange(10) > 4
    assert make_classifier(random_state).fit(X, y).score(X, y) == 1


def test_explain_requires_a_fit():
    with pytest.raises(NotFittedError):
        make_classifier().explain(FRAME)


def test_invalid_parameter_is_named():
    with pytest.raises(ValueError, match="max_rules"):
        make_classifier(max_rules=0).fit(FRAME, LABELS)


def test_failed_fit_keeps_the_previous_model():
    model = make_classifier().fit(FRAME, LABELS)
    with pytest.raises(ValueError, match="inconsistent"):
        model.fit(FRAME[["noise"]], FRAME["bruised"][1:])
    assert model.score(FRAME, LABELS) > 0.99


def test_text_in_a_numeric_column_is_named(orchard_model):
    with pytest.raises(ValueError, match="invalid number in column 'weight', data row 1: 'heavy'"):
        orchard_model.predict(FRAME.assign(weight="heavy"))


@parametrize_estimators
@pytest.mark.parametrize("row_count", [2, 600], ids=["no terms", "some terms"])
def test_saved_model_keeps_its_rules_and_predictions(estimator_class, y, row_count, tmp_path):
    model = estimator_class(random_state=0).fit(FRAME[:row_count], y[:row_count])
    loaded = save_and_load(model, tmp_path)
    assert loaded.rules_ == model.rules_
    assert np.array_equal(loaded.predict(FRAME), model.predict(FRAME))


@parametrize_estimators
def test_model_saved_after_fit_has_no_rows(estimator_class, y, tmp_path):
    loaded = save_and_load(estimator_class(random_state=0).fit(FRAME[:50], y[:50]), tmp_path)
    assert '"rows":null' in (tmp_path / "model").read_text()
    with pytest.raises(ValueError, match="keeps no rows"):
        loaded.partial_fit(FRAME, y)


@parametrize_estimators
def test_partial_fit_resumes_exactly_after_saving(estimator_class, y, tmp_path):
    model = estimator_class(random_state=0).partial_fit(FRAME[:300], y[:300])
    loaded = save_and_load(model, tmp_path)
    model.partial_fit(FRAME[300:], y[300:])
    assert loaded.partial_fit(FRAME[300:], y[300:]).rules_ == model.rules_
    assert model.score(FRAME, y) > 0.97


@pytest.mark.parametrize("interrupted_stage", ["evolving", "compacting"])
def test_interrupted_fit_leaves_a_usable_model(interrupted_stage):
    def raise_interrupt(stage, fraction):
        if stage == interrupted_stage and fraction > 0:
            raise KeyboardInterrupt

    model = make_classifier(verbose=raise_interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(FRAME, LABELS)
    assert model.score(FRAME, LABELS) > 0.95


@pytest.mark.parametrize(
    "date_format", ["%Y-%m-%d", "%m/%d/%Y", "%d.%m.%Y", "%d-%b-%y", "%d/%m/%Y %H:%M"]
)
def test_dates_are_read_in_the_format_of_training(date_format):
    days = pd.Series(pd.date_range("2024-01-01", periods=200))
    labels = np.where(days > "2024-03-10", "late", "early")
    frame = pd.DataFrame({"day": days.dt.strftime(date_format).mask(days == days[3], "NA")})
    model = make_classifier().fit(frame, labels)
    assert "2024-03-10 12:00:00" in str(model)
    # Without the other rows, the order of day and month in these two would be ambiguous.
    assert model.predict(frame[69:71]).tolist() == ["early", "late"]
    assert (model.predict(pd.DataFrame({"day": days})) == labels).all()


def test_partial_fit_accepts_dates_in_the_year_9999():
    frame = pd.DataFrame({"end": ["2024-05-01", "9999-12-31"] * 20})
    labels = [0, 1] * 20
    model = make_classifier().partial_fit(frame, labels).partial_fit(frame, labels)
    assert model.score(frame, labels) == 1


def test_ambiguous_order_of_day_and_month_is_rejected():
    frame = pd.DataFrame({"end": ["01/02/2024", "03/04/2024"] * 20})
    with pytest.raises(ValueError, match="the day or the month"):
        make_classifier().fit(frame, [0, 1] * 20)


def test_column_keeps_the_decimal_separator_of_training():
    prices = pd.DataFrame({"price": ["1.234,5", "800", "2.500", "12,5"] * 20})
    model = make_classifier().fit(prices, ["high", "low"] * 40)
    assert model.predict(pd.DataFrame({"price": ["2.500"]})).tolist() == ["high"]
    assert model.predict(pd.DataFrame({"price": ["2.5"]})).tolist() == ["low"]


def test_extra_columns_are_ignored(orchard_model):
    predictions = orchard_model.predict(FRAME.assign(note="x"))
    assert np.array_equal(predictions, orchard_model.predict(FRAME))


def test_column_of_only_unseen_categories_is_reported(orchard_model):
    with pytest.warns(UserWarning, match="'colour' has none of the values seen"):
        orchard_model.predict(FRAME.assign(colour=FRAME["colour"].str[0]))


def test_text_with_a_frequent_value_is_no_identifier_in_a_subset_of_the_rows():
    texts = ["common" if row % 5 else f"rare {row}" for row in range(1000)]
    feature, values = Feature.from_column("category", texts)
    assert not is_identifier(feature, values[:200])
