import pickle

import pytest
from support.formulas import mirror

from xcskit.dsl.primitives.base import get_parameters, primitive, validate_primitives
from xcskit.dsl.primitives.registry import PRIMITIVES_BY_NAME
from xcskit.dsl.types import NO_VALUE, Bits, Number, Type, to_pair
from xcskit.exceptions import InputError
from xcskit.synthesis.validation.oracle import Oracle

type Count = int


def test_built_in_accepts_a_real_as_an_integer_only_if_it_is_one():
    run_head = PRIMITIVES_BY_NAME["head"].run
    assert run_head(to_pair("1011"), (2, 1)) == to_pair("10")
    assert run_head(to_pair("1011"), (3, 2)) == NO_VALUE


def test_only_built_in_scalar_primitives_are_compiled():
    assert PRIMITIVES_BY_NAME["head"].is_compiled
    assert not PRIMITIVES_BY_NAME["total"].is_compiled
    assert not PRIMITIVES_BY_NAME["strided"].is_compiled
    assert not mirror.is_compiled


def test_user_primitive_remains_callable():
    assert mirror("110") == "011"


def test_user_primitive_receives_its_annotated_types():
    @primitive
    def check_types(p: bool, x: float, bits: str, numbers: list[float]) -> bool:
        return repr((p, x, bits, numbers)) == "(True, 2.0, '01', [0.5])"

    assert check_types.signature == "(bool, real, bits, reals) -> bool"
    assert check_types.run((1, 1), (2, 1), (1, 2), to_pair([0.5])) == (1, 1)


def test_user_primitive_may_use_the_exact_types():
    @primitive
    def scale(x: Number, s: Bits) -> Number:
        return Number(x.numerator * s.length, x.denominator)

    assert scale.run((1, 7), to_pair("000")) == (3, 7)


def test_user_primitive_may_return_zero_or_one_as_a_boolean():
    @primitive
    def is_odd(n: int) -> bool:
        return n % 2

    assert is_odd.run((5, 1)) == (1, 1)


@pytest.mark.parametrize(
    ("argument", "expected"),
    [((3, 1), (1, 3)), ((0, 1), NO_VALUE), ((-1, 1), NO_VALUE), ((1, 2), NO_VALUE)],
)
def test_user_primitive_is_undefined_outside_its_domain(argument, expected):
    @primitive
    def reciprocal(n: int) -> float | None:
        return None if n < 0 else 1 / n

    assert reciprocal.run(argument) == expected


def test_other_exception_of_a_user_primitive_propagates():
    def raise_key_error(n: int) -> int:
        raise KeyError(n)

    with pytest.raises(KeyError):
        primitive(raise_key_error)


def test_primitive_rejects_a_missing_annotation():
    def get_bits(bits):
        return bits

    with pytest.raises(InputError, match=r"annotate 'bits' of .*get_bits.*got no annotation"):
        primitive(get_bits)


def test_primitive_rejects_a_union_of_two_types():
    def to_text(value: int | str) -> str:
        return str(value)

    with pytest.raises(InputError, match=r"annotate 'value'.*got int \| str"):
        primitive(to_text)


def test_primitive_rejects_a_result_of_the_wrong_type():
    def get_bits(bits: str) -> int:
        return bits

    with pytest.raises(InputError, match="must return int; got ''"):
        primitive(get_bits)


def test_primitive_rejects_a_function_without_arguments():
    with pytest.raises(InputError, match="must take 1 to 4 arguments; got 0"):
        primitive(lambda: 1)


def test_primitive_resolves_type_aliases():
    def add_one(n: Count) -> Count | None:
        return n + 1

    assert primitive(add_one).signature == "(int) -> int"


def test_annotation_that_only_type_checkers_import_is_rejected_only_by_primitive():
    def add_one(n: Count) -> Unimported:  # noqa: F821
        return n + 1

    assert [parameter.name for parameter in get_parameters(add_one)] == ["n"]
    assert Oracle.from_function(add_one).argument_types == (Type.INT,)
    with pytest.raises(InputError, match="annotate 'return'"):
        primitive(add_one)


@pytest.mark.parametrize("operation", [mirror, PRIMITIVES_BY_NAME["add"]])
def test_unpickled_primitive_is_the_same_object(operation):
    assert pickle.loads(pickle.dumps(operation)) is operation


def test_validate_primitives_removes_duplicates():
    assert validate_primitives([mirror, mirror]) == (mirror,)


def test_validate_primitives_rejects_an_undecorated_function():
    with pytest.raises(InputError, match=r"decorated with @xcskit\.primitive; got <built-in"):
        validate_primitives([len])


def test_validate_primitives_rejects_two_with_one_name():
    with pytest.raises(InputError, match="two different primitives named 'mirror'"):
        validate_primitives([mirror, primitive(mirror.function)])


def test_result_of_an_unsupported_type_is_rejected():
    def list_digits(bits: str) -> int:
        return set(bits)

    with pytest.raises(InputError, match="primitive list_digits must return int; got set"):
        primitive(list_digits)
