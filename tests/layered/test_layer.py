import numpy as np
import pytest
from support.layered import count_ones
from support.synthesis import label_inputs, list_all_strings

from xcskit.dsl.types import Type
from xcskit.exceptions import InputError
from xcskit.layered.layer import Layer

PAIRS = [("01", 1), ("11", 2)]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def get_lengths(examples):
    return {example.x[0][1] for example in examples}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "", "examples": PAIRS}, "`name` must be a non-empty string; got ''"),
        ({"name": 3, "examples": PAIRS}, "`name` must be a non-empty string; got 3"),
        ({}, "layer 'f': either `oracle` or `examples` is required; got neither"),
        ({"oracle": len, "examples": PAIRS}, "`oracle` or `examples` is required; got both"),
        ({"oracle": len}, "layer 'f': its oracle requires `lengths`"),
        ({"oracle": len, "lengths": range(10**12)}, "layer 'f': `lengths` takes up to 10,000"),
        ({"oracle": len, "lengths": 4, "check_lengths": [-1]}, "`check_lengths` takes.*got -1"),
        ({"oracle": len, "lengths": 4, "input_type": "hex"}, "'bits' or 'int'; got 'hex'"),
        ({"examples": PAIRS, "lengths": [2]}, "require an `oracle`"),
        ({"examples": PAIRS, "check_lengths": [2]}, "require an `oracle`"),
        ({"examples": PAIRS, "noise": 0.5}, r"`noise`.*\[0, 0.5\); got 0.5"),
        ({"examples": 5}, "`examples` must be .* pairs or a dict; got 5"),
    ],
)
def test_layer_rejects_invalid_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        Layer(**{"name": "f"} | arguments)


def test_lengths_are_stored_without_repeats():
    layer = Layer("f", len, iter([3, 5, 3]), check_lengths=9)
    assert layer.lengths == (3, 5)
    assert layer.check_lengths == (9,)


@pytest.mark.parametrize("convert", [iter, dict])
def test_examples_are_stored_as_a_tuple_of_pairs(convert):
    layer = Layer("f", examples=convert(PAIRS), check_examples=convert(PAIRS))
    assert layer.examples == tuple(PAIRS)
    assert layer.check_examples == tuple(PAIRS)


def test_ask_labels_inputs_at_the_requested_lengths(rng):
    pairs = Layer("f", count_ones, [4]).ask([7, 30], 20, rng)
    assert {len(bits) for (bits,), _ in pairs} == {7, 30}
    assert all(label == bits.count("1") for (bits,), label in pairs)


def test_ask_passes_each_length_to_an_integer_oracle(rng):
    layer = Layer("f", lambda length: 2 * length, [4], input_type="int")
    assert layer.ask([3, 5], 100, rng) == [((3,), 6), ((5,), 10)]


def test_ask_returns_nothing_without_an_oracle(rng):
    assert Layer("f", examples=PAIRS).ask([2], 10, rng) == []


def test_exam_reserves_check_lengths_for_testing(rng):
    validator = Layer("f", count_ones, [3, 6], check_lengths=[40]).exam(rng)
    assert get_lengths(validator.training + validator.holdout) == {3, 6}
    assert get_lengths(validator.checks) == {40}


def test_exam_reserves_check_examples_for_testing(rng):
    examples = label_inputs(count_ones, list_all_strings(4))
    validator = Layer("f", examples=examples, check_examples=[("10101", 3)], noise=0.1).exam(rng)
    assert validator.checks == [(((0b10101, 5),), (3, 1))]
    assert len(validator.training + validator.holdout) == 16
    assert validator.noise == 0.1


def test_exam_takes_names_and_types_from_the_oracle(rng):
    def orient_word(is_reversed: bool, word: str):
        return word[::-1] if is_reversed else word

    signature = Layer("f", orient_word, [3]).exam(rng).signature
    assert [parameter.name for parameter in signature.parameters] == ["is_reversed", "word"]
    assert signature.arguments == (Type.BOOL, Type.BITS)


def test_exam_queries_more_inputs_for_a_real_argument(rng):
    def is_high(x: float):
        return x > 0.5

    assert len(Layer("f", is_high).exam(rng).all_examples) > 5000


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        (Layer("f", lambda bits: None, [3]), "layer 'f': .*got None"),
        (Layer("f", examples=[("0", 1), ("1", "1")]), "layer 'f': .*got a mix"),
    ],
)
def test_exam_names_the_layer_with_invalid_outputs(layer, message, rng):
    with pytest.raises(InputError, match=message):
        layer.exam(rng)
