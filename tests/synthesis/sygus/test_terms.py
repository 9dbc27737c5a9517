import itertools

import pytest

from xcskit.dsl.ast import make_evaluator
from xcskit.dsl.types import Type
from xcskit.exceptions import InputError
from xcskit.io.s_expression import parse_expressions
from xcskit.synthesis.sygus.terms import TermParser

WIDTH = 3
WORD = ("_", "BitVec", str(WIDTH))


def to_signed(value):
    return value - 2**WIDTH if value >> (WIDTH - 1) else value


def divide_signed(x, y):
    if y == 0:
        return 1 if to_signed(x) < 0 else -1
    return int(to_signed(x) / to_signed(y))


WORD_OPERATORS = {
    "bvnand": lambda x, y: ~(x & y),
    "bvnor": lambda x, y: ~(x | y),
    "bvxnor": lambda x, y: ~(x ^ y),
    "bvshl": lambda x, y: x << y,
    "bvashr": lambda x, y: to_signed(x) >> y,
    "bvsdiv": divide_signed,
    "bvsrem": lambda x, y: to_signed(x) - to_signed(y) * divide_signed(x, y),
    "bvsmod": lambda x, y: to_signed(x) % to_signed(y) if y else x,
}
PREDICATES = {
    "bvugt": lambda x, y: x > y,
    "bvule": lambda x, y: x <= y,
    "bvuge": lambda x, y: x >= y,
    "bvslt": lambda x, y: to_signed(x) < to_signed(y),
    "bvsgt": lambda x, y: to_signed(x) > to_signed(y),
    "bvsle": lambda x, y: to_signed(x) <= to_signed(y),
    "bvsge": lambda x, y: to_signed(x) >= to_signed(y),
    "distinct": lambda x, y: x != y,
}


def parse_text(text):
    return parse_expressions(text)[0]


def evaluate_term(text, result_type=Type.BITS, parser=None):
    parser = parser or TermParser()
    parser.parse_sort(WORD)
    return make_evaluator(parser.parse_term(parse_text(text), result_type, {}))(())[0]


@pytest.mark.parametrize("operator", [*WORD_OPERATORS, *PREDICATES])
def test_operator_matches_smt_lib_on_all_3_bit_words(operator):
    parser = TermParser()
    parameters = parser.parse_parameters((("x", WORD), ("y", WORD)))
    result_type = Type.BOOL if operator in PREDICATES else Type.BITS
    tree = parser.parse_term((operator, "x", "y"), result_type, dict(zip("xy", parameters)))
    evaluate = make_evaluator(tree)
    reference = (WORD_OPERATORS | PREDICATES)[operator]
    for x, y in itertools.product(range(2**WIDTH), repeat=2):
        assert evaluate(((x, WIDTH), (y, WIDTH)))[0] == reference(x, y) % 2**WIDTH, (x, y)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(=> true false)", False),
        ("(xor true false)", True),
        ("(= false false)", True),
        ("(ite false false true)", True),
        ("(and true true false)", False),
        ("(bvredor #b010)", True),
    ],
)
def test_boolean_term_has_the_expected_value(text, expected):
    assert evaluate_term(text, Type.BOOL) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#b101", 5),
        ("(_ bv13 3)", 5),
        ("(bvadd #b001 #b010 #b011)", 6),
        ("(bvlshr #b110 #b001)", 3),
        ("(let ((a #b001)) (let ((a #b010) (b a)) (bvor a b)))", 3),
    ],
)
def test_word_term_has_the_expected_value(text, expected):
    assert evaluate_term(text) == expected


def test_hexadecimal_literal_declares_four_bits_per_digit():
    parser = TermParser()
    assert parser.parse_term("#x0aF", Type.BITS, {}).pair == (0xAF, 12)
    assert parser.width == 12


def test_definitions_are_available_to_later_terms():
    parser = TermParser()
    parser.define_function("three", (), WORD, "#b011")
    parser.define_function("double", (("x", WORD),), WORD, parse_text("(bvadd x x)"))
    assert evaluate_term("(double three)", parser=parser) == 6


def test_redefinition_of_an_operator_is_rejected():
    with pytest.raises(InputError, match="bvadd is already defined"):
        TermParser().define_function("bvadd", (), WORD, "#b011")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#b1010", "one width; got 3 and 4 bits"),
        ("(_ bv1 65)", "1 to 64 bits; got 65"),
        ("true", "must have the sort BitVec; got Bool"),
        ("unbound", "unbound is not a constant"),
        ("(bvadd #b001)", r"sorts \(BitVec BitVec\); got \(BitVec\)"),
        ("(concat #b001 #b001)", "concat is undefined or not supported"),
        ("((_ extract 1 0) #b001)", "indexed operator extract"),
        ("(let ((a #b001)) " + "(let ((a (bvadd a a))) " * 12 + "a" + ")" * 13, "2,000 nodes"),
    ],
)
def test_invalid_term_is_rejected(text, message):
    with pytest.raises(InputError, match=message):
        evaluate_term(text)


@pytest.mark.parametrize("text", ["x", "((x Bool) (x Bool))", "((x))"])
def test_malformed_parameter_list_is_rejected(text):
    with pytest.raises(InputError, match="parameters must be a list"):
        TermParser().parse_parameters(parse_text(text))


def test_unsupported_sort_is_rejected():
    with pytest.raises(InputError, match="Bool or a bit vector; got Int"):
        TermParser().parse_sort("Int")
