"""End-to-end tests of `learn`, with real populations and program synthesis."""

import pickle
import random
from dataclasses import replace

import numpy as np
import pytest
from support.layered import count_zeros
from support.synthesis import is_label_flipped, label_inputs, list_all_strings

import xcskit as xk
from xcskit.dsl.primitives.axioms import AXIOMS
from xcskit.exceptions import InputError
from xcskit.layered.curricula import CURRICULA, PAPER, check_large_sizes

SHORT_LENGTHS = range(1, 13)


def get_random_label(bits):
    return random.Random(bits).random() < 0.5


def get_noisy_majority(bits):
    return (2 * bits.count("1") > len(bits)) ^ is_label_flipped(bits, 0.1)


ZEROS = xk.Layer("zeros", count_zeros, SHORT_LENGTHS)
RANDOM_LABELS = xk.Layer("noise", get_random_label, SHORT_LENGTHS)
NOISY_MAJORITY = xk.Layer("most", get_noisy_majority, SHORT_LENGTHS)


def learn_function(layer, **options):
    return xk.learn([layer], random_state=0, **options)[layer.name]


def list_error_counts(toolbox, layers, input_count=16, random_state=0):
    checks = check_large_sizes(toolbox, layers, input_count, random_state)
    return [check.errors for check in checks]


def test_paper_curricula_are_correct_at_large_sizes(paper_toolbox):
    assert len(paper_toolbox) == 15
    assert list_error_counts(paper_toolbox, PAPER, input_count=24, random_state=1) == [0] * 12


@pytest.mark.parametrize(
    ("name", "argument", "expected"),
    [
        pytest.param("multiplexer", "01" + "0100", True, id="multiplexer"),
        pytest.param("carry_one", "1" * 500 + "0" * 499 + "1", True, id="longest carry"),
        pytest.param("carry_one", "1" * 500 + "0" * 500, False, id="no carry"),
        pytest.param("majority_on", "01" * 5000, False, id="tie"),
        pytest.param("head_string", "001110", "001", id="leading zeros"),
        pytest.param("kbits_given_length", 2**80 - 1, 79, id="wide integer"),
    ],
)
def test_paper_functions_are_correct_on_edge_cases(paper_toolbox, name, argument, expected):
    actual = paper_toolbox[name](argument)
    assert actual == expected
    assert type(actual) is type(expected)


def test_expanded_function_is_equivalent_and_has_no_dependencies(paper_toolbox):
    inputs = list_all_strings(6)
    for function in paper_toolbox.goals():
        expanded = function.expanded()
        assert not expanded.builds_on
        assert list(map(expanded, inputs)) == list(map(function, inputs))


@pytest.mark.parametrize("argument", ["012", "0b1", "1_0", " 1", 5, None, "101"])
def test_invalid_or_undefined_input_raises_value_error(paper_toolbox, argument):
    with pytest.raises(ValueError, match=r"bit string|undefined"):
        paper_toolbox["head_string"](argument)


def test_same_seed_gives_the_same_functions(paper_toolbox):
    assert repr(xk.learn(random_state=0)) == repr(paper_toolbox)


def test_random_state_instance_is_accepted():
    assert xk.learn([ZEROS], random_state=np.random.RandomState(0))["zeros"]("0010") == 3


def test_unpickled_toolbox_can_be_called_and_extended(paper_toolbox):
    toolbox = pickle.loads(pickle.dumps(paper_toolbox))
    assert toolbox["multiplexer"]("010100") is True
    assert "zeros" in xk.learn([ZEROS], toolbox=toolbox, random_state=0)


def test_layers_are_learned_in_reverse_order():
    layers = CURRICULA["multiplexer"][::-1]
    assert list_error_counts(xk.learn(layers, random_state=0), layers) == [0, 0, 0]


