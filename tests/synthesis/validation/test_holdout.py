import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.synthesis import N, is_label_flipped, label_inputs, list_all_strings, make_function

from xcskit.dsl.ast import Bit, Constant, make_call
from xcskit.dsl.function import FunctionMetadata
from xcskit.exceptions import InputError
from xcskit.synthesis.validation.holdout import MAX_TRAINING_BITS, HoldoutValidator

IDENTITY = make_function(N, [N])
IDENTITY_PAIRS = label_inputs(lambda n: n, range(100))
FIRST_BIT = make_function(Bit(0))
FIRST_BIT_TABLE = label_inputs(lambda bits: bits[0] == "1", list_all_strings(2))


def make_validator(pairs, checks=(), noise=0.0):
    return HoldoutValidator.from_examples(pairs, checks, np.random.default_rng(0), noise)


def make_function_with_one_error(value):
    """Return the identity, except at `value`."""
    return make_function(make_call("add", N, make_call("equal", N, value)), [N])


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 30), st.booleans()), min_size=1, max_size=60))
def test_noisy_split_puts_each_input_on_exactly_one_side(pairs):
    validator = make_validator(pairs, noise=0.1)
    inputs = [example.x[0][0] for example in validator.training + validator.holdout]
    assert sorted(inputs) == sorted({value for value, _ in pairs})


@pytest.mark.parametrize(
    ("pairs", "expected_size"),
    [
        (IDENTITY_PAIRS, 25),
        (label_inputs(lambda n: n % 2, range(60)), 20),
        (label_inputs(lambda n: n % 2, range(30)), 15),
    ],
    ids=["a quarter", "20 bits of evidence", "at most half"],
)
def test_holdout_size_depends_on_the_evidence_per_example(pairs, expected_size):
    assert len(make_validator(pairs).holdout) == expected_size


def test_evidence_is_one_bit_per_balanced_boolean_example():
    assert make_validator(label_inputs(lambda n: n % 2, range(60))).compute_evidence_bits() == 20


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([*IDENTITY_PAIRS, (3, 4)], "the input 3 has the outputs 3 and 4"),
        (label_inputs(len, list_all_strings(6)), "all examples have the same output"),
        (IDENTITY_PAIRS[:4], "4 distinct examples are too few"),
    ],
)
def test_flawed_examples_are_unverifiable(pairs, message):
    validator = make_validator(pairs)
    assert message in validator.data_error
    assert validator.is_unverifiable


def test_overlong_training_input_is_rejected():
    with pytest.raises(InputError, match="at most 100,000 bits; got 100,001"):
        make_validator([("0" * (MAX_TRAINING_BITS + 1), 1)])


def test_correct_function_passes_and_records_the_test():
    validator = make_validator(label_inputs(lambda bits: bits[0] == "1", list_all_strings(5, 6)))
    assert validator.validate_function(FIRST_BIT)
    metadata = validator.attach_validation_result(FIRST_BIT, FunctionMetadata(7)).metadata
    assert metadata == FunctionMetadata(7, checked_count=24, checked_lengths=(5, 6))


def test_function_with_a_training_error_does_not_count_as_an_attempt():
    validator = make_validator(IDENTITY_PAIRS)
    value = validator.training[0].x[0][0]
    assert not validator.validate_function(make_function_with_one_error(value))
    assert validator.attempt_count == 0


def test_refuting_holdout_example_moves_to_the_training_set():
    validator = make_validator(IDENTITY_PAIRS)
    example = validator.holdout[3]
    assert not validator.validate_function(make_function_with_one_error(example.x[0][0]))
    assert validator.training[-1] == example
    assert example not in validator.holdout


def test_refuting_check_is_never_trained_on():
    validator = make_validator(IDENTITY_PAIRS, checks=[(500, 500)])
    (check,) = validator.checks
    assert not validator.validate_function(make_function_with_one_error(500))
    assert validator.failed_checks == [check]
    assert check not in validator.training


def test_failed_attempt_can_exhaust_the_evidence():
    validator = make_validator(IDENTITY_PAIRS[:8])
    validator.validate_function(make_function_with_one_error(validator.holdout[0].x[0][0]))
    assert "too few" in validator.data_error
    assert not validator.validate_function(IDENTITY)


def test_noisy_test_accepts_the_true_function_and_counts_its_errors():
    pairs = label_inputs(lambda n: -1 if is_label_flipped(n, 0.1) else n, range(200))
    validator = make_validator(pairs, noise=0.15)
    assert validator.validate_function(IDENTITY)
    assert validator.error_count == sum(output == (-1, 1) for _, output in validator.holdout)


def test_noisy_test_rejects_a_constant_that_only_matches_the_majority():
    validator = make_validator(label_inputs(lambda n: n % 10 == 0, range(400)), noise=0.15)
    constant = make_function(Constant.from_value(False), [N])
    assert validator.is_consistent(constant, validator.all_examples)
    assert not validator.validate_function(constant)


def test_complete_truth_table_is_verified_for_its_width_only():
    validator = make_validator(FIRST_BIT_TABLE)
    assert validator.requires_lookup_table
    function = validator.verify_exhaustively(FIRST_BIT, FunctionMetadata())
    assert function.widths == (2,)
    assert function.metadata.checked_count == 4


@pytest.mark.parametrize(
    ("pairs", "function"),
    [(FIRST_BIT_TABLE[1:], FIRST_BIT), (FIRST_BIT_TABLE, make_function(Bit(1)))],
    ids=["missing input", "wrong function"],
)
def test_exhaustive_verification_fails(pairs, function):
    assert make_validator(pairs).verify_exhaustively(function, FunctionMetadata()) is None


def test_existing_function_must_match_the_types_and_all_examples():
    validator = make_validator(IDENTITY_PAIRS)
    assert validator.verify_existing_function(IDENTITY)
    assert not validator.verify_existing_function(make_function_with_one_error(50))
    assert not validator.verify_existing_function(FIRST_BIT)


def test_best_candidate_is_the_most_accurate():
    validator = make_validator(IDENTITY_PAIRS)
    close = make_function_with_one_error(50)
    constant = make_function(Constant.from_value(1), [N])
    assert validator.select_best_candidate([constant, close]) is close
    assert validator.compute_accuracy(close, validator.all_examples) == 0.99
