"""The tabular estimators on real data compared with EBM, and on data with a known ground truth."""

import functools
import math
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, StratifiedKFold, train_test_split
lazy from interpret import glassbox  # type: ignore[import-not-found]

import xcskit as xk
from benchmarks.measure import Options, format_distribution
from benchmarks.multiplexer import sample_multiplexer
from xcskit._utils.typing import FloatArray, IntArray

type Dataset = tuple[pd.DataFrame, pd.Series]

_DATASET_HALVES = {
    "tuning half": ("alzheimer", "attrition", "churn", "credit", "hitters", "sacramento"),
    "held-out half": ("ames", "cells", "concrete", "flchain", "hpc", "splice"),
}
_STABILITY_DATASETS = ("attrition", "churn", "credit", "cells", "flchain")
_RANDOM_TABLE_COUNT = 50
# The number of interacting SNPs, and the total number of SNPs.
_EPISTASIS_SETTINGS = ((2, 5000), (3, 200))
_EPISTASIS_ROW_COUNT = 2000
_MIN_PROBABILITY = 1e-6  # keeps the log-odds finite


class CrossValidationResult(NamedTuple):
    """The means over the folds of one estimator on one data set.

    Attributes:
        score: AUC for classification, or R2 for regression.
        log_loss: NaN for regression.
        term_count: 0 for an estimator that has no `rules_`.
        fit_seconds: The wall time of one fit.
        calibration_slope: Of all out-of-fold predictions, or None unless there are two classes.
    """

    score: float
    log_loss: float
    term_count: float
    fit_seconds: float
    calibration_slope: float | None


def compare_with_ebm(options: Options) -> Iterator[str]:
    """Mean AUC or R2 over three shuffled folds, and wall time per fit, compared with EBM.

    EBM's settings are reduced from its defaults for speed.
    """
    for label, datasets in _iter_dataset_halves(options):
        rows = []
        for name, (X, y) in datasets.items():
            result = _cross_validate(_make_estimator, X, y)
            ebm_result = _cross_validate(_make_ebm, X, y)
            ablation_result = _cross_validate(
                functools.partial(_make_estimator, max_trials=0), X, y
            )
            rows.append(
                {
                    "score_difference": result.score - ebm_result.score,
                    "ablation_difference": ablation_result.score - ebm_result.score,
                    "log_loss_ratio": result.log_loss / ebm_result.log_loss,
                    "term_count": result.term_count,
                    "fit_seconds": result.fit_seconds,
                }
            )
            yield (
                f"{name}: {_format_result(result)}; evolution off {ablation_result.score:.3f}; "
                f"EBM {ebm_result.score:.3f} in {ebm_result.fit_seconds:.1f} s"
            )
        table = pd.DataFrame(rows)
        means = table.mean()  # skips the NaN log-loss of a regression
        medians = table.median()
        yield (
            f"**{label}**: {means['score_difference']:+.4f} relative to EBM, or "
            f"{means['ablation_difference']:+.4f} with evolution off; "
            f"log-loss {means['log_loss_ratio']:.3f} times EBM's; "
            f"a median of {medians['term_count']:.0f} terms and {medians['fit_seconds']:.1f} s"
        )


def measure_model_sizes(options: Options) -> Iterator[str]:
    """Mean AUC or R2 on the folds of `real.ebm`, for each value of `max_rules`."""
    for label, datasets in _iter_dataset_halves(options):
        summaries = []
        for max_rules in (5, 10, 25, 50):
            make_model = functools.partial(_make_estimator, max_rules=max_rules)
            scores = [_cross_validate(make_model, X, y).score for X, y in datasets.values()]
            summaries.append(f"{np.mean(scores):.3f} at {max_rules}")
        yield f"{label}: {', '.join(summaries)}"


def measure_stability(options: Options) -> Iterator[str]:
    """The fraction of held-out rows whose predicted class differs between any of five seeds."""
    if options.data_directory is None:
        return
    for name in _STABILITY_DATASETS:
        X, y = _load_dataset(options.data_directory, name)
        X_train, X_test, y_train, _ = train_test_split(X, y, test_size=1 / 3, random_state=0)
        models = [_make_estimator(y_train, seed).fit(X_train, y_train) for seed in range(5)]
        predictions = np.array([model.predict(X_test) for model in models])
        is_unstable = (predictions != predictions[0]).any(axis=0)
        yield f"{name}: {is_unstable.mean():.1%}"


