"""The teacher stage: stacking boosted trees, a boosted additive model and the evolved rules.

Effects that do not replicate across folds cancel in the teacher, so the terms do not copy them.
"""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from xcskit._utils.constants import EPSILON, MIN_MAGNITUDE
from xcskit._utils.typing import FloatArray, IntArray
from xcskit.tabular._binning import BinnedSample
from xcskit.tabular._candidates.basis import CandidateSet, ConditionEvaluator
from xcskit.tabular._candidates.evolve import evolve_conditions
from xcskit.tabular._conditions import CODE_COUNT, MAX_VALUE_BINS, Condition, restrict_conditions
from xcskit.tabular._constraints import FeatureConstraints
from xcskit.tabular._distillation.boosted_gam import fit_boosted_gam
from xcskit.tabular._distillation.boosted_trees import ColumnFilter, fit_boosted_trees
from xcskit.tabular._distillation.boosting import BoostingProblem, BoostingTable
from xcskit.tabular._distillation.forward_selection import TermSelector
from xcskit.tabular._distillation.orthogonal_least_squares import SelectionParams
from xcskit.tabular._distillation.stacking import StackedModel, stack_models
from xcskit.tabular._interactions import FALSE_POSITIVE_RATE, MAX_CELL_COUNT, Interactions
from xcskit.tabular._params import FitContext
from xcskit.tabular._sampling import MAX_TEACHER_ROWS
from xcskit.tabular._screening import Screening

MIN_GAIN = 5.0  # nats out of fold, below which a model is indistinguishable from noise
MAX_EVOLVED_PREDICATES = 8
_MIN_RELATIVE_GAIN = 0.01  # that the evolved rules must add, besides `MIN_GAIN`
_MAX_SIGNIFICANT_COLUMNS = 12
_MAX_EVOLVED_CANDIDATES = 600
_EVOLVED_MODEL_PARAMS = SelectionParams(
    complexity_penalty=1.0, soft_max_terms=40, max_terms=40, min_extra_gain=0.0, ridge=0.5
)
_BIN_VALUE_QUANTILES = (0.02, 0.98)


@dataclass(frozen=True)
class Teacher:
    """The result of `fit_teacher`.

    Attributes:
        model: The stacked model, on the first `MAX_TEACHER_ROWS` rows of the sample.
        columns: The columns that it uses, to which the terms are limited.
        column_importances: Shape (column_count,). The normalized gains in the boosted models.
        tree_paths: The conditions of the trees' nodes, in order of decreasing gain.
        has_evolved_rules: Whether a model of evolved rules is stacked with the boosted ones.
    """

    model: StackedModel
    columns: IntArray
    column_importances: FloatArray
    tree_paths: list[Condition]
    has_evolved_rules: bool = False


def fit_teacher(
    binned: BinnedSample,
    screening: Screening,
    evolved_conditions: Sequence[Condition],
    context: FitContext,
) -> Teacher | None:
    """Fit the teacher. It obeys the user's constraints, so that the terms are able to copy it.

    Args:
        binned: The sample.
        screening: The columns and the interactions to use.
        evolved_conditions: The result of evolution for fold 0. It may be empty.
        context: The parameters of the fit.

    Returns:
        The teacher, or None if a fold is empty or it does not gain `MIN_GAIN` out of fold.
    """
    context.report_progress("boosting", 0.0)
    sample = binned.sample.select_teacher_rows()
    if len(np.unique(sample.folds[sample.is_search_row])) < sample.fold_count:
        return None
    table = make_boosting_table(binned, screening.interactions, context.constraints)
    is_forbidden = _make_column_filter(binned, context.constraints)
    model_count = sample.fold_count + 1
    cell_columns = np.tile(np.arange(binned.column_count, len(table.codes)), (model_count, 1))

    def fit_on_columns(fold_columns: IntArray) -> Teacher:
        problem = BoostingProblem(table, sample, np.hstack([fold_columns, cell_columns]))
        model, importances, paths = _fit_boosted_models(problem, context.rng, is_forbidden)
        return Teacher(model, fold_columns[-1], importances[: binned.column_count], paths)

    teacher = fit_on_columns(screening.fold_columns)
    # If a few columns are significant, the others are kept only if they increase the gain.
    min_score = -ndtri(FALSE_POSITIVE_RATE / binned.column_count)
    significant_columns = np.flatnonzero(screening.scores[-1] > min_score)
    if 0 < len(significant_columns) <= min(_MAX_SIGNIFICANT_COLUMNS, binned.column_count / 2):
        sparse_teacher = fit_on_columns(np.tile(significant_columns, (model_count, 1)))
        if sparse_teacher.model.gain >= teacher.model.gain:
            teacher = sparse_teacher

    context.report_progress("boosting", 0.5)
    if evolved_conditions:
        model = _try_stacking(
            teacher.model,
            lambda fold: _score_evolved_rules(binned, screening, evolved_conditions, context, fold),
        )
        if model:
            teacher = replace(
                teacher, model=model, columns=screening.columns, has_evolved_rules=True
            )
    return teacher if teacher.model.gain > MIN_GAIN else None


