"""The distillation stage: selecting the few terms that best reproduce the teacher."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from xcskit._utils.typing import FloatArray
from xcskit.rules.rule_set import RuleSet
from xcskit.rules.terms import Rule
from xcskit.tabular._binning import BinnedSample
from xcskit.tabular._candidates.basis import BasisFunction, CandidateSet, ConditionEvaluator, Ramp
from xcskit.tabular._candidates.generate import (
    MAX_JOINT_OUTPUTS,
    iter_interaction_cells,
    iter_single_predicates,
    make_ramps,
)
from xcskit.tabular._conditions import Condition, restrict_conditions
from xcskit.tabular._distillation.forward_selection import TermSelector
from xcskit.tabular._distillation.orthogonal_least_squares import SelectionParams
from xcskit.tabular._distillation.stacking import MIN_HARD_LABEL_WEIGHT, StackedModel
from xcskit.tabular._distillation.teacher import MAX_EVOLVED_PREDICATES, Teacher
from xcskit.tabular._interactions import Interactions
from xcskit.tabular._params import EstimatorParams, FitContext
from xcskit.tabular._screening import Screening
from xcskit.tabular._terms import make_rule, make_shape_term

DISTILLATION_RIDGE = 0.05
_DEFAULT_MAX_PREDICATES = 4
_MAX_SHAPE_COLUMNS = 50  # the most important columns get shape functions
_MAX_SLOPE_COLUMNS = 12  # and the first of those may have a slope within a rule
_MAX_CELL_CANDIDATES = 150
_MAX_PATH_CANDIDATES = 450
_MAX_EVOLVED_CANDIDATES = 250
_BASE_COMPLEXITY_PENALTY = 0.06  # in nats, if `rule_cost` is 1
_MIN_EXTRA_GAIN = 3.0  # in nats
_MAX_QUICK_ROWS = 2000
_MAX_QUICK_COLUMNS = 12
_MAX_QUICK_TERMS = 8
_QUICK_COMPLEXITY_PENALTY = 3.0  # in nats; no teacher removes the noise of the labels


class Distillation(NamedTuple):
    """The result of `distill_teacher`.

    Attributes:
        terms: The selected terms, with coefficients of 0.
        interrupt: The exception, if Ctrl-C ended the selection early.
    """

    terms: tuple[Rule, ...]
    interrupt: KeyboardInterrupt | None = None


def distill_teacher(
    teacher: Teacher,
    binned: BinnedSample,
    interactions: Interactions,
    evolved_conditions: Sequence[Condition],
    template: RuleSet,
    context: FitContext,
) -> Distillation:
    """Select the terms that best fit the teacher's predictions, without the holdout labels.

    Args:
        teacher: The model to reproduce. The paths of its trees are candidates.
        binned: The sample.
        interactions: Their cells are candidates.
        evolved_conditions: Further candidates, the fittest first.
        template: The features and the outputs to which the terms refer.
        context: The parameters of the fit.
    """
    sample = teacher.model.sample
    fold_indices = list(range(sample.fold_count))
    loss = teacher.model.make_distillation_loss(fold_indices, sample.is_search_row)

    ranked_columns = _rank_columns(teacher, interactions)
    candidates = CandidateSet(_make_evaluator(teacher, binned, ranked_columns, context))
    slope_ramps = _add_shape_candidates(candidates, binned, ranked_columns, loss.targets)
    for conditions, max_count in (
        (iter_interaction_cells(interactions, binned), _MAX_CELL_CANDIDATES),
        (teacher.tree_paths, _MAX_PATH_CANDIDATES),
        (evolved_conditions, _MAX_EVOLVED_CANDIDATES),
    ):
        usable_conditions = restrict_conditions(conditions, candidates.evaluator.columns)
        candidates.add_conditions(usable_conditions, max_count)

    params = make_selection_params(context.params, teacher.model)
    on_round = functools.partial(context.report_progress, "compacting", 0.5)
    selector = TermSelector(candidates, loss, params, slope_ramps, on_round)
    try:
        selector.select_terms()
    except KeyboardInterrupt as interrupt:
        return Distillation(_make_terms(selector, candidates, template), interrupt)
    return Distillation(_make_terms(selector, candidates, template))


def select_terms_quickly(
    binned: BinnedSample, screening: Screening, template: RuleSet, context: FitContext
) -> tuple[Rule, ...]:
    """Select a few terms for the true labels of a few rows, on the columns of highest score.

    It needs no teacher, so it is fast enough to run after Ctrl-C. The arguments are as for
    `distill_teacher`.
    """
    sample = binned.sample
    rows = np.arange(min(len(sample.rows), _MAX_QUICK_ROWS))
    weights = (sample.loss.weights * sample.is_search_row)[rows]
    loss = replace(sample.loss.select_rows(rows), weights=weights).estimate_noise()
    ranked_columns = np.argsort(-screening.scores[-1], kind="stable")[:_MAX_QUICK_COLUMNS]
    max_predicates = context.params.max_tests or _DEFAULT_MAX_PREDICATES
    candidates = CandidateSet(
        ConditionEvaluator(
            binned, rows, np.sort(ranked_columns), context.constraints, max_predicates
        )
    )
    _add_shape_candidates(candidates, binned, ranked_columns.tolist(), loss.targets)
    cells = iter_interaction_cells(screening.interactions, binned)
    candidates.add_conditions(
        restrict_conditions(cells, candidates.evaluator.columns), _MAX_CELL_CANDIDATES
    )
    max_terms = min(context.params.max_rules or _MAX_QUICK_TERMS, _MAX_QUICK_TERMS)
    params = SelectionParams(
        _QUICK_COMPLEXITY_PENALTY, max_terms, max_terms, _MIN_EXTRA_GAIN, DISTILLATION_RIDGE
    )
    selector = TermSelector(candidates, loss, params)
    selector.select_terms()
    return _make_terms(selector, candidates, template)


def make_selection_params(params: EstimatorParams, model: StackedModel) -> SelectionParams:
    """Derive the limits and the penalties of the selection from the estimator's `params`."""
    loss = model.sample.loss
    output_count = loss.output_count
    default_max_terms = min(80 + 12 * (output_count - 1), max(400, 3 * output_count))
    default_soft_max_terms = min(25 + 8 * max(output_count - 3, 0), default_max_terms)
    penalty = _BASE_COMPLEXITY_PENALTY
    if not loss.is_classifier:
        # The true labels add their noise to the targets, and fitting that must not be a gain.
        penalty += 6 * (model.hard_label_weight - MIN_HARD_LABEL_WEIGHT) ** 2
    # Each of many outputs has few rows, which a cheap basis function would overfit.
    output_factor = max(output_count / MAX_JOINT_OUTPUTS, 1)
    return SelectionParams(
        complexity_penalty=penalty * params.rule_cost * output_factor,
        soft_max_terms=params.max_rules or default_soft_max_terms,
        max_terms=params.max_rules or default_max_terms,
        min_extra_gain=_MIN_EXTRA_GAIN,
        ridge=DISTILLATION_RIDGE,
    )


