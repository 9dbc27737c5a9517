import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.layered import LENGTH, ONES, count_ones
from support.synthesis import get_primitives, label_inputs, list_all_strings, make_function

from xcskit.dsl.examples import parse_examples
from xcskit.dsl.library import Toolbox
from xcskit.dsl.types import NO_VALUE
from xcskit.layered.label_probing import LabelProber, _compute_weight_gain, _rank_values
from xcskit.synthesis.budget import StepBudget
from xcskit.synthesis.problem import SynthesisProblem
from xcskit.synthesis.state import SearchState

STEPS_PER_TRIAL = 10
COUNTING_PAIRS = label_inputs(count_ones, list_all_strings(4))


def make_prober(pairs, primitive_names=("ones",), noise=0.0):
    """Return a prober, its search state with no examples, and the examples of `pairs`."""
    examples, signature = parse_examples(pairs)
    inputs = [example.x for example in examples]
    primitives = get_primitives(*primitive_names)
    problem = SynthesisProblem("f", signature, inputs, Toolbox(), primitives, noise, 10)
    state = SearchState(problem, StepBudget())
    return LabelProber(state, STEPS_PER_TRIAL), state, examples


def test_rewarded_output_becomes_an_example():
    prober, state, (example,) = make_prober([("011", 2)])
    assert prober.try_output(example, (2, 1))
    assert prober.labels == {example.x: (2, 1)}
    assert state.examples == [example]


def test_unrewarded_output_reveals_no_label():
    prober, state, (example,) = make_prober([("011", 2)])
    assert not prober.try_output(example, (3, 1))
    assert prober.labels == {}
    assert state.examples == []


def test_only_a_new_guess_on_an_unlabeled_input_costs_a_trial():
    prober, state, (example,) = make_prober([("011", 2)])
    guesses = [(3, 1), (3, 1), NO_VALUE, (2, 1), (2, 1), (4, 1)]
    rewards = [prober.try_output(example, guess) for guess in guesses]
    assert rewards == [False, False, False, True, True, False]
    assert prober.trial_count == 2
    assert state.budget.step_count == 2 * STEPS_PER_TRIAL


def test_boolean_labels_take_at_most_two_trials():
    prober, _, examples = make_prober([("0", False), ("1", True)])
    prober.probe_labels(examples, is_thorough=False)
    assert prober.labels == dict(examples)
    assert prober.trial_count == 3


def test_rewarded_program_is_tried_first_on_later_inputs():
    prober, _, examples = make_prober(label_inputs(count_ones, list_all_strings(4)))
    prober.probe_labels(examples, is_thorough=False)
    assert prober.labels == dict(examples)
    assert prober.trial_count < 2 * len(examples)


@pytest.mark.parametrize(
    "pairs",
    [
        pytest.param([("01", 201), ("10", -7)], id="integers"),
        pytest.param([("0001", "10110"), ("0010", "01101")], id="bit strings"),
    ],
)
def test_only_thorough_probing_finds_labels_that_no_program_computes(pairs):
    prober, _, examples = make_prober(pairs)
    prober.probe_labels(examples, is_thorough=False)
    assert prober.labels == {}
    prober.probe_labels(examples, is_thorough=True)
    assert prober.labels == dict(examples)


def test_thorough_probing_tries_the_labels_of_other_inputs():
    prober, _, examples = make_prober([("01", 5000), ("10", 5000)])
    prober.try_output(examples[0], (5000, 1))
    prober.probe_labels(examples, is_thorough=True)
    assert prober.labels == dict(examples)


def test_cold_start_tries_the_values_of_larger_programs():
    prober, _, examples = make_prober([(n, n**3) for n in (101, 103, 107)], ["multiply"])
    prober.probe_labels(examples, is_thorough=False)
    assert prober.labels == {}
    prober.probe_labels(examples, is_thorough=True)
    assert prober.labels == dict(examples)


def test_verify_function_labels_every_input_of_a_correct_function():
    prober, _, examples = make_prober(COUNTING_PAIRS)
    assert prober.verify_function(make_function(ONES), examples)
    assert prober.labels == dict(examples)


def test_verify_function_labels_the_last_counterexample():
    prober, state, examples = make_prober(COUNTING_PAIRS)
    assert not prober.verify_function(make_function(LENGTH), examples)
    assert state.examples == [examples[-1], examples[-2]]


def test_counterexample_with_an_unknown_label_becomes_an_unlabeled_input():
    prober, state, examples = make_prober([("01", 5000)])
    assert not prober.verify_function(make_function(ONES), examples)
    assert state.unlabeled_inputs == [examples[0].x]


@pytest.mark.parametrize(("noise", "expected"), [(0.0, False), (0.1, True)])
def test_verify_function_tolerates_errors_only_with_noise(noise, expected):
    prober, _, examples = make_prober([*COUNTING_PAIRS, ("1", 0)], noise=noise)
    assert prober.verify_function(make_function(ONES), examples) is expected


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(1, 9)), min_size=1, max_size=12))
def test_rank_values_sorts_by_total_weight_and_then_by_value(votes):
    values = [value for value, _ in votes]
    totals = dict.fromkeys(sorted(values), 0)
    for value, weight in votes:
        totals[value] += weight
    expected_order = sorted(totals, key=totals.get, reverse=True)

    pairs = np.array([(value, 1) for value in values])
    representatives, ranks = _rank_values(pairs, np.array([float(vote[1]) for vote in votes]))
    assert representatives.tolist() == [values.index(value) for value in expected_order]
    assert ranks.tolist() == [expected_order.index(value) for value in values]


def test_weight_gain_is_larger_beyond_the_guess_limit():
    assert _compute_weight_gain(39) == 4
    assert _compute_weight_gain(40) == 256 * 40
