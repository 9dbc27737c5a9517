import pickle

import pytest
from support.formulas import BITS, make_function, make_keyed_inverse, make_restricted_inverse

import xcskit as xk
from xcskit.dsl.ast import Call

INVERSE = make_restricted_inverse()


def test_call_outside_the_domain_raises_with_the_reason():
    assert INVERSE("10") == "01"
    with pytest.raises(ValueError, match="undefined for '01': bit 1 is 0 in all examples"):
        INVERSE("01")


def test_condition_without_a_value_excludes_nothing():
    assert INVERSE("1") == "0"


def test_formula_without_its_domain_answers_any_input():
    assert INVERSE.without_domain()("01") == "10"


def test_inner_call_does_not_check_the_domain():
    assert make_function(Call(INVERSE, (BITS,)))("01") == "10"


def test_domain_survives_saving_and_pickling(tmp_path):
    INVERSE("10")
    xk.save(INVERSE, tmp_path / "model")
    assert xk.load(tmp_path / "model").domain == INVERSE.domain
    assert pickle.loads(pickle.dumps(INVERSE)).domain == INVERSE.domain


def test_widths_apply_to_the_first_bit_string():
    function = make_keyed_inverse()
    assert function(7, "10") == "01"
    with pytest.raises(ValueError, match="lengths 2"):
        function(7, "101")