def test_example_layer_extends_a_copy_of_the_toolbox():
    toolbox = xk.learn([ZEROS], random_state=0)
    inputs = list_all_strings(3, 4, 5, 6)
    examples = label_inputs(lambda bits: 2 * count_zeros(bits) > len(bits), inputs)
    function = learn_function(xk.Layer("mostly_zeros", examples=examples), toolbox=toolbox)
    assert list(toolbox) == ["zeros"]
    assert function("0" * 501 + "1" * 500)
    assert not function("01" * 500)
    assert function.metadata.checked_count >= 20


def test_oracle_is_queried_only_at_the_specified_lengths():
    queried_lengths = set()

    def compute_density(bits):
        queried_lengths.add(len(bits))
        return bits.count("1") / len(bits)

    function = learn_function(xk.Layer("density", compute_density, [3, 7], check_lengths=[40]))
    assert queried_lengths == {3, 7, 40}
    assert function("100") == pytest.approx(1 / 3)


def test_check_lengths_reject_a_function_that_does_not_generalize():
    layer = xk.Layer(
        "capped", lambda bits: min(bits.count("1"), 12), SHORT_LENGTHS, check_lengths=[40]
    )
    with pytest.raises(xk.LearningFailed, match="capped"):
        learn_function(layer, max_instances=500)


def test_piecewise_layer_is_learned():
    def count_ones_or_bits(bits):
        return bits.count("1") if bits[0] == "1" else len(bits)

    function = learn_function(xk.Layer("either", count_ones_or_bits, SHORT_LENGTHS))
    assert function("1" + "01" * 50) == 51
    assert function("0" * 70) == 70


def test_outputs_wider_than_a_machine_word_are_learned_exactly():
    function = learn_function(xk.Layer("value", lambda bits: int(bits, 2), [70, 135]))
    assert function("1" * 300) == 2**300 - 1


def test_custom_primitive_is_used_and_is_required_for_loading(tmp_path):
    @xk.primitive
    def mirror(bits: str) -> str:
        return bits[::-1]

    layer = xk.Layer("backwards", lambda bits: int(bits[::-1], 2), SHORT_LENGTHS)
    path = tmp_path / "model"
    xk.save(xk.learn([layer], primitives=[mirror], random_state=0), path)
    assert xk.load(path, primitives=[mirror])["backwards"]("0" * 99 + "1") == 2**99
    with pytest.raises(InputError, match=r"needs primitives.*mirror\(bits\) -> bits"):
        xk.load(path)


def test_exception_in_a_primitive_reaches_the_caller():
    @xk.primitive
    def fail_on_long_input(bits: str) -> int:
        return {}[bits] if len(bits) > 5 else 0

    with pytest.raises(KeyError):
        learn_function(RANDOM_LABELS, primitives=[fail_on_long_input])


@pytest.mark.parametrize(
    ("layer", "cause"),
    [
        (RANDOM_LABELS, "simpler layer"),
        (xk.Layer("few", examples=[("01", True), ("11", False), ("10", True)]), "too few"),
        (xk.Layer("constant", lambda bits: False, SHORT_LENGTHS), "same output"),
        (
            xk.Layer(
                "conflict", examples=[*label_inputs(len, list_all_strings(4, 5)), ("0000", 9)]
            ),
            "contradict",
        ),
    ],
)
def test_failure_names_the_layer_and_retains_the_other_functions(layer, cause):
    with pytest.raises(xk.LearningFailed, match=f"'{layer.name}'.*accuracy.*{cause}") as failure:
        xk.learn([ZEROS, layer], random_state=0, max_instances=1000)
    assert list(failure.value.toolbox) == ["zeros"]
    assert 0 <= failure.value.accuracy <= 1


def test_resumed_run_equals_an_uninterrupted_one():
    def interrupt_after_three_layers(progress):
        if len(progress.toolbox) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as interrupt:
        xk.learn("multiplexer", random_state=0, on_progress=interrupt_after_three_layers)
    partial_toolbox = interrupt.value.toolbox
    toolbox = xk.learn("multiplexer", toolbox=partial_toolbox, random_state=0)
    assert all(toolbox[name] is function for name, function in partial_toolbox.items())
    assert repr(toolbox) == repr(xk.learn("multiplexer", random_state=0))


