"""These tests fix the terms with `rules`, so that no search runs."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from support.tabular import draw_noise, make_table

from xcskit.cli.cross_validation import cross_validate, score_classification, score_regression
from xcskit.tabular import XCSClassifier, XCSFRegressor

X = np.arange(40.0)
STEP = pd.Series(1.0 * (X > 19))


def validate_model(model, y=STEP, x=X, weights=None, fold_count=2):
    weights = np.ones(len(y)) if weights is None else weights
    return cross_validate(model, make_table(x=x), y, weights, fold_count, np.random.default_rng(0))


@pytest.mark.parametrize(("fold_count", "expected"), [(1, 8), (3, 40)])
def test_one_fold_tests_a_fifth_and_more_test_every_row(fold_count, expected):
    result = validate_model(XCSFRegressor(rules="x > 19"), fold_count=fold_count)
    assert len(result.actual) == expected
    assert result.scores["R2"] == pytest.approx(1)


def test_rows_of_zero_weight_are_not_scored():
    result = validate_model(XCSFRegressor(rules=""), weights=1.0 * (X >= 10))
    assert len(result.actual) == 30


def test_too_few_distinct_rows_give_no_result():
    assert validate_model(XCSFRegressor(rules=""), y=STEP[:4], x=X[:4], fold_count=5) is None


def test_repeated_measurements_are_split_across_folds():
    y = pd.Series(draw_noise(40))
    assert len(validate_model(XCSFRegressor(rules=""), y, x=X % 2, fold_count=4).actual) == 40


def test_class_that_is_absent_from_training_has_probability_zero():
    labels = pd.Series(["rare"] + ["a", "b", "b"] * 13)
    result = validate_model(XCSClassifier(rules=""), labels)
    assert result.actual[0].tolist() == [0, 0, 1]
    assert result.predicted[0, 2] == 0


def test_r2_does_not_overflow():
    actual = np.array([[1.0], [2.0], [3.0]])
    predicted = np.array([[1.0], [2.0], [2.0]])
    scores = score_regression(1e300 * actual, 1e300 * predicted, np.ones(3))
    assert scores == pytest.approx({"R2": 0.5})


def test_classification_scores_equal_those_of_scikit_learn():
    rng = np.random.default_rng(0)
    labels = 1 * (X > 33)
    probabilities = rng.dirichlet([1, 1], 40)
    predictions = probabilities.argmax(axis=1)
    weights = rng.random(40)
    expected = {
        "accuracy": metrics.accuracy_score(labels, predictions, sample_weight=weights),
        "balanced accuracy": metrics.balanced_accuracy_score(
            labels, predictions, sample_weight=weights
        ),
        "AUC": metrics.roc_auc_score(labels, probabilities[:, 1], sample_weight=weights),
        "log-loss": metrics.log_loss(labels, probabilities, sample_weight=weights),
    }
    assert score_classification(np.eye(2)[labels], probabilities, weights) == pytest.approx(
        expected
    )


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([0, 1], ["accuracy", "AUC", "log-loss"]),
        ([0, 0], ["accuracy", "balanced accuracy", "log-loss"]),
    ],
)
def test_only_applicable_scores_are_reported(labels, expected):
    scores = score_classification(np.eye(2)[labels], np.array([[0.9, 0.1], [0.2, 0.8]]), np.ones(2))
    assert list(scores) == expected
