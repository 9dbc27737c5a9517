"""The order of the search: enumeration by size, interleaved with the specialized strategies.

Each strategy runs after the enumeration of the size at which its solutions are about as simple.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from xcskit.dsl.ast import Tree, iter_callees
from xcskit.dsl.clauses import Rules, list_rule_subtrees, make_unconditional_rule
from xcskit.dsl.function import Function, FunctionMetadata
from xcskit.dsl.primitives.higher_order import Loop
from xcskit.dsl.types import Type
from xcskit.synthesis.enumerative.enumerator import Enumerator
from xcskit.synthesis.enumerative.terminals import TerminalSet
from xcskit.synthesis.helper_functions import extract_helper_functions
from xcskit.synthesis.search_space import MAX_UNLABELED_INPUTS, SearchSpace
from xcskit.synthesis.strategies.automata import iter_automata
from xcskit.synthesis.strategies.bitvector import iter_bitvector_formulas
from xcskit.synthesis.strategies.constants import (
    iter_linear_fits,
    iter_remainder_tests,
    make_lookup_table,
)
from xcskit.synthesis.strategies.decision_list import learn_decision_list
from xcskit.synthesis.strategies.gf2 import iter_affine_maps

# A new unlabeled input restarts the enumeration only while there are at most this many.
_MAX_UNLABELED_INPUTS_FOR_RESTART = 4 * MAX_UNLABELED_INPUTS
# Enumerations of these sizes, on a terminal set of up to this cost, record their best programs.
_APPROXIMATION_SIZES = (4, 6)
_MAX_APPROXIMATION_COST = 2
_APPROXIMATION_POOL_SIZE = 5000
_APPROXIMATION_COUNT = 3
_DECISION_LIST_SAMPLE_SIZE = 96  # doubled with noise
_DECISION_LIST_MAX_PROGRAMS = 60_000
_DECISION_LIST_MAX_ATTEMPTS = 8
_DECISION_LIST_TERMINAL_SETS = 2
_NOISY_LINEAR_FITS = 4  # pairs of examples, since any one pair may have a wrong label
_LOOKUP_TABLE_WARNING = (
    "This is a lookup table of the cases in the examples, not a formula: it is undefined for "
    "other cases"
)


class Candidate(NamedTuple):
    """A function that is consistent with the training examples.

    Attributes:
        function: The function, with its generated terminals extracted as helper functions.
        size: Its node count, or the size that the search had reached if that is larger.
        is_width_specific: Whether its cases or constants were fitted to the only width in the
            examples, so that nothing supports it at other widths.
    """

    function: Function
    size: int
    is_width_specific: bool = False


type Strategy = Callable[[SearchSpace], Iterator[Candidate]]


def iter_candidates_of_size(space: SearchSpace, size: int) -> Iterator[Candidate]:
    """Yield the candidates of the enumeration and the strategies that are scheduled at `size`."""
    for scheduled_size, add_terminals in _TERMINAL_SCHEDULE:
        if scheduled_size == size:
            add_terminals(space)
    for terminal_set in sorted(space.terminal_sets, key=lambda terminal_set: terminal_set.cost):
        if 0 < size - terminal_set.cost <= terminal_set.max_size:
            yield from _enumerate_programs(space, terminal_set, size - terminal_set.cost)
    schedule = _BIT_STRING_SCHEDULE if space.problem.bit_string_parameters else _NUMERIC_SCHEDULE
    for scheduled_size, strategy in (*schedule, *_COMMON_SCHEDULE):
        if scheduled_size == size:
            for candidate in strategy(space):
                yield candidate._replace(size=max(candidate.size, size))


def _enumerate_programs(
    space: SearchSpace, terminal_set: TerminalSet, size: int
) -> Iterator[Candidate]:
    """Yield the consistent programs of `size` nodes over `terminal_set`.

    A program that is correct only on the sample may have pruned a correct one with the same values
    there, so the enumeration restarts whenever the sample has grown.
    """
    state = space.state
    tried_trees: set[Tree] = set()
    has_sample_grown = True
    while has_sample_grown:
        has_sample_grown = False
        enumerator = space.make_enumerator(terminal_set, size)
        for tree in enumerator.iter_solutions(size):
            if tree in tried_trees:
                continue
            tried_trees.add(tree)
            rules = make_unconditional_rule(tree)
            unlabeled_count = len(state.unlabeled_inputs)
            if state.try_rules(rules):
                rewritten = extract_helper_functions(rules, terminal_set.terminals, space.problem)
                # The caller may add examples or unlabeled inputs before it resumes.
                yield Candidate(space.problem.make_function(rewritten), size + terminal_set.cost)
            if not has_sample_grown:
                has_new_input = (
                    unlabeled_count
                    < len(state.unlabeled_inputs)
                    <= _MAX_UNLABELED_INPUTS_FOR_RESTART
                )
                has_sample_grown = space.add_counterexample(rules) or has_new_input
        if size in _APPROXIMATION_SIZES and terminal_set.cost <= _MAX_APPROXIMATION_COST:
            _record_approximations(enumerator)
        del enumerator  # two program banks at once could exceed the memory limit


def _record_approximations(enumerator: Enumerator) -> None:
    """Record the stored programs that are correct on the most examples of the sample."""
    programs = enumerator.list_output_programs()[:_APPROXIMATION_POOL_SIZE]
    correct_counts = enumerator.compute_correct_mask(programs).sum(axis=1)
    for index in (-correct_counts).argsort(kind="stable")[:_APPROXIMATION_COUNT]:
        tree = enumerator.build_tree(programs[index])
        enumerator.state.record_rules(make_unconditional_rule(tree))


def _make_candidate(space: SearchSpace, rules: Rules, has_fitted_constants: bool) -> Candidate:
    """Wrap the `rules` of a strategy, which may use the terminals of any terminal set."""
    problem = space.problem
    helper_names: dict[Tree, str] = {}
    for terminal_set in space.terminal_sets:
        helper_names |= terminal_set.terminals
    return Candidate(
        problem.make_function(extract_helper_functions(rules, helper_names, problem)),
        size=len(list_rule_subtrees(rules)),
        is_width_specific=has_fitted_constants and len(problem.widths) == 1,
    )


def _filter_consistent(
    space: SearchSpace, proposals: Iterable[Rules], has_fitted_constants: bool = False
) -> Iterator[Candidate]:
    """Yield a candidate for each of the `proposals` that is consistent with the examples."""
    for rules in filter(space.state.try_rules, proposals):
        # A loop generalizes to other widths even if its constants were fitted.
        has_loop = any(isinstance(callee, Loop) for callee in iter_callees(rules[0].action))
        yield _make_candidate(space, rules, has_fitted_constants and not has_loop)


def _search_linear_fits(space: SearchSpace) -> Iterator[Candidate]:
    """Fit a linear function of a numeric feature, or for a Boolean output, a remainder test."""
    problem = space.problem
    result_type = problem.signature.result
    if result_type in (Type.INT, Type.REAL):
        max_fits = _NOISY_LINEAR_FITS if problem.noise else 1
        for feature in space.iter_numeric_features():
            trees = iter_linear_fits(feature, space.state.examples, max_fits)
            yield from _filter_consistent(space, map(make_unconditional_rule, trees))
    elif result_type is Type.BOOL and not problem.noise and problem.has_primitives("modulo"):
        for feature in space.iter_numeric_features():
            trees = iter_remainder_tests(feature, space.state.examples)
            yield from _filter_consistent(space, map(make_unconditional_rule, trees))


def _search_decision_lists(
    space: SearchSpace, max_size: int, use_thresholds: bool
) -> Iterator[Candidate]:
    """Learn decision lists whose conditions and terms have up to `max_size` nodes."""
    problem = space.problem
    if problem.signature.result is Type.BOOL and not use_thresholds:
        return
    sample_size = 2 * _DECISION_LIST_SAMPLE_SIZE if problem.noise else _DECISION_LIST_SAMPLE_SIZE
    constants = space.inferred_constants
    low_cost_sets = [terminal_set for terminal_set in space.terminal_sets if terminal_set.cost <= 1]
    for low_cost_set in low_cost_sets[:_DECISION_LIST_TERMINAL_SETS]:
        terminal_set = TerminalSet(low_cost_set.cost, low_cost_set.terminals | constants, max_size)
        with space.restore_counterexamples():
            for _ in range(_DECISION_LIST_MAX_ATTEMPTS):
                enumerator = space.make_enumerator(
                    terminal_set, max_size, sample_size, _DECISION_LIST_MAX_PROGRAMS
                )
                if not (rules := learn_decision_list(enumerator, max_size, use_thresholds)):
                    break
                uses_constants = any(node in constants for node in list_rule_subtrees(rules))
                yield from _filter_consistent(space, [rules], use_thresholds or uses_constants)
                if not space.add_counterexample(rules):
                    break


def _search_bitvector_formulas(space: SearchSpace, budget_level: int) -> Iterator[Candidate]:
    proposals = iter_bitvector_formulas(space.state, space.terminal_sets, budget_level)
    return _filter_consistent(space, proposals)


def _search_affine_maps(space: SearchSpace) -> Iterator[Candidate]:
    return _filter_consistent(space, iter_affine_maps(space.state), has_fitted_constants=True)


def _search_automata(space: SearchSpace, state_counts: Iterable[int]) -> Iterator[Candidate]:
    for state_count in state_counts:
        yield from _filter_consistent(space, iter_automata(space.state, state_count))


def _search_lookup_tables(space: SearchSpace) -> Iterator[Candidate]:
    """Tabulate the output by the value of a numeric feature. This is the last resort."""
    if space.problem.noise:
        return
    state = space.state
    metadata = FunctionMetadata(warnings=(_LOOKUP_TABLE_WARNING,))
    for feature in space.iter_numeric_features():
        tabulated_count = 0
        while tabulated_count < len(state.examples):  # the caller may add a counterexample
            tabulated_count = len(state.examples)
            if rules := make_lookup_table(feature, state.examples, space.problem.signature.result):
                candidate = _make_candidate(space, rules, has_fitted_constants=True)
                yield candidate._replace(function=replace(candidate.function, metadata=metadata))


# These terminals are costly to generate, so they are added once the smallest programs have failed.
_TERMINAL_SCHEDULE: tuple[tuple[int, Callable[[SearchSpace], None]], ...] = (
    (3, SearchSpace.add_loop_terminals),
    (4, SearchSpace.add_constant_terminals),
)
# Strategies of one size run in table order, those of `_COMMON_SCHEDULE` last.
_BIT_STRING_SCHEDULE: tuple[tuple[int, Strategy], ...] = (
    (5, partial(_search_decision_lists, max_size=3, use_thresholds=False)),
    (6, _search_linear_fits),
    (6, partial(_search_decision_lists, max_size=5, use_thresholds=False)),
)
# A function of numbers is more likely to be linear or to have thresholds.
_NUMERIC_SCHEDULE: tuple[tuple[int, Strategy], ...] = (
    (3, _search_linear_fits),
    (3, partial(_search_decision_lists, max_size=3, use_thresholds=True)),
    (4, partial(_search_decision_lists, max_size=4, use_thresholds=True)),
    (5, _search_linear_fits),
    (5, partial(_search_decision_lists, max_size=5, use_thresholds=True)),
)
_COMMON_SCHEDULE: tuple[tuple[int, Strategy], ...] = (
    (5, partial(_search_bitvector_formulas, budget_level=0)),
    (6, _search_affine_maps),
    (6, partial(_search_automata, state_counts=(2, 3, 4, 5))),
    (7, partial(_search_bitvector_formulas, budget_level=1)),
    (7, partial(_search_decision_lists, max_size=4, use_thresholds=True)),
    (7, _search_lookup_tables),
    (8, partial(_search_bitvector_formulas, budget_level=2)),
    (8, partial(_search_automata, state_counts=(6,))),
)