def _rank_columns(teacher: Teacher, interactions: Interactions) -> list[int]:
    """Sort the teacher's columns by decreasing importance, with interacting columns first."""
    importances = teacher.column_importances.copy()
    importances[interactions.columns] += importances.max()
    return teacher.columns[np.argsort(-importances[teacher.columns], kind="stable")].tolist()


def _make_evaluator(
    teacher: Teacher, binned: BinnedSample, ranked_columns: list[int], context: FitContext
) -> ConditionEvaluator:
    if teacher.has_evolved_rules:  # these may be long, and may use any column
        columns = ranked_columns
        default_max_predicates = MAX_EVOLVED_PREDICATES
    else:
        columns = ranked_columns[:_MAX_SHAPE_COLUMNS]
        default_max_predicates = _DEFAULT_MAX_PREDICATES
    rows = np.arange(len(teacher.model.sample.rows))
    max_predicates = context.params.max_tests or default_max_predicates
    return ConditionEvaluator(binned, rows, np.sort(columns), context.constraints, max_predicates)


def _add_shape_candidates(
    candidates: CandidateSet, binned: BinnedSample, ranked_columns: list[int], targets: FloatArray
) -> list[Ramp]:
    """Add the ramps and single predicates of each top column. Return the ramps for slopes."""
    evaluator = candidates.evaluator
    slope_ramps = []
    for column in ranked_columns[:_MAX_SHAPE_COLUMNS]:
        index = evaluator.columns.index(column)
        ramps = []
        if column in binned.numeric_values:
            values = binned.numeric_values[column][: evaluator.row_count]
            ramps = make_ramps(evaluator, index, values)
        slope_ramps += ramps[-1:]
        candidates.add_functions(BasisFunction(ramp=ramp) for ramp in ramps)
        predicates = iter_single_predicates(evaluator, index, targets, has_ramps=bool(ramps))
        candidates.add_conditions((predicate,) for predicate in predicates)
    return slope_ramps[:_MAX_SLOPE_COLUMNS]


def _make_terms(
    selector: TermSelector, candidates: CandidateSet, template: RuleSet
) -> tuple[Rule, ...]:
    terms = []
    for (term_key, output), indices in selector.group_by_term().items():
        basis_functions = [
            candidates.basis_functions[selector.selected[index].candidate] for index in indices
        ]
        make_term = make_shape_term if isinstance(term_key, int) else make_rule
        rule_output = output + template.signed  # of two classes, only the second has a score
        terms.append(
            make_term(basis_functions, rule_output, candidates.evaluator.mappers, template.features)
        )
    return tuple(terms)
