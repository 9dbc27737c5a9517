import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.bitvector import format_task

from xcskit.dsl.ast import format_tree
from xcskit.dsl.types import Type
from xcskit.exceptions import InputError
from xcskit.io.s_expression import parse_expressions
from xcskit.synthesis.bitvector.grammar import START
from xcskit.synthesis.sygus.parser import parse_task, read_task

EXAMPLE = "(constraint (= (f #x1) #x2))"
MUTATED_TOKEN_COUNT = 175  # the definitions, the grammar and the first examples
EXTRA_TOKENS = [
    "",
    "()",
    "(_ bv1 8)",
    "Bool",
    "(Constant Bool)",
    "0",
    "-1",
    "#x",
    "|a b|",
    '"',
    "let",
]


def parse_text(text):
    return parse_task(parse_expressions(text))


def parse_small_task(grammar="", constraints=EXAMPLE, sort="Word"):
    declarations = f"(define-sort Word (_ BitVec 4)) (synth-fun f ((x Word)) {sort} {grammar})"
    return parse_text(f"{declarations} {constraints}")


def list_start_templates(task):
    productions = [compiled.production for compiled in task.grammar.term_productions]
    return [format_tree(rule.template) for rule in productions if rule.symbol == START]


@pytest.mark.parametrize("version", [1, 2])
def test_both_versions_give_the_same_task(version):
    task = parse_text(format_task(version))
    assert task.name == "f"
    assert task.width == 8
    assert task.signature.arguments == (Type.BITS,)
    assert len(task.examples) == 40
    assert list_start_templates(task) == [
        "x",
        "'00000000'",
        "'00000001'",
        "~_",
        "halve(_)",
        "_ & _",
        "wrapping_add(_, _)",
    ]


def test_examples_may_be_reversed_conjoined_and_repeated():
    constraint = "(constraint (and (= #x2 (f #x1)) (= (f #x3) (bvnot #x0)) (= (f #x1) #x2)))"
    task = parse_small_task(constraints=constraint)
    assert task.examples == [(((1, 4),), (2, 4)), (((3, 4),), (15, 4))]


def test_predicate_examples_may_be_asserted_or_negated():
    task = parse_small_task(
        constraints="(constraint (f #x1)) (constraint (not (f #x2)))", sort="Bool"
    )
    assert [output for _, output in task.examples] == [(1, 1), (0, 1)]


def test_default_grammar_of_a_predicate_starts_with_comparisons():
    task = parse_small_task(constraints="(constraint (f #x1))", sort="Bool")
    assert list_start_templates(task)[:2] == ["_ == _", "_ < _"]


def test_nonterminal_named_start_is_the_start_symbol():
    task = parse_small_task("((Other Word (#x7)) (Start Word (x (bvnot Other))))")
    assert list_start_templates(task) == ["x", "~_"]


def test_terminal_classes_expand_to_parameters_and_common_constants():
    task = parse_small_task("((S Word ((Variable Word) (Constant Word))))")
    constants = [f"'{value:04b}'" for value in (0, 1, 15, 2, 4, 8, 3)]
    assert list_start_templates(task) == ["x", *constants]


@pytest.mark.parametrize(
    ("grammar", "message"),
    [
        ("((S Word x))", "list of 1 to 50"),
        ("((S Word ()))", "1 to 500 productions; got 0"),
        ("((S Word (x)) (S Word (x)))", "distinct names; got S more than once"),
        ("((S Bool ((Constant Bool))))", "start symbol S must have the sort of the function"),
        ("((S Word ((let ((y x)) y))))", "let is not supported"),
    ],
)
def test_invalid_grammar_is_rejected(grammar, message):
    with pytest.raises(InputError, match=message):
        parse_small_task(grammar)


@pytest.mark.parametrize(
    ("commands", "message"),
    [
        ("", "no examples"),
        ("(set-logic PBE_SLIA)", r"PBE_SLIA \(strings\)"),
        ("(declare-datatype T ())", "datatypes"),
        ("(push 1)", r"\(push 1\) is not supported"),
        ("(synth-fun g ((x Word)) Word)", "exactly one synth-fun; got 2"),
        ("(constraint (bvult (f #x1) #x2))", "logical specification"),
        ("(constraint (= (f y) y))", "not an example: y is not a constant"),
        ("(constraint (= (f #x1 #x1) #x2))", "takes 1 argument; got 2"),
        (f"{EXAMPLE} (constraint (= (f #x1) #x3))", "contradict each other for the input '0001'"),
    ],
)
def test_invalid_commands_are_rejected(commands, message):
    with pytest.raises(InputError, match=message):
        parse_small_task(constraints=commands)


@pytest.mark.slow
@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_mutated_task_is_parsed_or_raises_an_input_error_with_its_path(tmp_path, data):
    text = format_task(data.draw(st.integers(1, 2))).replace("; a comment", "")
    tokens = re.findall(r"[()]|[^\s()]+", text)
    for _ in range(data.draw(st.integers(1, 3))):
        index = data.draw(st.integers(0, MUTATED_TOKEN_COUNT))
        replacements = [*EXTRA_TOKENS, *sorted(set(tokens[:MUTATED_TOKEN_COUNT]))]
        tokens[index] = data.draw(st.sampled_from(replacements))
    path = tmp_path / "task.sl"
    path.write_text(" ".join(tokens))
    try:
        assert read_task(path).examples
    except InputError as error:
        assert "task.sl" in str(error)
