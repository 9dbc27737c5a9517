import numpy as np
import pytest
from support.layered import LENGTH, ONES
from support.synthesis import make_function

from xcskit.dsl.ast import make_call
from xcskit.dsl.library import Toolbox
from xcskit.dsl.types import Type
from xcskit.layered.curricula import CURRICULA, PAPER, check_large_sizes

LAYERS = {layer.name: layer for layers in CURRICULA.values() for layer in layers}
IS_MAJORITY = make_call("greater", make_call("add", ONES, ONES), LENGTH)


def check_majority(action):
    toolbox = Toolbox([make_function(action, name="majority_on")])
    return list(check_large_sizes(toolbox, CURRICULA["majority_on"], 16, random_state=0))


@pytest.mark.parametrize(
    ("name", "argument", "expected"),
    [
        ("kbits_given_length", 135, 7),
        ("kbits", "100010", 2),
        ("kbit_string", "100010", "10"),
        ("bin2int", "100010", 2),
        ("address_of", "100010", 4),
        ("multiplexer", "100010", True),
        ("multiplexer", "101101", False),
        ("half_length", "101", 1.5),
        ("head_string", "001110", "001"),
        ("tail_string", "001110", "110"),
        ("binary_sum", "011110", "1001"),
        ("sum_length", "011110", 4),
        ("carry_one", "011101", True),
        ("carry_one", "011100", False),
        ("sum_mod2", "1011", 1),
        ("even_parity", "1011", False),
        ("majority_on", "1011", True),
        ("majority_on", "1001", False),
        ("block_parity", "111", True),
        ("parities", "110100111", "011"),
        ("is_high", 0.62, False),
        ("highs", [0.63, 0.1], "10"),
        ("hierarchical_multiplexer", "100" + "110" + "111", True),
        ("hierarchical_carry", "111" + "110", False),
        ("hierarchical_majority", "100" + "000" + "001", True),
        ("real_multiplexer", [0.9, 0.9, 0.5], False),
    ],
)
def test_oracle_computes_its_subproblem(name, argument, expected):
    assert LAYERS[name].oracle(argument) == expected


def test_paper_has_15_distinct_layers_of_at_most_20_bits():
    assert len({layer.name for layer in PAPER}) == len(PAPER) == 15
    assert max(max(layer.lengths) for layer in PAPER) == 20


def test_each_curriculum_is_named_after_its_last_layer():
    assert [layers[-1].name for layers in CURRICULA.values()] == list(CURRICULA)


def test_composed_curriculum_has_the_outer_layers_and_then_the_inner_ones():
    names = [layer.name for layer in CURRICULA["hierarchical_majority"][:-1]]
    assert names == ["half_length", "majority_on", "block_parity", "parities"]


def test_composed_layer_scales_the_outer_lengths():
    assert LAYERS["hierarchical_multiplexer"].lengths == (9, 18, 33, 60)
    assert LAYERS["hierarchical_multiplexer"].check_lengths == (111, 210, 405)


def test_composed_layer_has_the_parameter_of_the_inner_oracle():
    (parameter,) = LAYERS["real_multiplexer"].exam(np.random.default_rng(0)).signature.parameters
    assert parameter.name == "xs"
    assert parameter.result is Type.REALS


def test_check_large_sizes_finds_no_error_in_a_correct_function():
    assert check_majority(IS_MAJORITY) == [
        ("majority_on", length, 16, 0) for length in (50, 105, 100_000)
    ]


def test_check_large_sizes_counts_the_errors_of_a_wrong_function():
    checks = check_majority(make_call("negate", IS_MAJORITY))
    assert [check.errors for check in checks] == [16, 16, 16]


def test_check_large_sizes_skips_layers_that_end_no_curriculum():
    assert list(check_large_sizes(Toolbox(), CURRICULA["multiplexer"][:-1])) == []
