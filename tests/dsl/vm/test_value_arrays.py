import pytest

from xcskit.dsl.types import NO_VALUE
from xcskit.dsl.vm.value_arrays import NarrowValueArray, WideValueArray, count_required_bits


@pytest.mark.parametrize("array_type", [NarrowValueArray, WideValueArray])
def test_array_stores_the_sum_of_two_widest_values(array_type):
    values = array_type.make_empty(3)
    magnitude = 2 * (2 ** values.get_max_bits() - 1)
    values.set_value(1, (-magnitude, magnitude))
    stored_pairs = [values.get_value(index) for index in range(3)]
    assert stored_pairs == [(0, 0), (-magnitude, magnitude), (0, 0)]


@pytest.mark.parametrize(
    ("pair", "is_string", "expected"),
    [((1, 100), True, 100), ((1, 100), False, 7), ((-256, 1), False, 9), (NO_VALUE, False, 0)],
)
def test_count_required_bits_uses_the_length_of_a_string(pair, is_string, expected):
    assert count_required_bits(pair, is_string) == expected