def make_boosting_table(
    binned: BinnedSample, interactions: Interactions, constraints: FeatureConstraints
) -> BoostingTable:
    """Return the teacher's rows, with a categorical column of cells for each interaction.

    An interaction is skipped if a constraint applies to one of its features.
    """
    features = [mapper.feature for mapper in binned.mappers]
    constrained_features = set(constraints.directions).union(*constraints.forbidden_sets)
    cell_codes = [
        interactions.compute_cells(group)[:MAX_TEACHER_ROWS]
        for group in interactions.groups
        if constrained_features.isdisjoint(features[column] for column in group)
    ]
    padding = (0, len(cell_codes))
    bin_values = [_compute_bin_values(binned, column) for column in range(binned.column_count)]
    directions = [constraints.directions.get(feature, 0) for feature in features]
    return BoostingTable(
        codes=np.vstack([binned.codes[:, :MAX_TEACHER_ROWS], *cell_codes]).astype(np.uint8),
        bin_counts=np.pad(binned.bin_counts, padding, constant_values=MAX_CELL_COUNT),
        is_ordered=np.pad(binned.is_ordered, padding),
        bin_values=np.pad(bin_values, (padding, (0, 0))),
        directions=np.pad(directions, padding),
    )


def _compute_bin_values(binned: BinnedSample, column: int) -> FloatArray:
    """Return the mean of each bin's winsorized and standardized values; for dates, of their codes.

    The result is all zeros for a column that can have no trend.
    """
    codes = binned.codes[column, :MAX_TEACHER_ROWS]
    is_present = codes < MAX_VALUE_BINS
    if binned.bin_counts[column] < 3 or not binned.is_ordered[column] or not is_present.any():
        return np.zeros(CODE_COUNT)
    values = binned.numeric_values.get(column, codes)[:MAX_TEACHER_ROWS][is_present].astype(float)
    values = values.clip(*np.quantile(values, _BIN_VALUE_QUANTILES, method="nearest"))
    values /= abs(values).max() + MIN_MAGNITUDE  # so that the variance does not overflow
    values = (values - values.mean()) / (values.std() + EPSILON)
    counts = np.bincount(codes[is_present], minlength=CODE_COUNT)
    return np.bincount(codes[is_present], values, CODE_COUNT) / counts.clip(1)


def _make_column_filter(
    binned: BinnedSample, constraints: FeatureConstraints
) -> ColumnFilter | None:
    """Return a test of whether a tree may not use some columns together, if any are forbidden."""

    def is_forbidden(columns: list[int]) -> bool:
        mappers = (binned.mappers[column] for column in columns if column < binned.column_count)
        return constraints.is_forbidden({mapper.feature for mapper in mappers})

    return is_forbidden if constraints.forbidden_sets else None


def _fit_boosted_models(
    problem: BoostingProblem, rng: np.random.Generator, is_forbidden: ColumnFilter | None
) -> tuple[StackedModel, FloatArray, list[Condition]]:
    """Fit both models concurrently. Return their stack, the column importances and the paths."""
    tree_rng, gam_rng = rng.spawn(2)
    cancellation = threading.Event()
    with ThreadPoolExecutor(1) as executor:
        try:
            gam_future = executor.submit(fit_boosted_gam, problem, gam_rng, cancellation)
            trees = fit_boosted_trees(problem, tree_rng, is_forbidden)
            gam = gam_future.result()
        finally:
            cancellation.set()  # after Ctrl-C, the executor waits for its thread
    tree_importances, gam_importances = (
        gains / (gains.sum() + EPSILON) for gains in (trees.column_gains, gam.column_gains)
    )
    model = stack_models(problem.sample, [trees.scores, gam.scores])
    return model, tree_importances + gam_importances, trees.paths


def _try_stacking(
    model: StackedModel, compute_fold_scores: Callable[[int], FloatArray]
) -> StackedModel | None:
    """Stack an expensive model with `model`, or return None if it gains too little in fold 0."""
    sample = model.sample
    model_count = sample.fold_count + 1
    first_scores = compute_fold_scores(0)
    first_rows = np.flatnonzero(sample.folds == 0)
    trial_scores = np.array([first_scores] * model_count)
    new_gain = stack_models(sample, [*model.model_scores, trial_scores], first_rows).gain
    old_gain = stack_models(sample, model.model_scores, first_rows).gain
    min_improvement = MIN_GAIN + _MIN_RELATIVE_GAIN * max(model.gain, 0)
    if new_gain < old_gain + min_improvement:
        return None
    scores = np.array([first_scores, *map(compute_fold_scores, range(1, model_count))])
    return stack_models(sample, [*model.model_scores, scores])


def _score_evolved_rules(
    binned: BinnedSample,
    screening: Screening,
    first_conditions: Sequence[Condition],
    context: FitContext,
    fold: int,
) -> FloatArray:
    """Fit a few evolved rules to the training rows of `fold`, and return the scores of all rows."""
    sample = binned.sample.select_teacher_rows()
    # `first_conditions` evolved on the test rows of every other fold, so those need new ones.
    conditions = first_conditions
    if 0 < fold < sample.fold_count:
        conditions = evolve_conditions(binned, screening, context, fold).conditions
    rows = np.arange(len(sample.rows))
    max_predicates = context.params.max_tests or MAX_EVOLVED_PREDICATES
    evaluator = ConditionEvaluator(
        binned, rows, screening.fold_columns[fold], context.constraints, max_predicates
    )
    candidates = CandidateSet(evaluator)
    candidates.add_conditions(
        restrict_conditions(conditions, evaluator.columns), _MAX_EVOLVED_CANDIDATES
    )
    train_weights = sample.loss.weights * sample.make_train_masks()[fold]
    loss = replace(sample.loss.select_rows(rows), weights=train_weights).estimate_noise()
    selector = TermSelector(candidates, loss, _EVOLVED_MODEL_PARAMS)
    selector.select_terms()
    return selector.compute_scores()
