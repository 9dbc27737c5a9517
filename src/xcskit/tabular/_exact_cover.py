"""The exact cover stage: rules with no training error, by sequential covering (Fürnkranz, 1999).

Any labels can be memorized, so a cover is accepted only if its description length (Rissanen, 1978)
is well below that of the labels. All lengths are in nats.
"""

import functools
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from xcskit._utils.typing import BoolArray, FloatArray, IntArray
from xcskit.tabular._binning import BinMapper, BinnedSample
from xcskit.tabular._candidates.basis import BasisFunction, ConditionEvaluator
from xcskit.tabular._candidates.local_search import MAX_PREDICATES, GainParams
from xcskit.tabular._conditions import (
    Condition,
    count_bounds,
    make_predicate,
    make_value_mask,
    restrict_conditions,
)
from xcskit.tabular._interactions import LEVEL_COUNT
from xcskit.tabular._params import MAX_RULES, FitContext
from xcskit.tabular._screening import Screening
from xcskit.tabular._subjects import find_varied_groups

_MAX_DESCRIPTION_LENGTH_RATIO = 0.45  # of the rules to the labels
_MIN_COMPRESSION = 3.5  # by which the rules must be shorter than the labels
_MAX_WEAK_RULES = 3  # rules that are longer than the labels of the rows that they cover
_MIN_LABEL_LENGTH = 0.7  # credited for each covered row: about one bit
_MAX_PERMUTED_CLASSES = 3  # every order of this many classes is tried
_MAX_PERMUTED_ROWS = 10_000
_MAX_DISCRETE_THRESHOLDS = 8  # a column with more is continuous
_COLUMN_PRIOR_COUNT = 2  # in the adaptive code for the columns of the predicates
_SOFT_PENALTIES = (1.0, 6.0)  # for matching a row of another class, relative to a covered row
# With a negligible hessian the gain depends only on the net count of rows, and costs break ties.
_COVERAGE_HESSIAN = 1e-9
_COVERAGE_PARAMS = GainParams(
    ridge=1.0, total_hessian=1.0, allows_negative=False, predicate_cost=1e-2, choice_weight=1e-3
)


class CoverRule(NamedTuple):
    """A condition, and the index of the class that it predicts."""

    condition: Condition
    label: int


class _PureConditions(NamedTuple):
    """Evolved conditions that match only rows of one class."""

    conditions: list[Condition]
    match_masks: BoolArray  # (condition_count, row_count)


@dataclass(frozen=True)
class _CoverProblem:
    evaluator: ConditionEvaluator
    labels: IntArray
    independent_fraction: float  # of the labels; a subject with a constant label counts once
    pure_conditions: Mapping[int, _PureConditions]  # by class
    address_columns: Sequence[int]  # high-degree columns of few values
    max_rules: int
    on_rule: Callable[[], object]

    @functools.cached_property
    def label_lengths(self) -> FloatArray:
        """The description length of one label of each class."""
        frequencies = np.bincount(self.labels).clip(1) / len(self.labels)
        return -self.independent_fraction * np.log(frequencies)

    @functools.cached_property
    def total_label_length(self) -> float:
        return float(np.bincount(self.labels) @ self.label_lengths)

    def compute_covered_rows(self, rule: CoverRule) -> BoolArray:
        """Return whether `rule` matches each row and predicts its class."""
        return self.evaluator.compute_match_mask(rule.condition) & (self.labels == rule.label)


def find_exact_cover(
    binned: BinnedSample,
    screening: Screening,
    evolved_conditions: Sequence[Condition],
    rows: IntArray,
    context: FitContext,
) -> list[CoverRule] | None:
    """Search for a short decision list that classifies `rows` of the sample without error.

    Args:
        binned: A sample whose targets are classes.
        screening: The columns to use.
        evolved_conditions: Starting points for the local search.
        rows: Indices of rows of the sample.
        context: The parameters of the fit.

    Returns:
        Rules for all the classes but one, grouped by class. The first rule that matches a row
        predicts it. If there is no such list that compresses the labels, None.
    """
    targets = binned.sample.loss.targets[:, rows]
    labels = targets.argmax(axis=0) if len(targets) > 1 else targets[0].astype(int)
    max_predicates = context.params.max_tests or MAX_PREDICATES
    evaluator = ConditionEvaluator(
        binned, rows, screening.columns, context.constraints, max_predicates
    )
    columns = evaluator.columns
    usable_conditions = restrict_conditions(evolved_conditions, columns)
    problem = _CoverProblem(
        evaluator,
        labels,
        independent_fraction=_compute_independent_fraction(binned.sample.subject_ids, rows, labels),
        pure_conditions=_find_pure_conditions(evaluator, labels, usable_conditions),
        address_columns=[
            columns.index(column)
            for column in screening.interactions.high_degree_columns
            if binned.bin_counts[column] <= LEVEL_COUNT
        ],
        max_rules=context.params.max_rules or MAX_RULES,
        on_rule=functools.partial(context.report_progress, "compacting", 0.1),
    )
    rules = _find_shortest_cover(problem)
    if not rules:
        return None
    return [
        CoverRule(tuple((columns[index], excluded) for index, excluded in condition), label)
        for condition, label in rules
    ]


