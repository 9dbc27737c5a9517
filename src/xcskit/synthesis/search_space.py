"""The terminals and the sample on which a search enumerates programs.

Programs are compared on a small sample, which gains a counterexample whenever a program is correct
on the sample and wrong on another example. This is counterexample-guided inductive synthesis
(Solar-Lezama et al., 2006).
"""

import contextlib
import math
from collections.abc import Iterator

from xcskit.dsl.ast import Tree
from xcskit.dsl.clauses import Rules
from xcskit.dsl.examples import Example
from xcskit.dsl.primitives.axioms import AXIOMS
from xcskit.dsl.primitives.base import Callee
from xcskit.dsl.primitives.registry import ARITHMETIC
from xcskit.dsl.types import WORD_BITS, Type
from xcskit.dsl.vm.value_arrays import WIDE_BITS
from xcskit.synthesis.enumerative.enumerator import UNLIMITED_PROGRAMS, Enumerator
from xcskit.synthesis.enumerative.terminals import (
    TerminalSet,
    generate_terminal_sets,
    make_base_terminals,
)
from xcskit.synthesis.state import SearchState
from xcskit.synthesis.strategies.constants import infer_constants
from xcskit.synthesis.strategies.loops import (
    iter_counter_loops,
    iter_generated_loops,
    make_library_loops,
)

SAMPLE_SIZE = 28
_NOISY_SAMPLE_SIZE = 80
_MAX_COUNTEREXAMPLES = 36
MAX_UNLABELED_INPUTS = 12  # per enumeration
# Programs up to these sizes may use every primitive, and larger ones only the common primitives.
_FULL_LANGUAGE_SIZE = 6
_FULL_LANGUAGE_SIZE_WITH_GENERATED_TERMINALS = 4
_SMALL_TERMINAL_SET_SIZE = 5  # a terminal set with this `max_size` or less has every primitive
_COMMON_PRIMITIVES = {*AXIOMS, *ARITHMETIC}
_FEATURE_SIZE = 3  # the maximum size of a program from which constants are inferred
_MAX_SIZE_WITH_CONSTANTS = 5


class SearchSpace:
    """The terminal sets and counterexamples of one search, from which it builds enumerators.

    Attributes:
        state: The examples, caches and budget.
        problem: The problem of `state`.
        terminal_sets: The groups of generated terminals. The first is empty and has no cost.
        inferred_constants: The constants that the examples suggest, as `TerminalSet.terminals`.
    """

    def __init__(self, state: SearchState) -> None:
        self.state = state
        self.problem = state.problem
        self._base_terminals = [*make_base_terminals(self.problem), *make_library_loops(state)]
        self.terminal_sets = generate_terminal_sets(self.problem)
        self.inferred_constants: dict[Tree, str] = {}
        self._counterexamples: list[Example] = []  # newest first
        self._max_sample_bits = _choose_sample_bits(state)

    def add_loop_terminals(self) -> None:
        """Add terminal sets of generated folds, scans and counters."""
        self.terminal_sets += iter_generated_loops(self.problem)
        self.terminal_sets += iter_counter_loops(self.state)

    def add_constant_terminals(self) -> None:
        """Add a terminal set of the constants that the examples suggest, if there are any."""
        enumerator = self.make_enumerator(self.terminal_sets[0], _FEATURE_SIZE)
        self.inferred_constants = dict.fromkeys(infer_constants(enumerator, _FEATURE_SIZE), "")
        if self.inferred_constants:
            cost = 3 if self.problem.bit_string_parameters else 2
            constants = TerminalSet(cost, self.inferred_constants, _MAX_SIZE_WITH_CONSTANTS)
            self.terminal_sets.append(constants)

    def iter_numeric_features(self) -> Iterator[Tree]:
        """Return the numeric programs of up to three nodes, such as the number of ones."""
        enumerator = self.make_enumerator(self.terminal_sets[0], _FEATURE_SIZE)
        return map(enumerator.build_tree, enumerator.list_programs(Type.INT, _FEATURE_SIZE))

    def make_enumerator(
        self,
        terminal_set: TerminalSet,
        max_size: int,
        sample_size: int | None = None,
        max_programs: int = UNLIMITED_PROGRAMS,
    ) -> Enumerator:
        """Return an enumerator over the base terminals and those of `terminal_set`.

        Args:
            terminal_set: The generated terminals, each of size 1.
            max_size: The largest size that will be enumerated, which selects the primitives.
            sample_size: The number of examples besides the counterexamples, or None for the
                default. It is halved if the values are too wide for compiled code.
            max_programs: The maximum number of programs to store.
        """
        if sample_size is None:
            sample_size = _NOISY_SAMPLE_SIZE if self.problem.noise else SAMPLE_SIZE
        if self._max_sample_bits > WIDE_BITS:
            sample_size //= 2
        sample = self.state.sample_examples(sample_size, self._max_sample_bits)
        unlabeled_inputs = [
            inputs
            for inputs in reversed(self.state.unlabeled_inputs)
            if self.problem.count_required_bits(inputs) <= self._max_sample_bits
        ]
        return Enumerator(
            self.state,
            terminals=[*self._base_terminals, *((tree, 1) for tree in terminal_set.terminals)],
            callees=self._select_callees(terminal_set, max_size),
            sample=[*self._counterexamples, *sample],
            unlabeled_inputs=unlabeled_inputs[:MAX_UNLABELED_INPUTS],
            max_programs=max_programs,
        )

    def _select_callees(self, terminal_set: TerminalSet, max_size: int) -> list[Callee]:
        """Return the primitives and learned functions for programs of up to `max_size` nodes."""
        is_base_set = terminal_set.cost == 0
        full_language_size = (
            _FULL_LANGUAGE_SIZE if is_base_set else _FULL_LANGUAGE_SIZE_WITH_GENERATED_TERMINALS
        )
        has_full_language = (
            max_size <= full_language_size or terminal_set.max_size <= _SMALL_TERMINAL_SET_SIZE
        )
        callees: list[Callee] = [
            primitive
            for primitive in self.problem.primitives
            if has_full_language or primitive in _COMMON_PRIMITIVES or not primitive.is_built_in
        ]
        if is_base_set:
            callees += self.problem.toolbox.values()
        return callees

    def add_counterexample(self, rules: Rules) -> bool:
        """Add an example that `rules` get wrong to the sample, and return whether one was added.

        With noise, none is added, because its label may be wrong.
        """
        if self.problem.noise:
            return False
        for example in self.state.find_errors(rules):
            if (
                example not in self._counterexamples
                and self.problem.count_required_bits(*example) <= self._max_sample_bits
                and len(self._counterexamples) < _MAX_COUNTEREXAMPLES
            ):
                self._counterexamples.insert(0, example)
                return True
        return False

    @contextlib.contextmanager
    def restore_counterexamples(self) -> Iterator[None]:
        """Discard, at the end of the `with` block, the counterexamples that were added in it."""
        saved_counterexamples = list(self._counterexamples)
        try:
            yield
        finally:
            self._counterexamples = saved_counterexamples


def _choose_sample_bits(state: SearchState) -> float:
    """Return the narrowest integer width that holds a full sample with more than one output.

    Narrow values are many times faster, and every solution is still checked on all examples.
    """
    for max_bits in (WORD_BITS, WIDE_BITS):
        sample = state.sample_examples(SAMPLE_SIZE, max_bits)
        is_full = len(sample) >= min(SAMPLE_SIZE, len(state.examples))
        if is_full and len({example.y for example in sample}) > 1:
            return max_bits
    return math.inf
