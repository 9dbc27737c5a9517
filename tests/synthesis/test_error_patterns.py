import pytest
from support.synthesis import N, is_label_flipped, label_inputs, make_function, sample_words

from xcskit.dsl.ast import Bit
from xcskit.dsl.examples import parse_examples
from xcskit.synthesis.error_patterns import has_error_pattern


@pytest.mark.parametrize(
    ("is_exception", "expected"),
    [
        (lambda bits: bits[4:8] == "1010", True),
        (lambda bits: is_label_flipped(bits, 0.06), False),
        (lambda bits: False, False),
    ],
)
def test_only_errors_that_depend_on_the_bits_are_a_pattern(is_exception, expected):
    pairs = label_inputs(lambda bits: (bits[0] == "1") != is_exception(bits), sample_words(12, 200))
    assert has_error_pattern(make_function(Bit(0)), parse_examples(pairs)[0]) is expected


def test_errors_beyond_a_threshold_are_a_pattern():
    examples, _ = parse_examples(label_inputs(lambda n: min(n, 184), range(200)))
    assert has_error_pattern(make_function(N, [N]), examples)
