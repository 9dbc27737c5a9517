import pytest
from support.bitvector import X, Y, make_grammar, make_word

from xcskit.dsl.ast import format_tree, make_call
from xcskit.exceptions import InputError
from xcskit.synthesis.bitvector import kernels
from xcskit.synthesis.bitvector.grammar import START, Grammar, Production, fill_holes, make_hole


def make_unary_grammar(template):
    return Grammar([Production(START, (START,), template)])


def test_fill_holes_substitutes_by_index_and_keeps_arguments():
    template = make_call("bit_and", make_hole(1), make_call("bit_or", X, make_hole(0)))
    assert format_tree(fill_holes(template, [Y, make_word(3, 2)])) == "'11' & (x | y)"


def test_terminal_compiles_to_a_copy_of_its_fixed_row():
    grammar = make_grammar()
    assert grammar.fixed_trees == [None, None, X, Y]
    assert grammar.term_productions[1].code.tolist() == [[kernels.COPY, kernels.RESULT, 3, 3, 3]]


def test_nested_template_uses_a_row_for_its_intermediate_result():
    grammar = make_unary_grammar(make_call("invert", make_call("bit_xor", make_hole(0), X)))
    assert grammar.fixed_trees == [None, None, X, None]
    assert grammar.term_productions[0].code.tolist() == [
        [kernels.XOR, 3, -1, 2, -1],
        [kernels.NOT, kernels.RESULT, 3, 3, 3],
    ]


def test_operation_that_changes_the_width_is_rejected():
    with pytest.raises(InputError, match="head, which is not an operation on bit vectors"):
        make_unary_grammar(make_call("head", make_hole(0), 2))


@pytest.mark.parametrize(
    ("name", "expected"), [("wrapping_add", True), ("wrapping_subtract", False), ("invert", False)]
)
def test_is_commutative_follows_the_operator(name, expected):
    assert make_grammar(name).term_productions[-1].is_commutative == expected


def test_subtraction_has_an_inverse_per_operand_and_conjunction_has_none():
    grammar = make_grammar("invert", "bit_and", "wrapping_subtract")
    assert list(grammar.iter_inverses()) == [
        (2, kernels.NOT, 0),
        (4, kernels.SUB, 0),
        (4, kernels.REVERSED_SUB, 1),
    ]


def test_operator_on_one_repeated_hole_has_no_inverse():
    grammar = make_unary_grammar(make_call("wrapping_add", make_hole(0), make_hole(0)))
    assert list(grammar.iter_inverses()) == []


def test_bitwise_productions_are_conjunction_and_disjunction():
    productions = make_grammar("bit_or", "bit_xor", "bit_and").iter_bitwise_productions()
    assert [opcode for _, opcode in productions] == [kernels.OR, kernels.AND]


def test_conditional_gives_conditions_and_no_term():
    grammar = make_grammar("bit_and", terminals=[X, make_word(1)], has_conditional=True)
    conditions = [compiled.production for compiled in grammar.condition_productions]
    assert len(grammar.term_productions) == 3
    assert [format_tree(production.template.arguments[0]) for production in conditions] == [
        "_ == '00000001'",
        "(_ & '00000001') == '00000001'",
    ]