def measure_random_labels(options: Options) -> Iterator[str]:
    """The number of empty models, which are correct, on 50 tables with random targets.

    The tables are from 100 x 10 to 2,000 x 3,000, with continuous or three-valued columns.
    """
    empty_model_count = 0
    for seed, exponent in enumerate(np.linspace(0, 1, _RANDOM_TABLE_COUNT)):
        rng = np.random.default_rng(seed)
        row_count = round(100 * 20**exponent)
        column_count = round(10 * 300**exponent)
        shape = (row_count, column_count)
        has_continuous_columns = seed % 2 == 1
        is_regression = seed % 5 == 0
        X = rng.random(shape) if has_continuous_columns else rng.integers(3, size=shape)
        y = pd.Series(rng.normal(size=row_count) if is_regression else rng.random(row_count) < 0.4)
        model = _make_estimator(y, seed).fit(X, y)
        empty_model_count += len(model.rules_) == 0
    yield f"no terms in {empty_model_count} of {_RANDOM_TABLE_COUNT}"


def measure_epistasis(options: Options) -> Iterator[str]:
    """Recovery of the interacting SNPs from 2,000 rows, and the wall time of the fit.

    The class is the parity of the number of those SNPs that are heterozygous, with 20% of the
    labels flipped.
    """
    for order, column_count in _EPISTASIS_SETTINGS:
        for suffix, max_trials in (("", None), (", evolution off", 0)):
            recovery_count = 0
            fit_times = []
            for seed in options.get_seeds(10):
                X, y, causal_columns = _sample_epistasis(order, column_count, seed)
                start_time = time.perf_counter()
                model = xk.XCSClassifier(random_state=seed, max_trials=max_trials).fit(X, y)
                fit_times.append(time.perf_counter() - start_time)
                recovery_count += model.rules_.used_features() == sorted(causal_columns)
            yield (
                f"{order} among {column_count:,}{suffix}: exactly those in {recovery_count} of "
                f"{len(fit_times)} seeds; wall s {format_distribution(fit_times)}"
            )


def measure_multiplexer(options: Options) -> Iterator[str]:
    """Accuracy and wall time on the 135-bit multiplexer with shuffled columns.

    There are 40,000 training rows and 10,000 test rows.
    """
    rng = np.random.default_rng(0)
    X, y = sample_multiplexer(135, 50_000, rng)
    X = X[:, rng.permutation(135)]
    for label, max_trials in (("default", None), ("evolution off", 0)):
        start_time = time.perf_counter()
        model = xk.XCSClassifier(random_state=0, max_trials=max_trials).fit(X[:40_000], y[:40_000])
        seconds = time.perf_counter() - start_time
        accuracy = model.score(X[40_000:], y[40_000:])
        yield f"{label}: {accuracy:.2%} correct, {len(model.rules_)} rules, {seconds:.0f} wall s"


def _load_dataset(data_directory: Path, name: str) -> Dataset:
    """Return the features and the target, which is the last column."""
    table = pd.read_csv(data_directory / "real" / f"{name}.csv.gz")
    return table.iloc[:, :-1], table.iloc[:, -1]


def _iter_dataset_halves(options: Options) -> Iterator[tuple[str, dict[str, Dataset]]]:
    """Yield each half's label and its data sets by name, or nothing without a data directory."""
    if options.data_directory is None:
        return
    for label, names in _DATASET_HALVES.items():
        yield label, {name: _load_dataset(options.data_directory, name) for name in names}


def _is_regression(y: pd.Series) -> bool:
    return y.dtype.kind in "if"


def _make_estimator(
    y: pd.Series, seed: int = 0, **parameters: Any
) -> xk.XCSClassifier | xk.XCSFRegressor:
    """Return a regressor if `y` is numeric, or else a classifier."""
    if _is_regression(y):
        return xk.XCSFRegressor(random_state=seed, **parameters)
    return xk.XCSClassifier(random_state=seed, **parameters)


