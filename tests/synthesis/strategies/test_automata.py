import itertools

import numpy as np
import pytest
from support.synthesis import label_inputs, list_all_strings, make_state, sample_strings

from xcskit.synthesis.strategies.automata import advance_transitions, iter_automata

STRINGS = list_all_strings(1, 2, 3, 4, 5)


def is_canonical(table):
    """Return whether breadth-first search reaches all states, in the order of their numbers."""
    order = [0]
    for state in order:
        for target in table[2 * state : 2 * state + 2]:
            if target not in order:
                order.append(target)
    return order == list(range(len(table) // 2))


def compute_prefix_parities(bits):
    return "".join(str(bits[: index + 1].count("1") % 2) for index in range(len(bits)))


@pytest.mark.parametrize("state_count", [2, 3, 4])
def test_advance_transitions_visits_exactly_the_canonical_tables(state_count):
    transitions = np.zeros(2 * state_count, np.int64)
    transitions[-1] = -1
    visited = []
    while advance_transitions(transitions):
        visited.append(tuple(transitions.tolist()))
    all_tables = itertools.product(range(state_count), repeat=2 * state_count)
    assert visited == list(filter(is_canonical, all_tables))


@pytest.mark.parametrize(
    ("oracle", "state_count"),
    [
        (lambda bits: "11" in bits, 3),
        (lambda bits: "11" not in bits, 3),
        (lambda bits: int(bits, 2) % 3, 3),
        (lambda bits: 7 if bits[0] == "1" else 9, 2),
        (compute_prefix_parities, 2),
        (lambda bits: compute_prefix_parities(bits[::-1])[::-1], 2),
    ],
    ids=["substring", "negation", "remainder", "reversed", "transducer", "reversed transducer"],
)
def test_automaton_generalizes_to_longer_strings(oracle, state_count):
    state = make_state(label_inputs(oracle, STRINGS))
    function = state.problem.make_function(next(iter_automata(state, state_count)))
    strings = [*sample_strings([9, 30], 20), "10" * 10]
    assert list(map(function, strings)) == list(map(oracle, strings))


def test_automaton_tolerates_a_wrong_label_only_with_noise():
    pairs = label_inputs(lambda bits: (bits.count("1") % 2 == 1) != (bits == "0110"), STRINGS)
    assert list(iter_automata(make_state(pairs), 2)) == []
    state = make_state(pairs, noise=0.02)
    assert state.problem.make_function(next(iter_automata(state, 2)))("0110") is False


def test_more_outputs_than_states_are_rejected_without_a_search():
    state = make_state(label_inputs(len, STRINGS))
    assert list(iter_automata(state, 3)) == []
    assert state.budget.step_count == 0
