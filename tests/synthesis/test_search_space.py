from support.synthesis import (
    N,
    get_primitives,
    label_inputs,
    list_all_strings,
    make_state,
    sample_strings,
)

from xcskit.dsl.ast import Constant, format_tree
from xcskit.dsl.clauses import make_unconditional_rule
from xcskit.synthesis.search_space import SAMPLE_SIZE, SearchSpace

PRIMITIVES = get_primitives("add", "ones")
IDENTITY_RULES = make_unconditional_rule(N)
CLIPPED_PAIRS = label_inputs(lambda n: min(n, 90), range(100))


def get_sample(space):
    return space.make_enumerator(space.terminal_sets[0], 1).sample


def test_add_counterexample_puts_the_first_error_at_the_front_of_the_sample():
    space = SearchSpace(make_state(CLIPPED_PAIRS, PRIMITIVES))
    assert space.add_counterexample(IDENTITY_RULES)
    assert get_sample(space)[0] == (((91, 1),), (90, 1))


def test_add_counterexample_rejects_a_duplicate():
    space = SearchSpace(make_state(CLIPPED_PAIRS, PRIMITIVES))
    space.add_counterexample(IDENTITY_RULES)
    assert not space.add_counterexample(IDENTITY_RULES)


def test_add_counterexample_adds_nothing_with_noise():
    space = SearchSpace(make_state(CLIPPED_PAIRS, PRIMITIVES, noise=0.01))
    assert not space.add_counterexample(IDENTITY_RULES)


def test_restore_counterexamples_discards_those_added_in_the_block():
    space = SearchSpace(make_state(CLIPPED_PAIRS, PRIMITIVES))
    with space.restore_counterexamples():
        space.add_counterexample(IDENTITY_RULES)
    assert len(get_sample(space)) == SAMPLE_SIZE


def test_sample_has_only_narrow_examples_if_there_are_enough():
    strings = sample_strings([100], 30) + list_all_strings(5)
    space = SearchSpace(make_state(label_inputs(lambda bits: bits.count("1"), strings), PRIMITIVES))
    assert {example.x[0][1] for example in get_sample(space)} == {5}


def test_sample_is_halved_for_values_too_wide_to_compile():
    pairs = label_inputs(lambda bits: bits.count("1"), sample_strings([300], 30))
    assert len(get_sample(SearchSpace(make_state(pairs, PRIMITIVES)))) == SAMPLE_SIZE // 2


def test_add_constant_terminals_appends_the_inferred_offset():
    space = SearchSpace(make_state(label_inputs(lambda n: n + 1234, range(40)), []))
    space.add_constant_terminals()
    assert list(space.terminal_sets[-1].terminals) == [Constant.from_value(1234)]


def test_numeric_features_include_the_count_of_ones():
    space = SearchSpace(make_state(label_inputs(len, list_all_strings(4)), get_primitives("ones")))
    assert "ones(bits)" in map(format_tree, space.iter_numeric_features())
