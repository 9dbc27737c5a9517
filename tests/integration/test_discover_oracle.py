"""`discover` with an oracle: its queries resolve ambiguity and test extrapolation."""

import sys

import pytest
from support.synthesis import compute_crc8, count_leading_zeros, list_edge_words, sample_words

import xcskit as xk

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize(
    "oracle",
    [
        lambda bits: format(int(bits, 2) & (int(bits, 2) - 1), f"0{len(bits)}b"),
        lambda bits: bits[0::2] > bits[1::2],
        lambda bits: max(map(len, bits.split("0"))),
        lambda bits: "101" in bits,
        count_leading_zeros,
        compute_crc8,
    ],
)
def test_function_generalizes_to_other_widths(oracle):
    function = xk.discover(oracle=oracle, lengths=[6, 8, 12, 16], random_state=0)
    strings = [*sample_words(64, 20), *list_edge_words(64), *sample_words(400, 3)]
    assert list(map(function, strings)) == list(map(oracle, strings))


def test_oracle_may_have_multiple_arguments_and_outputs():
    def add_words(a, b):
        total = format(int(a, 2) + int(b, 2), f"0{len(a) + 1}b")
        return {"carry": total[0] == "1", "sum": total[1:]}

    toolbox = xk.discover(oracle=add_words, random_state=0)
    for a, b in zip(sample_words(70, 20), list_edge_words(70)):
        assert {name: toolbox[name](a, b) for name in ("carry", "sum")} == add_words(a, b)


def test_integer_oracle_is_queried_on_negative_inputs():
    def clip_at_zero(n: int):
        return max(n, 0)

    assert xk.discover(oracle=clip_at_zero, random_state=0)(-70) == 0


def test_real_oracle_is_queried_on_negative_inputs():
    def compute_magnitude(x: float):
        return abs(x)

    assert xk.discover(oracle=compute_magnitude, random_state=0)(-3.5) == 3.5


def test_real_oracle_is_queried_beyond_the_unit_interval():
    def is_fever(degrees: float):
        return degrees >= 38

    function = xk.discover(oracle=is_fever, random_state=0)
    assert list(map(function, (0.5, 37.5, 38.5))) == [False, False, True]


def test_formula_that_does_not_extrapolate_is_restricted_to_small_inputs():
    def increment_or_hash(n: int):
        return n + 1 if abs(n) < 10**6 else hash(n * n) % 1009

    with pytest.warns(UserWarning, match="only for small numbers"):
        function = xk.discover(oracle=increment_or_hash, max_seconds=2, random_state=0)
    assert function(41) == 42
    with pytest.raises(ValueError, match="undefined"):
        function(2_000_000)


def test_oracle_may_hang_outside_its_domain():
    def requires_two_doublings(x: float):
        count = 0
        while x < 1:
            x *= 2
            count += 1
        return count > 1

    assert xk.discover(oracle=requires_two_doublings, random_state=0)(0.4)


def test_oracle_may_exit_outside_its_domain():
    def square_or_exit(x: float):
        return x * x if 0 <= x < 1 else sys.exit("out of range")

    assert xk.discover(oracle=square_or_exit, random_state=0)(0.5) == 0.25


def test_counterexample_within_the_small_range_raises_learning_failed():
    def increment_with_exceptions(n: int):
        return 0 if n in (1023, 1024, 1025, 2047, 2048, 2049) else n + 1

    with pytest.raises(xk.LearningFailed):
        xk.discover(oracle=increment_with_exceptions, max_seconds=2, random_state=0)


def test_oracle_decides_whether_a_real_threshold_is_strict():
    def is_above(x: float):
        return x > 0.3

    def is_at_least(x: float):
        return x >= 0.3

    assert xk.discover(oracle=is_above, random_state=0)(0.3) is False
    assert xk.discover(oracle=is_at_least, random_state=0)(0.3) is True
