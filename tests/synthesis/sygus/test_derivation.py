import pytest

from xcskit.dsl.ast import Constant, make_call
from xcskit.io.s_expression import parse_expressions, serialize_expression
from xcskit.synthesis.sygus.derivation import derive_expression
from xcskit.synthesis.sygus.parser import parse_task

TASK = """
(define-sort W (_ BitVec 4))
(define-fun mask () W #b0110)
(synth-fun f ((|my x| W)) W ((S W) (T W)) ((S W ({})) (T W ({}))))
(constraint (= (f #x1) #x6))
"""


@pytest.mark.parametrize(
    ("start_productions", "other_productions", "expected"),
    [
        ("|my x| mask (bvxor S S S)", "S", "(bvxor |my x| mask mask)"),
        ("T (bvxor S (_ bv6 4))", "S |my x|", "(bvxor (bvxor |my x| (_ bv6 4)) (_ bv6 4))"),
        ("(Variable W) (bvxor S T)", "(Constant W)", "(bvxor (bvxor |my x| #x6) #x6)"),
    ],
)
def test_term_has_the_spelling_of_its_grammar(start_productions, other_productions, expected):
    task = parse_task(parse_expressions(TASK.format(start_productions, other_productions)))
    mask = Constant.from_value("0110")
    tree = make_call("bit_xor", make_call("bit_xor", task.signature.parameters[0], mask), mask)
    expression = derive_expression(tree, task.productions, task.constant_symbols)
    assert serialize_expression(expression) == expected
