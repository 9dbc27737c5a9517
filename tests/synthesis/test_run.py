import numpy as np
import pytest
from support.synthesis import (
    N,
    format_rules,
    get_primitives,
    label_inputs,
    list_all_strings,
    make_function,
    make_problem,
    sample_words,
)

import xcskit as xk
from xcskit.exceptions import LearningFailed
from xcskit.synthesis import failure
from xcskit.synthesis.budget import StepBudget
from xcskit.synthesis.run import SynthesisRun
from xcskit.synthesis.validation.holdout import HoldoutValidator
from xcskit.synthesis.validation.oracle import Oracle


def run_synthesis(pairs, primitive_names=(), oracle=None, max_seconds=600, noise=0.0):
    rng = np.random.default_rng(0)
    validator = HoldoutValidator.from_examples(pairs, [], rng, noise)
    problem = make_problem(pairs, get_primitives(*primitive_names), noise=noise)
    oracle = oracle and Oracle.from_function(oracle)
    return SynthesisRun(problem, validator, StepBudget(max_seconds), rng, oracle).find_function()


def test_function_records_its_training_and_holdout_counts():
    function = run_synthesis(label_inputs(lambda n: n, range(40)))
    assert function.metadata.instance_count == 30
    assert function.metadata.checked_count == 10


def test_complete_truth_table_is_verified_exhaustively():
    pairs = label_inputs(lambda bits: bits[1] == "1", list_all_strings(2))
    function = run_synthesis(pairs)
    assert function.metadata.is_exhaustive
    assert function.widths == (2,)
    assert [(bits, function(bits)) for bits, _ in pairs] == pairs


def test_constant_that_equals_the_only_width_is_stored_as_an_alternative():
    pairs = label_inputs(lambda bits: bits[2] == "1", list_all_strings(6))
    function = run_synthesis(pairs)
    assert list(map(format_rules, function.rivals)) == ["value_at(bits, length(bits) - 4)"]
    assert "also fits the examples" in function.metadata.warnings[0]


def test_oracle_refutes_a_validated_candidate_and_the_search_restarts():
    def get_second(a: int, b: int):
        return b

    pairs = [((n, n), n) for n in range(40)]
    assert format_rules(run_synthesis(pairs).rules) == "a"
    assert format_rules(run_synthesis(pairs, oracle=get_second).rules) == "b"


def test_timeout_raises_learning_failed():
    with pytest.raises(LearningFailed, match="no formula found for 'f'"):
        run_synthesis(label_inputs(lambda n: n * n, range(24)), ["multiply"], max_seconds=-1)


def test_contradictory_examples_raise_learning_failed():
    with pytest.raises(LearningFailed, match="contradict"):
        run_synthesis([*label_inputs(lambda n: n, range(20)), (3, 4)])


def test_approximation_that_fits_all_examples_is_returned_after_the_timeout(monkeypatch):
    monkeypatch.setattr(failure, "find_approximate_solutions", lambda *_: [make_function(N, [N])])
    function = run_synthesis(label_inputs(lambda n: n, range(40)), max_seconds=-1)
    assert format_rules(function.rules) == "n"
    assert function.metadata.checked_count == 10


@pytest.mark.slow
@pytest.mark.requires_jit
@pytest.mark.filterwarnings("ignore:.*also fits the examples")
def test_exact_formula_is_preferred_to_one_whose_errors_the_noise_allows():
    pairs = label_inputs(lambda bits: bits[0] == "1" or bits[5:] == "000", sample_words(8, 300))
    function = xk.discover(pairs, noise=0.1, random_state=0)
    assert [(bits, function(bits)) for bits, _ in pairs] == pairs


@pytest.mark.slow
@pytest.mark.requires_jit
@pytest.mark.filterwarnings("ignore:.*also fits the examples")
def test_simplest_alternative_replaces_a_formula_with_helpers():
    pairs = label_inputs(lambda bits: bits[2 + int(bits[:2], 2)] == "1", list_all_strings(6))
    function = xk.discover(pairs, random_state=1)
    assert len(repr(function).splitlines()) == 1
