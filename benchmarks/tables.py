"""The tabular estimators with default settings, compared with scikit-learn's."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score, cross_validate
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import xcskit as xk
from benchmarks.measure import Options, get_peak_megabytes, run_in_subprocess, time_call
from benchmarks.multiplexer import sample_multiplexer

# The target column of each file in tables/, keyed by the start of the file's name.
_TARGET_COLUMNS = {
    "Multiplexer20Modified": "Class",
    "parity5+5": "target",
    "GAMETES": "target",
    "ContinuousAndNonBinary": "Class",
    "MulticlassPhenotype": "Class",
    "mushroom": "Poisonous/Edible",
    "airfoil": "SPL",
    "energy": "Y1",
}
_UNUSED_TARGET_COLUMN = "Y2"  # the second target of "energy"
_SKLEARN_DATASETS = ("breast_cancer", "iris", "wine", "digits", "diabetes")
_SYNTHETIC_SHAPES = ((10_000, 30), (10_000, 300), (1_000_000, 20))
_TEST_ROW_COUNT = 10_000
# The class count and the standard deviation of each data set of Gaussian blobs.
_BLOB_SETTINGS = ((50, 4.0), (200, 1.5), (200, 4.0))


def measure_accuracy(options: Options) -> Iterator[str]:
    """Mean accuracy or R2 over five shuffled folds, with the maximum term count of any fold."""
    for name, X, y in _iter_datasets(options):
        yield f"{name}: {_compare_estimators(X, y)}"


def measure_fit_speed(options: Options) -> Iterator[str]:
    """CPU time, peak process memory and test score of a default fit on synthetic tables."""
    for row_count, column_count in _SYNTHETIC_SHAPES:
        for label, class_count in (("2 classes", 2), ("5 classes", 5), ("regression", None)):
            summary = run_in_subprocess(_fit_synthetic_table, row_count, column_count, class_count)
            yield f"{row_count:,} x {column_count}, {label}: {summary}"


def measure_many_classes(options: Options) -> Iterator[str]:
    """Accuracy and CPU time on Gaussian blobs in 20 columns: 5,000 training and 2,000 test rows."""
    warmup_data = datasets.make_blobs(300, 20, cluster_std=9, random_state=0)
    xk.XCSClassifier().fit(*warmup_data)  # compiles
    for class_count, deviation in _BLOB_SETTINGS:
        X, y = datasets.make_blobs(
            7000, 20, centers=class_count, cluster_std=deviation, random_state=7
        )
        X_train, X_test = np.split(X, [5000])
        y_train, y_test = np.split(y, [5000])
        seconds, model = time_call(xk.XCSClassifier(random_state=0).fit, X_train, y_train)
        tree = DecisionTreeClassifier(random_state=0).fit(X_train, y_train)
        discriminant = LinearDiscriminantAnalysis().fit(X_train, y_train)
        yield (
            f"{class_count} classes, deviation {deviation}: {model.score(X_test, y_test):.3f} "
            f"with {len(model.rules_)} terms in {seconds:.1f} s; "
            f"a full tree {tree.score(X_test, y_test):.3f}; "
            f"linear discriminants {discriminant.score(X_test, y_test):.3f}"
        )


def measure_prediction(options: Options) -> Iterator[str]:
    """Rows predicted per CPU second by the rule set of the 20-bit multiplexer."""
    X, y = sample_multiplexer(20, 500_000, np.random.default_rng(0))
    model = xk.XCSClassifier(random_state=0).fit(X[:8000], y[:8000])
    seconds, predictions = time_call(model.predict, X)
    accuracy = np.mean(predictions == y)
    yield f"{len(X) / seconds:,.0f} by {len(model.rules_)} rules; {accuracy:.2%} correct"


def _iter_datasets(options: Options) -> Iterator[tuple[str, pd.DataFrame, pd.Series]]:
    """Yield the name, features and target of the files in tables/, then of scikit-learn's data."""
    if options.data_directory is not None:
        for name, target_column in _TARGET_COLUMNS.items():
            (path,) = (options.data_directory / "tables").glob(f"{name}*")
            table = pd.read_csv(path, sep="\t" if ".tsv" in path.name else ",")
            X = table.drop(columns=[target_column, _UNUSED_TARGET_COLUMN], errors="ignore")
            yield name, X, table[target_column]
    for name in _SKLEARN_DATASETS:
        load_dataset = getattr(datasets, f"load_{name}")
        X, y = load_dataset(return_X_y=True, as_frame=True)
        yield name, X, y


def _compare_estimators(X: pd.DataFrame, y: pd.Series) -> str:
    """Cross-validate xcskit with and without evolution, a tree and boosting; return a summary."""
    model_class: Any
    if y.dtype.kind == "f":
        folds = KFold(5, shuffle=True, random_state=0)
        model_class = xk.XCSFRegressor
        tree = DecisionTreeRegressor(random_state=0)
        boosting = HistGradientBoostingRegressor(random_state=0)
    else:
        folds = StratifiedKFold(5, shuffle=True, random_state=0)
        model_class = xk.XCSClassifier
        tree = DecisionTreeClassifier(random_state=0)
        boosting = HistGradientBoostingClassifier(random_state=0)

    results = cross_validate(model_class(random_state=0), X, y, cv=folds, return_estimator=True)
    max_term_count = max(len(model.rules_) for model in results["estimator"])
    ablation_scores = cross_val_score(model_class(random_state=0, max_trials=0), X, y, cv=folds)
    X_one_hot = pd.get_dummies(X)
    tree_scores = cross_val_score(tree, X_one_hot, y, cv=folds)
    boosting_scores = cross_val_score(boosting, X_one_hot, y, cv=folds)
    return (
        f"{results['test_score'].mean():.4f} with {max_term_count} terms in "
        f"{np.median(results['fit_time']):.2f} s; evolution off {ablation_scores.mean():.4f}; "
        f"a tree {tree_scores.mean():.4f}; boosting {boosting_scores.mean():.4f}"
    )


def _fit_synthetic_table(row_count: int, column_count: int, class_count: int | None) -> str:
    """Fit a classifier, or a regressor if `class_count` is None, and return a summary."""
    total_row_count = row_count + _TEST_ROW_COUNT
    model: xk.XCSClassifier | xk.XCSFRegressor
    if class_count is None:
        model = xk.XCSFRegressor(random_state=0)
        X, y = datasets.make_friedman1(total_row_count, column_count, noise=1, random_state=0)
    else:
        model = xk.XCSClassifier(random_state=0)
        X, y = datasets.make_classification(
            total_row_count, column_count, n_informative=8, n_classes=class_count, random_state=0
        )
    model.fit(X[:50], y[:50])  # compiles
    seconds, _ = time_call(model.fit, X[:row_count], y[:row_count])
    score = model.score(X[row_count:], y[row_count:])
    return (
        f"{seconds:.1f} s, {get_peak_megabytes():.0f} MB, {len(model.rules_)} rules, "
        f"score {score:.3f}"
    )


BENCHMARKS = {
    "accuracy": measure_accuracy,
    "speed": measure_fit_speed,
    "many_classes": measure_many_classes,
    "prediction": measure_prediction,
}