def compute_description_length(rules: Sequence[CoverRule], mappers: Sequence[BinMapper]) -> float:
    """Return the length of the predicates of `rules`. A column costs less each time it is used."""
    use_counts = Counter[int]()
    length = 0.0
    for column, excluded in itertools.chain.from_iterable(rule.condition for rule in rules):
        smoothed_count = use_counts[column] + _COLUMN_PRIOR_COUNT / len(mappers)
        length -= math.log(smoothed_count / (use_counts.total() + _COLUMN_PRIOR_COUNT))
        use_counts[column] += 1
        bin_count = mappers[column].bin_count
        if mappers[column].is_ordered:
            choice_count = count_bounds(excluded, bin_count)
            option_count = max(2 * (bin_count - 1), 2)  # each threshold, as a lower or upper bound
        else:
            excluded_count = (excluded & make_value_mask(bin_count)).bit_count()
            choice_count = min(excluded_count, bin_count - excluded_count)
            option_count = bin_count
        length += max(choice_count, 1) * math.log(option_count)
    return length


def _compute_independent_fraction(
    subject_ids: IntArray | None, rows: IntArray, labels: IntArray
) -> float:
    if subject_ids is None:
        return 1.0
    row_subject_ids = subject_ids[rows]
    is_varied = find_varied_groups(row_subject_ids, labels)
    constant_subject_count = len(np.unique(row_subject_ids[~is_varied]))
    return (np.count_nonzero(is_varied) + constant_subject_count) / len(rows)


def _find_pure_conditions(
    evaluator: ConditionEvaluator, labels: IntArray, conditions: Iterator[Condition]
) -> dict[int, _PureConditions]:
    masks_by_label = defaultdict[int, dict[Condition, BoolArray]](dict)
    for condition in map(evaluator.normalize_condition, conditions):
        match_mask = evaluator.compute_match_mask(condition)
        matched_labels = labels[match_mask]
        if len(matched_labels) and (matched_labels == matched_labels[0]).all():
            masks_by_label[int(matched_labels[0])][condition] = match_mask
    return {
        label: _PureConditions(list(masks), np.array(list(masks.values())))
        for label, masks in masks_by_label.items()
    }


def _find_shortest_cover(problem: _CoverProblem) -> list[CoverRule] | None:
    """Try orders of the classes, from the rarest first. The last class needs no rules."""
    counts = np.bincount(problem.labels)
    classes = [label for label in np.argsort(counts, kind="stable").tolist() if counts[label]]
    if len(classes) < 2:
        return None
    if len(classes) <= _MAX_PERMUTED_CLASSES and len(problem.labels) <= _MAX_PERMUTED_ROWS:
        class_orders = list(itertools.permutations(classes, len(classes) - 1))
    else:
        class_orders = [tuple(classes[:-1])]
    best_rules = None
    reference_length = problem.total_label_length
    for class_order in class_orders:
        if rules := _cover_classes(problem, class_order, reference_length):
            best_rules = rules
            # A later cover must be shorter than this one.
            length = compute_description_length(rules, problem.evaluator.mappers)
            reference_length = min(reference_length, length / _MAX_DESCRIPTION_LENGTH_RATIO - 1e-6)
    return best_rules


def _cover_classes(
    problem: _CoverProblem, class_order: Sequence[int], reference_length: float
) -> list[CoverRule] | None:
    """Cover each class in turn. Return None as soon as the rules cannot compress the reference."""
    mappers = problem.evaluator.mappers
    is_first_cover = reference_length == problem.total_label_length
    max_length = reference_length - _MIN_COMPRESSION
    rules: list[CoverRule] = []
    length = 0.0
    weak_rule_count = 0
    for index, label in enumerate(class_order):
        is_uncovered = problem.labels == label
        is_negative = ~np.isin(problem.labels, class_order[: index + 1])
        label_length = max(problem.label_lengths[label], _MIN_LABEL_LENGTH)
        while is_uncovered.any():
            problem.on_rule()
            condition = _find_best_condition(problem, label, is_uncovered, is_negative)
            if condition is None:
                return None
            match_mask = problem.evaluator.compute_match_mask(condition)
            covered_count = int((match_mask & is_uncovered).sum())
            rules.append(CoverRule(condition, label))
            previous_length = length
            length = compute_description_length(rules, mappers)
            weak_rule_count += covered_count * label_length < length - previous_length
            if (
                not covered_count
                or weak_rule_count > _MAX_WEAK_RULES
                or len(rules) > problem.max_rules
            ):
                return None
            # One rule per class is exempt from the ratio, which a small table could not meet.
            is_exempt = is_first_cover and len(rules) <= len(class_order) and length < max_length
            if length > _MAX_DESCRIPTION_LENGTH_RATIO * reference_length and not is_exempt:
                return None
            is_uncovered = is_uncovered & ~match_mask
    rules = _drop_redundant_rules(problem, rules)
    is_short = compute_description_length(rules, mappers) < max_length
    return rules if is_short and not _is_overfitted(problem, rules) else None


