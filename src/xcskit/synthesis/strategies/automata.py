"""Exhaustive search over small Moore machines, up to the numbering of their states.

A transition table is a flat array: `transitions[2 * state + bit]` is the next state. The initial
state is 0.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from xcskit._jit import entry_point, kernel
from xcskit._utils.typing import IntArray
from xcskit.dsl.ast import Call, Constant, Tree, make_call
from xcskit.dsl.clauses import Clause, Rules, make_unconditional_rule
from xcskit.dsl.examples import Example
from xcskit.dsl.function import Function
from xcskit.dsl.parameters import make_parameters
from xcskit.dsl.primitives.higher_order import Loop
from xcskit.dsl.types import Bits, Pair, Type
from xcskit.synthesis.noise import compute_max_errors
from xcskit.synthesis.problem import SynthesisProblem
from xcskit.synthesis.state import SearchState

_SAMPLE_SIZE = 200
_MAX_INPUT_BITS = 256
_BATCH_SIZE = 200_000  # automata between two budget charges
_STEPS_PER_AUTOMATON = 10
_NO_LABEL = -1
_BIT_OUTPUTS: list[Pair] = [(0, 1), (1, 1)]
_STATE, _BIT = make_parameters(("state", "bit"), (Type.INT, Type.BOOL))

# The results of `_search_tables`.
_EXHAUSTED = -1
_PAUSED = 0
_MATCHED = 1


class _LabeledBits(NamedTuple):
    """The examples as one sequence of bits, in reading order."""

    bits: IntArray
    labels: IntArray  # the index of the expected output after each bit, or `_NO_LABEL`
    string_ends: IntArray  # the exclusive end of each example


def iter_automata(state: SearchState, state_count: int) -> Iterator[Rules]:
    """Yield the Moore machines of `state_count` states that fit a sample of the examples.

    A machine reads its bit string forward or backward. It returns the output of its final state,
    or, as a transducer, one bit for each state that it enters.
    """
    problem = state.problem
    if problem.signature.arguments != (Type.BITS,) or not problem.has_primitives("blocks"):
        return
    sample = state.sample_examples(_SAMPLE_SIZE, _MAX_INPUT_BITS)
    examples = sorted(sample, key=lambda example: example.x[0][1])
    is_transducer = problem.signature.result is Type.BITS and all(
        example.x[0][1] == example.y[1] for example in examples
    )
    outputs = _BIT_OUTPUTS if is_transducer else list(dict.fromkeys(y for _, y in examples))
    is_applicable = not problem.noise if is_transducer else len(outputs) <= state_count
    if not (examples and is_applicable):
        return
    max_errors = compute_max_errors(len(examples), problem.noise)
    for is_reversed in (False, True):
        labeled_bits = _encode_examples(examples, outputs, is_transducer, is_reversed)
        transitions = np.zeros(2 * state_count, np.int64)
        transitions[-1] = -1  # precedes the first table
        label_counts = np.zeros((state_count, max(state_count, 2)), np.int64)
        status = _PAUSED
        while status != _EXHAUSTED:
            state.budget.charge_steps(_BATCH_SIZE * _STEPS_PER_AUTOMATON)
            status = _search_tables(
                transitions, label_counts, *labeled_bits, max_errors, _BATCH_SIZE
            )
            if status == _MATCHED:
                state_outputs = [outputs[label] for label in label_counts.argmax(axis=1)]
                yield _build_rules(
                    problem, transitions.tolist(), state_outputs, is_transducer, is_reversed
                )


def _encode_examples(
    examples: Sequence[Example], outputs: list[Pair], is_transducer: bool, is_reversed: bool
) -> _LabeledBits:
    def list_bits(string: Pair) -> list[int]:
        bits = list(map(int, str(Bits(*string))))
        return bits[::-1] if is_reversed else bits

    bits = np.array([bit for example in examples for bit in list_bits(example.x[0])], np.int8)
    string_ends = np.cumsum([example.x[0][1] for example in examples])
    if is_transducer:
        labels = np.array([bit for example in examples for bit in list_bits(example.y)])
    else:
        labels = np.full(len(bits), _NO_LABEL)
        for example, end in zip(examples, string_ends):
            if end > 0:  # the empty string, which sorts first, has no last bit
                labels[end - 1] = outputs.index(example.y)
    return _LabeledBits(bits, labels, string_ends)


@entry_point
def _search_tables(
    transitions: IntArray,
    label_counts: IntArray,
    bits: IntArray,
    labels: IntArray,
    string_ends: IntArray,
    max_errors: int,
    max_tables: int,
) -> int:
    """Advance `transitions` until it fits, no table is left, or `max_tables` have been tried."""
    for _ in range(max_tables):
        if not advance_transitions(transitions):
            return _EXHAUSTED
        if _check_table(transitions, label_counts, bits, labels, string_ends, max_errors):
            return _MATCHED
    return _PAUSED


@kernel
def advance_transitions(transitions: IntArray) -> bool:
    """Change `transitions` to the next table in lexicographic order. Return False after the last.

    It visits only the tables whose states are all reachable and numbered in breadth-first order, so
    no machine occurs under two numberings.
    """
    state_count = len(transitions) // 2
    index = len(transitions) - 1
    while index >= 0:
        max_state = 0
        for earlier_target in transitions[:index]:
            max_state = max(max_state, earlier_target)
        if transitions[index] < min(max_state + 1, state_count - 1):
            break
        transitions[index] = 0
        index -= 1
    if index < 0:
        return False
    transitions[index] += 1
    max_state = 0
    for index in range(len(transitions)):
        if index // 2 > max_state:  # the state is unreachable, so the previous entry must enter it
            max_state += 1
            transitions[index - 1] = max_state
            for later_index in range(index, len(transitions)):
                transitions[later_index] = 0
        max_state = max(max_state, transitions[index])
    return True


@kernel
def _check_table(
    transitions: IntArray,
    label_counts: IntArray,
    bits: IntArray,
    labels: IntArray,
    string_ends: IntArray,
    max_errors: int,
) -> bool:
    """Return whether there are at most `max_errors` if each state outputs its majority label.

    `label_counts[state, label]` receives the number of times that a state had a label.
    """
    for state in range(len(label_counts)):
        for label in range(label_counts.shape[1]):
            label_counts[state, label] = 0
    start = 0
    error_count = 0
    for end in string_ends:
        state = 0
        for index in range(start, end):
            state = transitions[2 * state + bits[index]]
            if labels[index] >= 0:
                # A label adds an error unless it increases the state's majority count.
                majority_count = 0
                for count in label_counts[state]:
                    majority_count = max(majority_count, count)
                error_count += label_counts[state, labels[index]] < majority_count
                label_counts[state, labels[index]] += 1
                if error_count > max_errors:
                    return False
        start = end
    return True


def _build_rules(
    problem: SynthesisProblem,
    transitions: list[int],
    state_outputs: Sequence[Pair],
    is_transducer: bool,
    is_reversed: bool,
) -> Rules:
    """Return the machine as a fold, or for a transducer, as a scan and a map."""
    next_states = [
        Constant.from_value(on_zero)
        if on_zero == on_one
        else make_call("choose", _BIT, on_one, on_zero)
        for on_zero, on_one in zip(transitions[::2], transitions[1::2])
    ]
    step = Function("next_state", (_STATE, _BIT), Type.INT, _build_switch(_STATE, next_states))
    string: Tree = problem.bit_string_parameters[0]
    if is_reversed:
        string = make_call("reverse", string)
    arguments = (Constant.from_value(0), string)
    if not is_transducer:
        final_state = Call(Loop("fold", step, Type.BITS), arguments)
        outputs = [Constant(output, problem.signature.result) for output in state_outputs]
        return _build_switch(final_state, outputs)
    states = Call(Loop("scan", step, Type.BITS), arguments)
    output_rules = _build_switch(_STATE, [Constant(output, Type.BOOL) for output in state_outputs])
    output_function = Function("output_of", (_STATE,), Type.BOOL, output_rules)
    result = Call(Loop("map", output_function, Type.REALS), (states,))
    return make_unconditional_rule(make_call("reverse", result) if is_reversed else result)


def _build_switch(state: Tree, values: Sequence[Tree]) -> Rules:
    """Return rules for `values[state]`, with the most frequent value as the default."""
    if values == list(map(Constant.from_value, range(len(values)))):
        return make_unconditional_rule(state)
    default = max(reversed(values), key=values.count)
    cases = [
        Clause((make_call("equal", state, index),), value)
        for index, value in enumerate(values)
        if value != default
    ]
    if len(cases) == 1 and default.result is Type.BOOL:
        condition = cases[0].conditions[0]
        is_default_false = default == Constant.from_value(False)
        return make_unconditional_rule(
            condition if is_default_false else make_call("negate", condition)
        )
    return (*cases, Clause((), default))
