"""Where the examples do not determine an output, a discovered function is undefined."""

import pytest
from support.synthesis import (
    count_leading_zeros,
    label_inputs,
    list_all_strings,
    list_edge_words,
    sample_words,
)

import xcskit as xk

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

WORDS = sample_words(16, 400)


@pytest.mark.parametrize(
    ("oracle", "strings"),
    [
        (lambda bits: int(bits, 2) % 3 == 0, list_all_strings(8)),
        (count_leading_zeros, sample_words(32, 800)),
        (lambda bits: bits.count("1") > 4, sample_words(8, 300)),
        (lambda bits: bits[:4], sample_words(8, 300)),
        (lambda bits: bits[5] == "1", sample_words(8, 300)),
    ],
)
def test_function_of_one_width_is_correct_or_undefined_at_others(oracle, strings):
    function = xk.discover(label_inputs(oracle, strings), random_state=0)
    assert list(map(function, strings)) == list(map(oracle, strings))
    for width in (2, 6, 16, 32, 50):
        for bits in list_edge_words(width) + sample_words(width, 20):
            try:
                output = function(bits)
            except ValueError:
                continue
            assert output == oracle(bits), (function, bits)


def test_error_of_a_loaded_function_names_the_alternatives(tmp_path):
    examples = {bits: bits[:4] for bits in sample_words(8, 300)}
    xk.save(xk.discover(examples, random_state=0), tmp_path / "model")
    with pytest.raises(ValueError, match=r"but head\(bits, 4\) gives '1111'. An example"):
        xk.load(tmp_path / "model")("1" * 16)


def test_second_width_resolves_the_ambiguity():
    examples = {bits: bits[:4] for width in (8, 11) for bits in sample_words(width, 200)}
    assert xk.discover(examples, random_state=0)("1" * 16) == "1111"


@pytest.mark.parametrize(
    ("examples", "arguments"),
    [
        ({f"{n:08b}": n / 256 for n in range(256)}, ("11",)),
        ({(a, b): a >= b for a, b in zip(WORDS[:200], WORDS[200:])}, ("0" * 16, "0" * 16)),
        ({n: n > 1234 for n in range(0, 3000, 37)}, (1240,)),
    ],
    ids=["scale", "tie", "threshold gap"],
)
def test_function_is_undefined_where_examples_are_ambiguous(examples, arguments):
    with pytest.raises(ValueError, match=r"is ambiguous|undefined"):
        xk.discover(examples, random_state=0)(*arguments)
