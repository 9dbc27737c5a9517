"""Grouped, stratified cross-validation of an estimator, for `xcskit fit`."""

import warnings

import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.base import clone

from xcskit._utils.constants import MIN_MAGNITUDE
from xcskit._utils.typing import FloatArray, IntArray
from xcskit.exceptions import InputNote
from xcskit.exporters.holdout import HoldoutResult
from xcskit.schema.table import TypedTable
from xcskit.tabular._sampling import assign_folds, compute_observation_ids
from xcskit.tabular.rule_ensemble import XCSClassifier, XCSFRegressor

_SINGLE_SPLIT_FOLD_COUNT = 5  # a single split tests one of this many folds
_SINGLE_SPLIT_TEST_FOLD = 2
_IMBALANCED_CLASS_FRACTION = 0.75  # of the largest class, above which balanced accuracy is shown
_MIN_PROBABILITY = 1e-6  # bounds the log-loss of a class that no training fold has

type Targets = pd.Series[str] | pd.Series[float] | pd.DataFrame


def cross_validate(
    estimator: XCSClassifier | XCSFRegressor,
    table: TypedTable,
    y: Targets,
    weights: FloatArray,
    fold_count: int,
    rng: np.random.Generator,
    subject_ids: IntArray | None = None,
) -> HoldoutResult | None:
    """Fit clones of `estimator`, and score their predictions for the rows that they have not seen.

    The rows of a subject, or else the copies of a row, stay in one fold.

    Args:
        estimator: The model to clone. It is not fitted.
        table: The features.
        y: The labels or the targets.
        weights: Shape (row_count,), for both fitting and scoring.
        fold_count: Number of folds; or 1 to test a single split of a fifth of the rows.
        rng: Generator that shuffles the rows.
        subject_ids: Shape (row_count,), counted from 0; or None if the rows are independent.

    Returns:
        The scores and the predictions, or None if there are too few distinct rows.
    """
    is_classifier = isinstance(estimator, XCSClassifier)
    is_single_split = fold_count == 1
    split_count = _SINGLE_SPLIT_FOLD_COUNT if is_single_split else fold_count
    group_ids = compute_observation_ids(table, y.to_numpy()) if subject_ids is None else subject_ids
    if group_ids.max() + 1 < split_count:
        return None
    folds = assign_folds(group_ids, y.to_numpy() if is_classifier else None, split_count, rng)

    actual = pd.get_dummies(y, dtype=float) if is_classifier else pd.DataFrame(y)
    predicted = np.full(actual.shape, np.nan)
    test_folds = [_SINGLE_SPLIT_TEST_FOLD] if is_single_split else range(fold_count)
    for fold in test_folds:
        is_test = folds == fold
        is_train = ~is_test
        with warnings.catch_warnings(action="ignore", category=InputNote):
            model = clone(estimator)._fit_atomically(
                table.select_rows(is_train),
                y[is_train],
                sample_weight=weights[is_train],
                subject_ids=None if subject_ids is None else subject_ids[is_train],
            )
            predicted[is_test] = _predict_outputs(model, table.select_rows(is_test), actual.columns)

    is_scored = ~np.isnan(predicted[:, 0]) & (weights > 0)
    if is_scored.sum() < 2:
        return None
    scored_actual = actual.to_numpy()[is_scored]
    scored_predicted = predicted[is_scored]
    compute_scores = score_classification if is_classifier else score_regression
    scores = compute_scores(scored_actual, scored_predicted, weights[is_scored])
    return HoldoutResult(
        scores,
        scored_predicted,
        scored_actual,
        fold_count,
        weights[is_scored],
        None if subject_ids is None else subject_ids[is_scored],
    )


def score_regression(
    actual: FloatArray, predicted: FloatArray, weights: FloatArray
) -> dict[str, float]:
    """Return the mean R2 of the outputs. The first two arguments have shape (rows, outputs)."""
    magnitudes = abs(actual).max(axis=0) + MIN_MAGNITUDE  # so that no square overflows
    r2 = metrics.r2_score(actual / magnitudes, predicted / magnitudes, sample_weight=weights)
    return {"R2": float(r2)}


def score_classification(
    indicators: FloatArray, probabilities: FloatArray, weights: FloatArray
) -> dict[str, float]:
    """Return the accuracy and the log-loss, and where they apply the balanced accuracy and AUC.

    Args:
        indicators: The one-hot true classes, shape (row_count, class_count).
        probabilities: The predictions, of the same shape.
        weights: Shape (row_count,).
    """
    labels = indicators.argmax(axis=1)
    predictions = probabilities.argmax(axis=1)
    present_classes = np.unique(labels)
    scores = {"accuracy": metrics.accuracy_score(labels, predictions, sample_weight=weights)}
    if np.average(indicators, axis=0, weights=weights).max() > _IMBALANCED_CLASS_FRACTION:
        # Unlike `balanced_accuracy_score`, it does not warn of a predicted class that is absent.
        scores["balanced accuracy"] = metrics.recall_score(
            labels, predictions, labels=present_classes, average="macro", sample_weight=weights
        )
    if len(present_classes) > 1:
        scores["AUC"] = metrics.roc_auc_score(
            indicators[:, present_classes], probabilities[:, present_classes], sample_weight=weights
        )
    true_class_probabilities = (indicators * probabilities).sum(axis=1).clip(_MIN_PROBABILITY)
    scores["log-loss"] = np.average(-np.log(true_class_probabilities), weights=weights)
    return {name: float(score) for name, score in scores.items()}


def _predict_outputs(
    model: XCSClassifier | XCSFRegressor, table: TypedTable, outputs: pd.Index[str]
) -> FloatArray:
    """Return a column for each of `outputs`. A class that `model` never saw has probability 0."""
    if isinstance(model, XCSFRegressor):
        return model.predict(table).reshape(len(table), -1)
    probabilities = pd.DataFrame(model.predict_proba(table), columns=model.classes_)
    return probabilities.reindex(columns=outputs, fill_value=0).to_numpy()
