"""Short decision lists, learned by sequential covering where no single term fits the examples.

A rule has a condition and a term. A condition is a small Boolean program, or a comparison of a
numeric program with a fitted threshold.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from xcskit._utils.typing import BoolArray, FloatArray
from xcskit.dsl.ast import Constant, Tree, is_call, make_call, make_evaluator
from xcskit.dsl.clauses import Clause, Rules, make_unconditional_rule
from xcskit.dsl.types import Type
from xcskit.synthesis.enumerative.enumerator import Enumerator
from xcskit.synthesis.state import SearchState
from xcskit.synthesis.strategies.constants import find_shortest_decimal

_MAX_RULES = 4
_TERM_POOL_SIZE = 50_000  # the programs from which terms are selected
_ACCURATE_TERM_COUNT = 20  # the terms that are selected for their accuracy
_COVERING_TERM_COUNT = 20  # the terms that are selected to cover the remaining examples
_MIN_CONSTANT_SUPPORT = 3  # an output that is this frequent becomes a constant term
_REDUNDANCY_PENALTY = 99  # for a term that covers no new example
_MAX_BOOLEAN_PROGRAMS = 6000
_MAX_NUMERIC_PROGRAMS = 1500
_BOOLEAN_PROGRAMS_PER_STEP = 20  # they are scored by a matrix product
_MAX_THRESHOLD_TERMS = 6  # the terms that are tried with a threshold
_THRESHOLD_SIZE = 3  # the nodes that a threshold counts as
_NODE_PENALTY = 0.6  # the examples that a rule must cover per node
_NOISY_LOSS_MARGIN = 2  # with noise, a cutoff this close to the best loss is as plausible


class _Threshold(NamedTuple):
    """The condition that `feature` is above or below `cutoff`."""

    feature: Tree
    is_above: bool
    cutoff: Fraction
    is_inclusive: bool = False

    def build_tree(self) -> Tree:
        comparison = "at_least" if self.is_inclusive else "greater"
        cutoff = Constant.from_value(self.cutoff)
        if self.is_above:
            return make_call(comparison, self.feature, cutoff)
        return make_call(comparison, cutoff, self.feature)


class _Rule(NamedTuple):
    condition: Tree | _Threshold | None  # None for the default rule
    term: Tree


class _Terms(NamedTuple):
    trees: list[Tree]
    is_correct: BoolArray  # shape (term_count, example_count)
    sizes: FloatArray


class _ScoredRule(NamedTuple):
    score: float
    condition: Tree | _Threshold
    match_mask: BoolArray  # the examples that satisfy the condition
    term_index: int


def learn_decision_list(enumerator: Enumerator, max_size: int, use_thresholds: bool) -> Rules:
    """Return up to four rules that fit the sample of `enumerator`, or no rules if none are found.

    Args:
        enumerator: Supplies the sample, and the programs for the conditions and terms.
        max_size: The maximum number of nodes in a condition or a term.
        use_thresholds: Whether conditions may compare a number with a fitted threshold.
    """
    noise = enumerator.state.problem.noise
    example_count = len(enumerator.sample)
    terms = _select_terms(enumerator, max_size)
    term_penalties = _NODE_PENALTY * terms.sizes
    # The number of correct outputs that offset one error.
    error_penalty = (1 - noise) / noise / 2 if noise else example_count
    conditions = _Conditions(enumerator, max_size, use_thresholds)
    is_uncovered = np.ones(example_count, bool)
    rules: list[_Rule] = []
    while len(rules) < _MAX_RULES and terms.trees:
        gains = np.where(terms.is_correct, 1.0, -error_penalty) * is_uncovered
        default_scores = gains.sum(axis=1) - term_penalties
        default_index = int(default_scores.argmax())
        best_rule = conditions.find_best_rule(gains, term_penalties)
        best_score = best_rule.score if best_rule else 0.0
        is_default_exact = not (is_uncovered & ~terms.is_correct[default_index]).any()
        is_rest_noise = noise and rules and best_score < default_scores[default_index] + 1
        if is_default_exact or is_rest_noise:
            rules.append(_Rule(None, terms.trees[default_index]))
            return _finalize_rules(rules, enumerator.state)
        if best_rule is None:
            break
        rules.append(_Rule(best_rule.condition, terms.trees[best_rule.term_index]))
        is_uncovered &= ~best_rule.match_mask
    return ()


def _select_terms(enumerator: Enumerator, max_size: int) -> _Terms:
    """Select the most accurate terms, and then a greedy cover of the examples that those miss."""
    result_type = enumerator.state.problem.signature.result
    outputs = [example.y for example in enumerator.sample]
    constants = [
        Constant(output, result_type)
        for output, count in Counter(outputs).items()
        if count >= _MIN_CONSTANT_SUPPORT
    ]
    programs = []
    if result_type is not Type.BOOL:
        programs = enumerator.list_output_programs(max_size)[:_TERM_POOL_SIZE]
    constant_rows = [[output == constant.pair for output in outputs] for constant in constants]
    constant_mask = np.array(constant_rows, bool).reshape(-1, len(outputs))
    is_correct = np.vstack([constant_mask, enumerator.compute_correct_mask(programs)])
    sizes = np.concatenate([np.ones(len(constants)), enumerator.get_program_sizes()[programs]])
    correct_counts = is_correct.sum(axis=1)
    penalties = _NODE_PENALTY * sizes

    selected = np.argsort(penalties - correct_counts, kind="stable")[:_ACCURATE_TERM_COUNT].tolist()
    for _ in range(_COVERING_TERM_COUNT):
        is_uncovered = ~is_correct[selected].any(axis=0)
        new_counts = is_correct[:, is_uncovered].sum(axis=1)
        if not new_counts.any():
            break
        scores = new_counts + correct_counts / 4 - penalties
        scores -= _REDUNDANCY_PENALTY * (new_counts == 0)
        selected.append(int(scores.argmax()))

    def build_term(index: int) -> Tree:
        if index < len(constants):
            return constants[index]
        return enumerator.build_tree(programs[index - len(constants)])

    return _Terms(list(map(build_term, selected)), is_correct[selected], sizes[selected])


class _Conditions:
    """The candidate conditions on a sample: Boolean programs, and thresholds on numeric ones."""

    def __init__(self, enumerator: Enumerator, max_size: int, use_thresholds: bool) -> None:
        example_count = len(enumerator.sample)
        self._enumerator = enumerator
        self._booleans = enumerator.list_programs(Type.BOOL, max_size)[:_MAX_BOOLEAN_PROGRAMS]
        max_features = _MAX_NUMERIC_PROGRAMS if use_thresholds else 0
        self._features = enumerator.list_programs(Type.INT, max_size)[:max_features]
        self._sizes = enumerator.get_program_sizes()
        boolean_values = enumerator.read_compact_values(self._booleans)[:, :example_count, 0]
        self._boolean_values = boolean_values.astype(np.float32)
        self._feature_values = enumerator.read_float_values(self._features)[:, :example_count]
        self._sort_order = np.argsort(self._feature_values, axis=1)
        sorted_values = np.take_along_axis(self._feature_values, self._sort_order, 1)
        self._is_split_point = np.diff(sorted_values, axis=1) > 0

    def find_best_rule(self, gains: FloatArray, term_penalties: FloatArray) -> _ScoredRule | None:
        """Return the condition and term with the highest score, or None if no score is positive.

        Args:
            gains: The gain from applying each term to each example, shape (terms, examples).
            term_penalties: The size penalty of each term.
        """
        steps_per_gain = len(self._booleans) // _BOOLEAN_PROGRAMS_PER_STEP + len(self._features)
        self._enumerator.state.budget.charge_steps(gains.size * steps_per_gain)
        rules = [
            *self._iter_boolean_rules(gains, term_penalties),
            *self._iter_threshold_rules(gains, term_penalties),
        ]
        useful_rules = [rule for rule in rules if rule.score > 0]
        return max(useful_rules, key=lambda rule: rule.score, default=None)

    def _iter_boolean_rules(
        self, gains: FloatArray, term_penalties: FloatArray
    ) -> Iterator[_ScoredRule]:
        """Yield the best rule with a Boolean program, and the best with a negated one."""
        if not self._booleans:
            return
        true_gains = self._boolean_values @ gains.T.astype(np.float32)
        for is_negated in (False, True):
            matched_gains = gains.sum(axis=1) - true_gains if is_negated else true_gains
            negation_size = 0.5 if is_negated else 0.0
            scores = matched_gains - term_penalties
            scores -= _NODE_PENALTY * (self._sizes[self._booleans, None] + negation_size)
            row, term_index = map(int, np.unravel_index(scores.argmax(), scores.shape))
            condition = self._enumerator.build_tree(self._booleans[row])
            if is_negated:
                condition = make_call("negate", condition)
            match_mask = self._boolean_values[row] != is_negated
            yield _ScoredRule(scores[row, term_index], condition, match_mask, term_index)

    def _iter_threshold_rules(
        self, gains: FloatArray, term_penalties: FloatArray
    ) -> Iterator[_ScoredRule]:
        """Yield the best lower and upper threshold for each of the first terms."""
        if not self._features:
            return
        total_gains = gains.sum(axis=1)
        condition_penalties = _NODE_PENALTY * (self._sizes[self._features, None] + _THRESHOLD_SIZE)
        for term_index in range(min(len(gains), _MAX_THRESHOLD_TERMS)):
            gains_below = np.cumsum(gains[term_index][self._sort_order], axis=1)[:, :-1]
            for is_above in (True, False):
                matched_gains = total_gains[term_index] - gains_below if is_above else gains_below
                scores = np.where(self._is_split_point, matched_gains, -np.inf)
                scores -= term_penalties[term_index] + condition_penalties
                row, rank = map(int, np.unravel_index(scores.argmax(), scores.shape))
                cutoff = self._feature_values[row, self._sort_order[row, rank]]
                feature = self._enumerator.build_tree(self._features[row])
                threshold = _Threshold(feature, is_above, Fraction(cutoff))
                match_mask = (self._feature_values[row] > cutoff) == is_above
                yield _ScoredRule(scores[row, rank], threshold, match_mask, term_index)


def _finalize_rules(sample_rules: Sequence[_Rule], state: SearchState) -> Rules:
    """Refit each threshold on all examples, backward and then forward, and return clauses."""
    rules = list(sample_rules)
    for index in [*reversed(range(len(rules))), *range(1, len(rules))]:
        condition, term = rules[index]
        if isinstance(condition, _Threshold):
            rules[index] = _Rule(_refit_threshold(condition, rules, index, state), term)
    clauses = _make_clauses(rules)
    if state.problem.signature.result is Type.BOOL and len(clauses) > 1:
        return make_unconditional_rule(_merge_boolean_clauses(clauses))
    return clauses


def _refit_threshold(
    threshold: _Threshold, rules: Sequence[_Rule], index: int, state: SearchState
) -> _Threshold:
    """Move the `threshold` of `rules[index]` to the shortest decimal with the fewest errors."""
    problem = state.problem
    earlier_rules = rules[:index]
    if_matched = problem.make_function(
        _make_clauses([*earlier_rules, _Rule(None, rules[index].term)])
    )
    if_unmatched = problem.make_function(_make_clauses([*earlier_rules, *rules[index + 1 :]]))
    evaluate = make_evaluator(threshold.feature)
    is_correct = problem.signature.is_correct
    # For each value of the feature, the gain from having it above the cutoff.
    gains: Counter[Fraction] = Counter()
    for example in state.examples:
        gain = is_correct(if_matched, example) - is_correct(if_unmatched, example)
        if gain and (value := evaluate(example.x))[1] > 0:
            gains[Fraction(*value)] += gain if threshold.is_above else -gain
    values = sorted(gains, key=float)
    if len(values) < 2:
        return threshold
    losses = np.cumsum([gains[value] for value in values])[:-1]
    margin = _NOISY_LOSS_MARGIN if problem.noise else 0
    best_ranks = np.flatnonzero(losses <= losses.min() + margin)
    low = values[best_ranks[0]]
    high = values[best_ranks[-1] + 1]
    cutoff = find_shortest_decimal(low, high)
    matched_bound = high if threshold.is_above else low
    return threshold._replace(cutoff=cutoff, is_inclusive=cutoff == matched_bound)


def _make_clauses(rules: Sequence[_Rule]) -> Rules:
    clauses = []
    for condition, term in rules:
        if isinstance(condition, _Threshold):
            condition = condition.build_tree()
        clauses.append(Clause(() if condition is None else (condition,), term))
    return tuple(clauses)


def _merge_boolean_clauses(clauses: Rules) -> Tree:
    """Return one Boolean formula for two or more clauses whose terms are True or False."""
    condition = clauses[0].conditions[0]
    returns_true = clauses[0].action == Constant.from_value(True)
    if not returns_true:
        condition = _negate_condition(condition)
    if len(clauses) == 2:  # the default clause has the opposite term
        return condition
    connective = "either" if returns_true else "both"
    return make_call(connective, condition, _merge_boolean_clauses(clauses[1:]))


def _negate_condition(condition: Tree) -> Tree:
    if is_call(condition, "greater", "at_least"):
        complement = "at_least" if condition.callee.name == "greater" else "greater"
        return make_call(complement, *reversed(condition.arguments))
    if is_call(condition, "negate"):
        return condition.arguments[0]
    return make_call("negate", condition)
