"""Extraction of a population's reliable classifiers as the rules of a `Function`."""

from collections.abc import Mapping
from typing import Protocol, runtime_checkable

import numpy as np

from xcskit._utils.typing import FloatArray, IntArray
from xcskit.dsl.ast import Tree
from xcskit.dsl.clauses import Clause
from xcskit.dsl.function import Function, FunctionMetadata
from xcskit.dsl.parameters import SINGLE_BIT_STRING
from xcskit.dsl.simplify import compute_complexity
from xcskit.dsl.types import has_value
from xcskit.dsl.vm.symbol_table import MAX_CONDITION_BITS
from xcskit.exceptions import InputError
from xcskit.lcs.engine.learner import Learner
from xcskit.lcs.engine.state import find_component

_MAX_RULE_COUNT = 500
_PRIOR_EXPERIENCE = 5  # in a ranking, a prediction with this much experience is shrunk by half


@runtime_checkable
class _SymbolicCondition(Protocol):
    def get_trees(self, slot: int) -> tuple[Tree, ...]:
        """Return Boolean trees whose conjunction is true exactly where `slot` matches."""


@runtime_checkable
class _SymbolicAction(Protocol):
    def get_tree(self, slot: int) -> Tree:
        """Return a tree that computes the action of `slot`."""


@runtime_checkable
class _ConstantPrediction(Protocol):
    @property
    def means(self) -> FloatArray:
        """The prediction of each slot, of shape (capacity, output_count)."""


def list_reliable_rules(
    learner: Learner, min_fitness: float = 0.0, top_count: int = 0
) -> list[Clause]:
    """Return the experienced, accurate classifiers that predict the maximum payoff, as rules.

    Accuracy is not sufficient, because a classifier that is always wrong accurately predicts 0.

    Args:
        learner: A learner with symbolic conditions and actions, and constant predictions.
        min_fitness: The minimum fitness of a reliable classifier.
        top_count: If positive, return instead this many of the classifiers with the highest
            predictions, discounted for lack of experience, whether or not they are reliable.

    Returns:
        Distinct rules, sorted by the number of conditions and then the complexity of the action.

    Raises:
        InputError: If the learner's classifiers cannot be expressed as rules.
    """
    # mypy mistakes passing a protocol class for instantiating it.
    condition = find_component(learner, _SymbolicCondition)  # type: ignore[type-abstract]
    action = find_component(learner, _SymbolicAction)  # type: ignore[type-abstract]
    prediction = learner.prediction
    if condition is None or action is None or not isinstance(prediction, _ConstantPrediction):
        raise InputError(
            "only a `system` such as xcs, xcscfa, xcscfc or xcscf2 can be converted to a function: "
            "it requires Ternary or FragmentCondition conditions, Discrete or FragmentAction "
            "actions, and Constant predictions"
        )
    payoffs = prediction.means[:, 0]
    if top_count:
        slots = _rank_slots(learner, payoffs)[:top_count]
    else:
        slots = _find_reliable_slots(learner, payoffs, min_fitness)
    rules = [Clause(condition.get_trees(slot), action.get_tree(slot)) for slot in slots.tolist()]
    return sorted(
        dict.fromkeys(rules),
        key=lambda rule: (len(rule.conditions), compute_complexity(rule.action)),
    )


def _find_reliable_slots(learner: Learner, payoffs: FloatArray, min_fitness: float) -> IntArray:
    stats = learner.population.stats
    settings = learner.settings
    return np.flatnonzero(
        (stats["numerosity"] > 0)
        & (stats["experience"] > settings.subsumption_experience)
        & (stats["error"] < settings.error_threshold)
        & (stats["fitness"] >= min_fitness)
        & (payoffs > 1 - settings.error_threshold)
    )


def _rank_slots(learner: Learner, payoffs: FloatArray) -> IntArray:
    """Return the live slots in descending order of prediction, shrunk towards 0."""
    slots = learner.population.get_live_slots()
    experience = learner.population.stats["experience"][slots]
    confidence = experience / (experience + _PRIOR_EXPERIENCE)
    return slots[np.argsort(-payoffs[slots] * confidence)]


def find_greedy_cover(
    inputs_by_rule: Mapping[Clause, set[int]], input_count: int, max_rules: int
) -> tuple[Clause, ...] | None:
    """Select rules by the greedy algorithm for set cover.

    Args:
        inputs_by_rule: The indices of the inputs that each rule covers.
        input_count: The inputs to cover are those in range(input_count).
        max_rules: The maximum number of rules to select.

    Returns:
        The rules in order of selection, or None if they leave an input uncovered.
    """
    selected_rules: list[Clause] = []
    uncovered = set(range(input_count))
    while uncovered and inputs_by_rule and len(selected_rules) < max_rules:
        best_rule = max(inputs_by_rule, key=lambda rule: len(inputs_by_rule[rule] & uncovered))
        selected_rules.append(best_rule)
        uncovered -= inputs_by_rule[best_rule]
    return None if uncovered else tuple(selected_rules)


def extract_function(learner: Learner, name: str, width: int) -> Function:
    """Return a function made of the reliable classifiers that have at least the mean fitness.

    Args:
        learner: A trained learner, as for `list_reliable_rules`.
        name: The name of the function.
        width: The number of input bits. Up to MAX_CONDITION_BITS, redundant rules are dropped.

    Raises:
        InputError: If the learner has no reliable classifier, or none that can be a rule.
    """
    totals = learner.population.totals
    classifier_count = len(learner.population.get_live_slots())
    mean_fitness = totals.fitness / max(classifier_count, 1)
    rules = tuple(list_reliable_rules(learner, mean_fitness)[:_MAX_RULE_COUNT])
    if not rules:
        raise InputError(
            f"the agent has no reliable rules after {totals.time:,} steps; train it for longer"
        )
    result_type = rules[0].action.result
    if width <= MAX_CONDITION_BITS:
        input_count = 1 << width
        inputs_by_rule = {rule: _find_covered_inputs(rule, width) for rule in rules}
        rules = find_greedy_cover(inputs_by_rule, input_count, input_count) or rules
    metadata = FunctionMetadata(int(totals.time), checked_lengths=(width,))
    return Function(name, SINGLE_BIT_STRING, result_type, rules, metadata)


def _find_covered_inputs(rule: Clause, width: int) -> set[int]:
    """Return the bit strings of length `width`, as integers, for which `rule` has an output."""
    function = Function("", SINGLE_BIT_STRING, rule.action.result, (rule,))
    return {value for value in range(1 << width) if has_value(function.run((value, width)))}
