"""Builders of the inputs of the tabular pipeline's stages."""

import numpy as np
import pandas as pd

from xcskit.rules.rule_set import RuleSet
from xcskit.schema.table import TypedTable
from xcskit.tabular._binning import BinMapper, BinnedSample, bin_sample
from xcskit.tabular._candidates.basis import ConditionEvaluator
from xcskit.tabular._conditions import CODE_COUNT, make_predicate
from xcskit.tabular._constraints import FeatureConstraints, add_fixed_terms
from xcskit.tabular._distillation.boosting import BoostingProblem, BoostingTable
from xcskit.tabular._loss import Loss
from xcskit.tabular._params import EstimatorParams, FitContext, discard_progress
from xcskit.tabular._sampling import Sample, draw_sample
from xcskit.tabular._training_data import make_training_data

FOLD_COUNT = 2
NO_CONSTRAINTS = FeatureConstraints()
# Evolution is off unless a test sets `max_trials`.
DEFAULT_PARAMS = EstimatorParams(
    max_rules=None,
    max_tests=None,
    min_support=None,
    rule_cost=0.5,
    population_size=None,
    max_trials=0,
    early_stopping=True,
)


def make_context(constraints=NO_CONSTRAINTS, report_progress=discard_progress, **params):
    rng = np.random.default_rng(0)
    return FitContext(DEFAULT_PARAMS.replace(**params), constraints, rng, report_progress)


def make_table(**columns):
    return TypedTable.from_columns(columns)


def make_data(table, targets, *, rules=None, weights=None, class_weights=None, subject_ids=None):
    """Return training data. Integer or Boolean `targets` are classes, and floats are numbers."""
    targets = np.asarray(targets)
    is_classifier = targets.dtype.kind != "f"
    if is_classifier:
        targets = targets.astype(int)
        outputs = tuple(f"class{label}" for label in range(max(targets.max() + 1, 2)))
    else:
        targets = targets.reshape(len(targets), -1)
        outputs = tuple(f"y{output}" for output in range(targets.shape[1]))
    template = RuleSet(table.features, outputs, is_classifier, (0.0,) * len(outputs), ())
    if rules:
        template = add_fixed_terms(rules, template)
    if weights is None:
        weights = np.ones(len(targets))
    return make_training_data(table, template, targets, weights, class_weights, subject_ids)


def bin_data(data, constraints=NO_CONSTRAINTS):
    """Run the sampling and the binning stages."""
    sample = draw_sample(data, np.random.default_rng(0))
    return bin_sample(data.table, sample, constraints, min_support=None)


def make_loss(targets):
    """Return an unweighted loss: logistic for Boolean `targets`, and otherwise squared error."""
    targets = np.atleast_2d(targets)
    return Loss(targets.astype(float), np.ones(targets.shape[1]), targets.dtype == bool)


def make_sample(targets, folds=None):
    """Return a sample of all the rows in their order, by default with no holdout rows."""
    loss = make_loss(targets)
    rows = np.arange(len(loss.weights))
    return Sample(rows, loss, rows % FOLD_COUNT if folds is None else folds, FOLD_COUNT)


def make_binned(codes, targets, *, bin_count, categorical=(), min_support=1, folds=None):
    """Return a binned sample in which column i is feature i, and a value equals its code."""
    thresholds = tuple(code + 0.5 for code in range(bin_count - 1))
    categories = tuple("abcdefghij"[:bin_count])
    mappers = []
    numeric_values = {}
    for column, column_codes in enumerate(np.asarray(codes)):
        if column in categorical:
            mappers.append(BinMapper(column, categories=categories))
            continue
        mappers.append(BinMapper(column, thresholds))
        if bin_count > 2:
            numeric_values[column] = np.where(column_codes < bin_count, column_codes, np.nan)
    sample = make_sample(targets, folds)
    return BinnedSample(
        sample, tuple(mappers), np.array(codes, np.uint8), numeric_values, min_support
    )


def make_evaluator(binned, constraints=NO_CONSTRAINTS, max_predicates=4):
    columns = np.arange(binned.column_count)
    return ConditionEvaluator(binned, binned.sample.rows, columns, constraints, max_predicates)


def make_boosting_problem(codes, targets, *, bin_count, is_ordered=True, direction=0):
    """Return a problem in which every model may use every column."""
    column_count = len(codes)
    table = BoostingTable(
        codes=np.array(codes, np.uint8),
        bin_counts=np.full(column_count, bin_count),
        is_ordered=np.full(column_count, is_ordered),
        bin_values=np.zeros((column_count, CODE_COUNT)),
        directions=np.full(column_count, direction),
    )
    model_columns = np.tile(np.arange(column_count), (FOLD_COUNT + 1, 1))
    return BoostingProblem(table, make_sample(targets), model_columns)


def draw_codes(column_count, row_count, bin_count):
    return np.random.default_rng(0).integers(bin_count, size=(column_count, row_count))


def draw_noise(shape, scale=1.0):
    return np.random.default_rng(1).normal(0, scale, shape)


def make_mask(*codes):
    return sum(1 << code for code in codes)


def make_binary_cells(column_count):
    """Return a condition for each combination of values of the first binary columns."""
    return [
        tuple(make_predicate(column, 2, [code]) for column, code in enumerate(cell))
        for cell in np.ndindex((2,) * column_count)
    ]


def match_condition(condition, codes):
    """Return whether each row of `codes`, shape (column_count, row_count), passes `condition`."""
    return np.array(
        [
            not any(excluded >> row[column] & 1 for column, excluded in condition)
            for row in np.transpose(codes).tolist()
        ]
    )


def make_orchard(row_count=600, seed=0):
    """Return a frame of mixed types, labels that one rule determines, and a numeric target."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "tree_id": np.arange(row_count),
            "weight": rng.normal(150, 30, row_count).round(1),
            "colour": rng.choice(["red", "green", "gold"], row_count),
            "bruised": rng.random(row_count) < 0.3,
            "noise": rng.random(row_count),
        }
    )
    is_ripe = (frame["weight"] > 140) & (frame["colour"] != "green") & ~frame["bruised"]
    return frame, np.where(is_ripe, "sell", "press"), 0.01 * frame["weight"] + 2 * is_ripe
