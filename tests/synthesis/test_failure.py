import numpy as np
import pytest
from support.synthesis import N, is_label_flipped, label_inputs, make_function, make_state

from xcskit.synthesis.failure import find_best_candidate, format_hint, make_failure
from xcskit.synthesis.validation.holdout import HoldoutValidator

IDENTITY = make_function(N, [N])


def make_validator(pairs):
    return HoldoutValidator.from_examples(pairs, [], np.random.default_rng(0))


def report_failure(state, validator, size):
    return make_failure(state, validator, size, find_best_candidate(state, validator))


@pytest.mark.parametrize(
    ("oracle", "accuracy", "expected"),
    [
        (lambda n: n + 0.5, 0.0, "Real outputs must match to six digits"),
        (lambda n: is_label_flipped(n, 0.5), 0.5, "too large to find in 7 s"),
        (lambda n: -1 if n == 42 else n, 0.99, "Check the labels of the inputs 42:"),
        (lambda n: -1 if n % 10 == 0 else n, 0.9, "set `noise=0.11`"),
        (lambda n: n if n % 2 else -n, 0.5, "may be piecewise"),
    ],
)
def test_hint_names_the_likely_cause(oracle, accuracy, expected):
    validator = make_validator(label_inputs(oracle, range(200)))
    assert expected in format_hint(validator, IDENTITY, accuracy, max_seconds=7)


def test_failure_falls_back_to_the_most_frequent_output():
    pairs = [(0, 5), (1, 5), (2, 5), (3, 9)]
    failure = report_failure(make_state(pairs, []), make_validator(pairs), size=4)
    assert repr(failure.candidate) == "f(n) = 5"
    assert "'f': 4 distinct examples are too few" in str(failure)


def test_failure_reports_the_most_accurate_tried_rules():
    pairs = label_inputs(lambda n: -1 if n == 7 else n, range(24))
    state = make_state(pairs, [])
    state.record_rules(IDENTITY.rules)
    failure = report_failure(state, make_validator(pairs), size=6)
    assert repr(failure.candidate) == "f(n) = n"
    assert "no program of fewer than 6 nodes" in str(failure)