def _find_best_condition(
    problem: _CoverProblem, label: int, is_uncovered: BoolArray, is_negative: BoolArray
) -> Condition | None:
    """Return the condition with no negative row that covers the most rows, and is the shortest."""
    evaluator = problem.evaluator
    covered_counts = {}
    for condition in _iter_refined_conditions(problem, label, is_uncovered, is_negative):
        match_mask = evaluator.compute_match_mask(condition)
        is_unconstrained = evaluator.compute_required_sign(BasisFunction(condition)) == 0
        if is_unconstrained and not match_mask[is_negative].any():
            covered_counts[condition] = (match_mask & is_uncovered).sum()
    return max(
        covered_counts,
        key=lambda condition: (covered_counts[condition], -len(condition)),
        default=None,
    )


def _iter_refined_conditions(
    problem: _CoverProblem, label: int, is_uncovered: BoolArray, is_negative: BoolArray
) -> Iterator[Condition]:
    """Yield the results of local searches from up to three starting conditions."""
    evaluator = problem.evaluator
    hessians = np.full(evaluator.row_count, _COVERAGE_HESSIAN)
    strict_penalty = float(evaluator.row_count)  # one negative row cancels all the others

    def refine_with_penalty(condition: Condition, penalty: float) -> Condition:
        is_strict = penalty > max(_SOFT_PENALTIES)
        if not (is_strict or evaluator.compute_match_mask(condition)[is_negative].any()):
            return condition
        residuals = is_uncovered - penalty * is_negative
        return evaluator.refine_condition(condition, residuals, hessians, _COVERAGE_PARAMS)

    if label in problem.pure_conditions:
        conditions, match_masks = problem.pure_conditions[label]
        best_index = int(match_masks[:, is_uncovered].sum(axis=1).argmax())
        yield refine_with_penalty(conditions[best_index], strict_penalty)
    if problem.address_columns:
        row_codes = evaluator.codes[:, is_uncovered.argmax()].tolist()
        address = tuple(
            make_predicate(column, evaluator.mappers[column].bin_count, [row_codes[column]])
            for column in problem.address_columns
        )
        yield refine_with_penalty(address, strict_penalty)
    condition: Condition = ()
    for penalty in (*_SOFT_PENALTIES, strict_penalty):
        condition = refine_with_penalty(condition, penalty)
    yield condition


def _drop_redundant_rules(problem: _CoverProblem, rules: list[CoverRule]) -> list[CoverRule]:
    """Drop, in order, each rule whose rows are all covered by the remaining rules."""
    covered_masks = [problem.compute_covered_rows(rule) for rule in rules]
    cover_counts = np.sum(covered_masks, axis=0)
    kept_rules = []
    for rule, is_covered in zip(rules, covered_masks):
        if (cover_counts[is_covered] > 1).all():
            cover_counts -= is_covered
        else:
            kept_rules.append(rule)
    return kept_rules


def _is_overfitted(problem: _CoverProblem, rules: list[CoverRule]) -> bool:
    """Return whether bounds on continuous columns may have been fitted around a few noisy rows."""
    evaluator = problem.evaluator
    covered_masks = [problem.compute_covered_rows(rule) for rule in rules]
    cover_counts = np.sum(covered_masks, axis=0)
    predicate_count = sum(len(rule.condition) for rule in rules)
    class_count = np.count_nonzero(np.bincount(problem.labels))
    max_continuous_length = _MAX_DESCRIPTION_LENGTH_RATIO / 3 * problem.total_label_length
    is_long = (
        predicate_count >= class_count
        and compute_description_length(rules, evaluator.mappers) > max_continuous_length
    )
    for (condition, _), is_covered in zip(rules, covered_masks):
        threshold_counts = [len(evaluator.mappers[column].thresholds) for column, _ in condition]
        if max(threshold_counts, default=0) <= _MAX_DISCRETE_THRESHOLDS:
            continue
        exclusive_row_count = np.count_nonzero(cover_counts[is_covered] == 1)
        if is_long or exclusive_row_count < evaluator.min_support:
            return True
        if not evaluator.has_supported_bounds(condition):
            return True
    return False