def test_changed_layer_is_learned_again():
    toolbox = xk.learn([ZEROS], random_state=0)
    assert learn_function(xk.Layer("zeros", len, SHORT_LENGTHS), toolbox=toolbox)("111") == 3


def test_paper_mode_learns_every_layer_from_the_axioms():
    toolbox = xk.learn(aids=False, in_order=True, random_state=0)
    assert list_error_counts(toolbox, PAPER) == [0] * 12
    assert set(toolbox.primitives()) <= set(AXIOMS)


def test_paper_mode_fails_without_the_genetic_algorithm():
    system = xk.PRESETS["xcscf-star"].replace(evolve=False)
    with pytest.raises(xk.LearningFailed):
        xk.learn(aids=False, in_order=True, random_state=0, system=system, max_instances=50_000)


@pytest.mark.parametrize("name", ["hierarchical_carry", "real_multiplexer"])
def test_composed_curriculum_maps_an_earlier_function_over_the_input(name):
    toolbox = xk.learn(name, random_state=0)
    checks = check_large_sizes(toolbox, CURRICULA[name], input_count=16, random_state=0)
    (check,) = (check for check in checks if check.name == name)
    assert check.length >= 3000
    assert check.errors == 0
    assert "map(" in repr(toolbox[name])


def test_arguments_have_the_names_and_types_of_the_oracle_or_examples():
    def multiply_numbers(n: int, x: float):
        return n * x

    pairs = [(left, right) for left in list_all_strings(3) for right in list_all_strings(3)]
    pairs += [(left + "1", "0" + right) for left, right in pairs]
    examples = [
        ({"left": left, "right": right}, (left + right).count("1")) for left, right in pairs
    ]
    layers = [
        xk.Layer("larger", lambda a, b: max(a, b), range(2, 9)),
        xk.Layer("scaled", multiply_numbers),
        xk.Layer("both", examples=examples),
    ]
    toolbox = xk.learn(layers, random_state=0)
    assert toolbox["larger"]("01" * 400, "0011" * 200) == "01" * 400
    assert toolbox["scaled"](x=0.25, n=1000) == 250
    assert toolbox["both"](right="1" * 9, left="0" * 8 + "1") == 10
    with pytest.raises(InputError, match="takes the arguments left, right"):
        toolbox["both"]("01")


def test_threshold_has_the_fewest_digits_that_fit():
    def is_hot(x: float):
        return x > 0.37

    assert repr(learn_function(xk.Layer("hot", is_hot))) == "hot(x) = x > 0.37"


def test_noisy_labels_are_learned_if_noise_is_set():
    function = learn_function(replace(NOISY_MAJORITY, noise=0.15))
    assert function("1" * 51 + "0" * 50) is True
    assert function("10" * 50) is False


def test_noisy_labels_fail_with_a_candidate_if_noise_is_not_set():
    with pytest.raises(xk.LearningFailed) as failure:
        learn_function(NOISY_MAJORITY, max_instances=3000)
    assert failure.value.candidate("1" * 9) is True


def test_random_labels_fail_even_if_noise_is_set():
    with pytest.raises(xk.LearningFailed):
        learn_function(replace(RANDOM_LABELS, noise=0.2), max_instances=3000)


def test_irregular_truth_table_is_learned_only_for_its_width():
    inputs = list_all_strings(7)
    function = learn_function(xk.Layer("table", examples=label_inputs(get_random_label, inputs)))
    assert list(map(function, inputs)) == list(map(get_random_label, inputs))
    with pytest.raises(ValueError, match="table for the lengths 7"):
        function("0" * 8)


def test_real_outputs_are_recovered_from_rewards():
    def compute_mean(x: float, y: float):
        return (x + y) / 2

    assert learn_function(xk.Layer("mid", compute_mean))(3, 4) == 3.5
