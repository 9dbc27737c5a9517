import inspect
import re
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xcskit.dsl.primitives.axioms import log2
from xcskit.dsl.primitives.registry import PRIMITIVES_BY_NAME
from xcskit.dsl.types import Number
from xcskit.exporters.functions import python_runtime as runtime


def raise_undefined():
    raise ValueError("undefined")


def raise_ambiguous():
    raise runtime.Unsettled("ambiguous")


def test_helpers_do_not_mention_a_primitive():
    for name, helper in vars(runtime).items():
        if getattr(helper, "__module__", None) == runtime.__name__:
            words = re.findall(r"(?<![\w.])\w+", inspect.getsource(helper))
            assert PRIMITIVES_BY_NAME.keys() & words == set(), name


def test_apply_rules_skips_rules_without_a_value():
    assert runtime.apply_rules(lambda: None, raise_undefined, lambda: 0, lambda: 1) == 0


def test_apply_rules_raises_if_no_rule_has_a_value():
    with pytest.raises(ValueError, match="no rule has a value"):
        runtime.apply_rules(lambda: None)


def test_apply_rules_propagates_ambiguity():
    with pytest.raises(runtime.Unsettled):
        runtime.apply_rules(raise_ambiguous, lambda: 1)


def test_require_agreement_returns_the_common_result():
    assert runtime.require_agreement(("a", lambda: 3), ("b", lambda: 3)) == 3


@pytest.mark.parametrize(("alternative", "text"), [(lambda: 4, "4"), (raise_undefined, "no value")])
def test_require_agreement_names_the_formula_that_disagrees(alternative, text):
    with pytest.raises(runtime.Unsettled, match=f"a gives 3, but b gives {text}"):
        runtime.require_agreement(("a", lambda: 3), ("b", alternative))


@pytest.mark.parametrize(
    ("helper", "arguments", "expected"),
    [
        (runtime.require_integer, (Fraction(4, 2), 0, 2), 2),
        (runtime.require_nonzero, (-1,), -1),
        (runtime.require_bits, ("01", 1, 2), "01"),
        (runtime.to_fraction, (0.1,), Fraction(1, 10)),
        (runtime.to_builtin, (Fraction(4, 2),), 2),
        (runtime.to_builtin, (Fraction(1, 2),), 0.5),
        (runtime.make_word, (-2, "0", "000"), "110"),
        (runtime.make_word, (5, ""), ""),
        (runtime.compute_log2, (Fraction(1, 8),), Fraction(-3)),
        (runtime.to_booleans, ("10",), [True, False]),
        (runtime.join_bits, ([True, "00", False],), "1000"),
        (runtime.run_map, (abs, [-1, 2]), [1, 2]),
        (runtime.run_fold, (max, 2, [1, 5, 3]), 5),
        (runtime.run_scan, (max, 2, [1, 5, 3]), [2, 5, 5]),
    ],
)
def test_helper_returns_the_expected_value_and_type(helper, arguments, expected):
    assert repr(helper(*arguments)) == repr(expected)


@pytest.mark.parametrize(
    ("helper", "arguments", "message"),
    [
        (runtime.require_integer, (Fraction(1, 2),), "expected an integer .* got 1/2"),
        (runtime.require_integer, (3, 0, 2), r"in \[0, 2\]; got 3"),
        (runtime.require_nonzero, (0,), "division by zero"),
        (runtime.require_bits, ("021",), "string of 0 and 1; got '021'"),
        (runtime.require_bits, (10,), "string of 0 and 1; got 10"),
        (runtime.require_bits, ("0", 2, 3), r"lengths \(2, 3\); got 1"),
        (runtime.compute_log2, (0,), "positive number; got 0"),
    ],
)
def test_helper_rejects_an_argument_outside_its_domain(helper, arguments, message):
    with pytest.raises(ValueError, match=message):
        helper(*arguments)


@given(st.integers(1, 2**40), st.integers(1, 2**10))
def test_compute_log2_matches_the_primitive(numerator, denominator):
    x = Fraction(numerator, denominator)
    assert runtime.compute_log2(x) == Fraction(*log2(Number(*x.as_integer_ratio())))
