"""The training pipeline of a rule ensemble, from typed columns to a rule set.

It draws a sample, bins it, screens its columns and evolves conditions. If short rules then classify
every row correctly, they are the result. Otherwise it fits a teacher, distills that into a few
terms, and fits their coefficients. Each stage is a function with a frozen result.
"""

from dataclasses import dataclass, field

from xcskit._utils.text import format_count
from xcskit._utils.validation import warn_input
from xcskit.rules.rule_set import RuleSet
from xcskit.rules.terms import Rule
from xcskit.tabular._binning import BinnedSample, bin_sample
from xcskit.tabular._candidates.evolve import Evolution, evolve_conditions
from xcskit.tabular._coefficients import (
    fit_coefficients,
    fit_distilled_coefficients,
    fit_sample_coefficients,
)
from xcskit.tabular._diagnostics import (
    warn_if_categories_unused,
    warn_if_opposed,
    warn_if_underfitted,
    warn_if_unmatched,
)
from xcskit.tabular._distillation.student import distill_teacher, select_terms_quickly
from xcskit.tabular._distillation.teacher import Teacher, fit_teacher
from xcskit.tabular._exact_rules import fit_exact_rules
from xcskit.tabular._params import FitContext
from xcskit.tabular._refit import refit_coefficients
from xcskit.tabular._sampling import draw_sample
from xcskit.tabular._screening import (
    Screening,
    ScreeningSummary,
    screen_columns,
    summarize_screening,
)
from xcskit.tabular._term_statistics import add_statistics
from xcskit.tabular._training_data import TrainingData, make_training_data, winsorize_targets


@dataclass(frozen=True)
class FitResult:
    """The result of the pipeline.

    Attributes:
        rule_set: The fitted model.
        trial_count: Number of trials of the evolution stage.
        screening_summary: The result of the screening stage.
        interrupt: If Ctrl-C ended the search early, the exception, for the caller to raise.
    """

    rule_set: RuleSet
    trial_count: int = 0
    screening_summary: ScreeningSummary = field(default_factory=ScreeningSummary.make_empty)
    interrupt: KeyboardInterrupt | None = None


@dataclass(frozen=True)
class _SearchResult:
    """Either `exact_rules`, or a `teacher` and its distilled `terms`, or neither.

    After an `interrupt`, there may be `terms` without a teacher.
    """

    trial_count: int
    exact_rules: RuleSet | None = None
    teacher: Teacher | None = None
    terms: tuple[Rule, ...] = ()
    interrupt: KeyboardInterrupt | None = None


def fit_rule_set(data: TrainingData, context: FitContext) -> FitResult:
    """Search for terms on a sample of `data`, and fit their coefficients."""
    sample = draw_sample(data, context.rng)
    binned = bin_sample(data.table, sample, context.constraints, context.params.min_support)
    result = _fit_binned(data, binned, context) if binned else fit_fixed_terms(data, context)
    if not result.interrupt:
        warn_if_categories_unused(result.rule_set, data, sample, context)
    return result


def fit_fixed_terms(data: TrainingData, context: FitContext) -> FitResult:
    """Fit only the intercepts, and the coefficients of any terms in `data.template`."""
    warn_if_unmatched(data)
    rule_set = refit_coefficients(data, context.constraints.directions)
    return FitResult(add_statistics(rule_set, data))


def _fit_binned(data: TrainingData, binned: BinnedSample, context: FitContext) -> FitResult:
    context.report_progress("screening", 0.0)
    screening = screen_columns(binned)
    search = _search_terms(data, binned, screening, context)
    summary = summarize_screening(screening, binned, data.table.features)
    can_winsorize = not (data.is_classifier or search.teacher or search.interrupt)
    if can_winsorize and (result := _fit_winsorized(data, context)):
        return FitResult(result.rule_set, search.trial_count, summary, result.interrupt)
    rule_set = search.exact_rules or _fit_searched_terms(search, data, binned, context)
    return FitResult(rule_set, search.trial_count, summary, search.interrupt)


def _search_terms(
    data: TrainingData, binned: BinnedSample, screening: Screening, context: FitContext
) -> _SearchResult:
    """Evolve conditions, and then find an exact cover or distill a teacher."""
    evolution = Evolution()
    teacher = None
    try:
        evolution = evolve_conditions(binned, screening, context)
        conditions = evolution.conditions
        if data.is_classifier:
            exact_rules = fit_exact_rules(data, binned, screening, conditions, context)
            if exact_rules:
                return _SearchResult(evolution.trial_count, exact_rules)
        teacher = fit_teacher(binned, screening, conditions, context)
        if teacher is None:
            return _SearchResult(evolution.trial_count)
        terms, interrupt = distill_teacher(
            teacher, binned, screening.interactions, conditions, data.template, context
        )
    except KeyboardInterrupt as error:
        terms = ()
        interrupt = error
    if interrupt and not terms:  # a second Ctrl-C propagates
        terms = select_terms_quickly(binned, screening, data.template, context)
    return _SearchResult(evolution.trial_count, None, teacher, terms, interrupt)


def _fit_searched_terms(
    search: _SearchResult, data: TrainingData, binned: BinnedSample, context: FitContext
) -> RuleSet:
    """Fit and measure the terms of `search`, or only the intercepts if it has none."""
    directions = context.constraints.directions
    if search.interrupt:
        rule_set = fit_sample_coefficients(search.terms, data, binned.sample, directions)
        return add_statistics(rule_set, data, binned.sample)
    if search.teacher:
        teacher_model = search.teacher.model
        context.report_progress("fitting coefficients", 0.0)
        rule_set = fit_distilled_coefficients(
            search.terms, teacher_model, data, binned.sample, directions
        )
        if not (context.params.max_rules or context.params.max_tests):
            warn_if_underfitted(rule_set, teacher_model, data)
    else:
        rule_set = fit_coefficients(data, directions)
    warn_if_opposed(rule_set, binned, directions)
    return add_statistics(rule_set, data, binned.sample)


def _fit_winsorized(data: TrainingData, context: FitContext) -> FitResult | None:
    """Run the pipeline again with outlying targets clipped.

    Return None if it finds no terms and is not interrupted.
    """
    targets, is_outlier = winsorize_targets(data.targets)
    if not is_outlier.any():
        return None
    winsorized_data = make_training_data(
        data.table, data.template, targets, data.weights, subject_ids=data.subject_ids
    )
    result = fit_rule_set(winsorized_data, context)
    if not (result.rule_set or result.interrupt):
        return None
    warn_input(
        f"Outlying targets such as {data.targets[is_outlier][0]:g}, in "
        f"{format_count(int(is_outlier.sum()), 'row')}, masked every effect. The terms are fitted "
        "to winsorized targets, so they predict typical rows and not the mean."
    )
    return result
