import pytest
from support.synthesis import (
    compute_crc8,
    format_rules,
    get_primitives,
    label_inputs,
    list_all_strings,
    make_state,
    sample_strings,
)

from xcskit.synthesis.schedule import iter_candidates_of_size
from xcskit.synthesis.search_space import SearchSpace


def find_candidate(pairs, primitive_names, size):
    space = SearchSpace(make_state(pairs, get_primitives(*primitive_names)))
    return next(iter_candidates_of_size(space, size))


def test_enumeration_yields_programs_of_the_requested_size():
    candidate = find_candidate(label_inputs(lambda n: n * n, range(20)), ["multiply"], 3)
    assert format_rules(candidate.function.rules) == "n * n"
    assert candidate.size == 3


def test_enumeration_restarts_to_find_a_program_that_the_sample_pruned():
    # The two arguments are equal, and so indistinguishable, on the first 60 examples.
    pairs = [((n, n), n * n) for n in range(60)] + [((3, 100), 10_000)]
    candidate = find_candidate(pairs, ["multiply"], 3)
    assert format_rules(candidate.function.rules) == "b * b"


def test_linear_fit_is_scheduled_at_size_3_for_numbers():
    candidate = find_candidate(label_inputs(lambda n: 37 * n + 101, range(20)), [], 3)
    assert format_rules(candidate.function.rules) == "(37 * n) + 101"
    assert candidate.size == 5


def test_linear_fit_is_not_scheduled_before_size_6_for_bit_strings():
    pairs = label_inputs(lambda bits: 37 * len(bits) + 101, list_all_strings(2, 3, 4))
    space = SearchSpace(make_state(pairs, []))
    assert list(iter_candidates_of_size(space, 3)) == []
    assert next(iter_candidates_of_size(space, 6)).function("0" * 10) == 471


def test_remainder_test_is_scheduled_for_a_boolean_output():
    candidate = find_candidate(label_inputs(lambda n: n % 37 == 5, range(150)), ["modulo"], 3)
    assert format_rules(candidate.function.rules) == "(n % 37) == 5"


def test_threshold_on_one_width_is_width_specific():
    pairs = label_inputs(lambda bits: int(bits, 2) > 20, list_all_strings(5))
    assert find_candidate(pairs, ["to_int"], 7).is_width_specific


@pytest.mark.requires_jit
def test_crc_on_one_width_is_not_width_specific():
    pairs = label_inputs(compute_crc8, sample_strings([16], 40))
    candidate = find_candidate(pairs, ["blocks", "shift_left"], 6)
    assert format_rules(candidate.function.rules) == "fold(crc_step, '00000000', bits)"
    assert not candidate.is_width_specific


def test_lookup_table_carries_a_warning():
    outputs = [50, 17, 93, 28, 71, 34, 66, 85]
    pairs = label_inputs(lambda bits: outputs[bits.count("1")], list_all_strings(7))
    function = find_candidate(pairs, ["ones"], 7).function
    assert len(function.rules) == 8
    assert "lookup table" in function.metadata.warnings[0]
