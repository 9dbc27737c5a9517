from support.synthesis import BITS, format_rules, make_function, make_problem

from xcskit.dsl.ast import Call, make_call
from xcskit.dsl.clauses import make_unconditional_rule
from xcskit.dsl.primitives.higher_order import Loop
from xcskit.dsl.types import Type
from xcskit.synthesis.helper_functions import extract_helper_functions

HEAD = make_call("head", BITS, 2)
PAIRS = [("0110", 1)]


def make_map_rules(step):
    blocks = make_call("blocks", BITS, 2)
    return make_unconditional_rule(Call(Loop("map", step, Type.BLOCKS), (blocks,)))


def test_repeated_subtree_becomes_one_helper_function():
    problem = make_problem(PAIRS)
    rules = make_unconditional_rule(make_call("bit_xor", HEAD, HEAD))
    function = problem.make_function(extract_helper_functions(rules, {HEAD: "part"}, problem))
    assert [helper.definition for helper in function.builds_on] == ["part(bits) = head(bits, 2)"]


def test_subtree_with_an_empty_name_stays_inline():
    rules = make_unconditional_rule(HEAD)
    assert extract_helper_functions(rules, {HEAD: ""}, make_problem(PAIRS)) == rules


def test_helper_name_avoids_the_toolbox_and_reserved_names():
    problem = make_problem(PAIRS, functions=[make_function(HEAD, name="part")])
    rules = make_unconditional_rule(HEAD)
    extracted = extract_helper_functions(rules, {HEAD: "part"}, problem, ["part2"])
    assert format_rules(extracted) == "part3(bits)"


def test_generated_loop_step_is_renamed_on_a_conflict():
    rules = make_map_rules(make_function(HEAD, name="f"))
    extracted = extract_helper_functions(rules, {}, make_problem(PAIRS))
    assert format_rules(extracted) == "map(f2, blocks(bits, 2))"


def test_toolbox_loop_step_is_unchanged():
    step = make_function(HEAD, name="step")
    rules = make_map_rules(step)
    assert extract_helper_functions(rules, {}, make_problem(PAIRS, functions=[step])) == rules