def _make_ebm(y: pd.Series) -> Any:
    """Return an explainable boosting machine for `y`. A multiclass one has no interactions."""
    if _is_regression(y):
        model_class = glassbox.ExplainableBoostingRegressor
    else:
        model_class = glassbox.ExplainableBoostingClassifier
    is_multiclass = not _is_regression(y) and y.nunique() != 2
    return model_class(
        outer_bags=4,
        interactions=0 if is_multiclass else 10,
        max_bins=256,
        learning_rate=0.04,
        n_jobs=1,
        smoothing_rounds=50,
        interaction_smoothing_rounds=25,
        early_stopping_rounds=50,
    )


def _cross_validate(
    make_model: Callable[[pd.Series], Any], X: pd.DataFrame, y: pd.Series
) -> CrossValidationResult:
    """Fit `make_model(y)` on each of three shuffled folds, which are stratified for classes."""
    is_regression = _is_regression(y)
    splitter_class = KFold if is_regression else StratifiedKFold
    splitter = splitter_class(3, shuffle=True, random_state=0)
    positive_probabilities = np.zeros(len(y))
    fold_results = []
    for train_indices, test_indices in splitter.split(X, y):
        X_test = X.iloc[test_indices]
        with warnings.catch_warnings(action="ignore"):
            start_time = time.perf_counter()
            model = make_model(y).fit(X.iloc[train_indices], y.iloc[train_indices])
            fit_seconds = time.perf_counter() - start_time
            predictions = model.predict(X_test) if is_regression else model.predict_proba(X_test)
        if is_regression:
            score = metrics.r2_score(y.iloc[test_indices], predictions)
            log_loss = math.nan
        else:
            one_hot_labels = pd.get_dummies(y).iloc[test_indices]
            score = metrics.roc_auc_score(one_hot_labels, predictions)
            log_loss = metrics.log_loss(one_hot_labels, predictions)
            positive_probabilities[test_indices] = predictions[:, 1]
        term_count = len(getattr(model, "rules_", ()))
        fold_results.append((score, log_loss, term_count, fit_seconds))

    mean_score, mean_log_loss, mean_term_count, mean_seconds = np.mean(fold_results, axis=0)
    slope = _compute_calibration_slope(positive_probabilities, y) if y.nunique() == 2 else None
    return CrossValidationResult(mean_score, mean_log_loss, mean_term_count, mean_seconds, slope)


def _compute_calibration_slope(probabilities: FloatArray, y: pd.Series) -> float:
    """Return the slope of a logistic regression of `y` on the predicted log-odds. 1 is ideal."""
    log_odds = logit(probabilities.clip(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY))
    return LogisticRegression(alpha=1e-6).fit(log_odds[:, np.newaxis], y).coef_.item()


def _format_result(result: CrossValidationResult) -> str:
    text = f"{result.score:.3f} with {result.term_count:.0f} terms in {result.fit_seconds:.1f} s"
    if result.calibration_slope is not None:
        text += f", calibration slope {result.calibration_slope:.2f}"
    return text


def _sample_epistasis(
    order: int, column_count: int, seed: int
) -> tuple[IntArray, IntArray, IntArray]:
    """Return genotypes in {0, 1, 2}, noisy labels, and the `order` columns that cause them."""
    rng = np.random.default_rng(seed)
    genotypes = rng.binomial(2, 0.5, (_EPISTASIS_ROW_COUNT, column_count))
    causal_columns = rng.choice(column_count, order, replace=False)
    heterozygote_counts = (genotypes[:, causal_columns] == 1).sum(axis=1)
    is_flipped = rng.random(_EPISTASIS_ROW_COUNT) < 0.2
    return genotypes, (heterozygote_counts % 2) ^ is_flipped, causal_columns


BENCHMARKS = {
    "ebm": compare_with_ebm,
    "sizes": measure_model_sizes,
    "stability": measure_stability,
    "random_labels": measure_random_labels,
    "epistasis": measure_epistasis,
    "multiplexer": measure_multiplexer,
}
