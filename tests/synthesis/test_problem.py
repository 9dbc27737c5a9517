import dataclasses

import pytest
from support.synthesis import get_primitives, make_problem

import xcskit as xk
from xcskit.dsl.examples import parse_examples


def test_problem_is_immutable():
    with pytest.raises(dataclasses.FrozenInstanceError):
        make_problem([("01", 1)]).noise = 0.1


def test_widths_are_those_of_the_first_bit_string():
    problem = make_problem([((7, "0110", "1"), 1), ((8, "01", "111"), 2)])
    assert problem.widths == [2, 4]


def test_widths_are_empty_without_bit_strings():
    assert make_problem([(7, 1)]).widths == []


def test_has_primitives_requires_every_name():
    problem = make_problem([("01", 1)], get_primitives("add", "ones"))
    assert problem.has_primitives("add", "ones")
    assert not problem.has_primitives("add", "reverse")


def test_has_primitives_ignores_a_user_primitive_with_a_built_in_name():
    @xk.primitive
    def reverse(bits: str) -> str:
        return bits

    assert not make_problem([("01", 1)], [reverse]).has_primitives("reverse")


@pytest.mark.parametrize(
    ("pair", "expected"),
    [(("00001", 1), 5), (("01", 1024), 11), (([1.0, 300.0], True), 9)],
)
def test_count_required_bits_finds_the_widest_value(pair, expected):
    (example,), _ = parse_examples([pair])
    assert make_problem([pair]).count_required_bits(*example) == expected
