"""Rule compaction: from a population's reliable classifiers to the few rules of a function.

A rule covers an input if its conditions match and its action has a value there.
"""

from collections.abc import Iterable, Sequence

from xcskit.dsl.ast import Constant, Tree
from xcskit.dsl.clauses import Clause, Rules
from xcskit.dsl.examples import Example, Signature
from xcskit.dsl.function import Function
from xcskit.dsl.simplify import simplify_tree
from xcskit.dsl.types import has_value
from xcskit.lcs.gp.rule_extraction import find_greedy_cover

_MAX_CANDIDATE_RULES = 100
_MAX_COVER_RULES = 16
_SAMPLE_SIZE = 512  # the last examples, which include the latest counterexamples

type _Coverage = dict[Clause, set[int]]  # the indices of the examples that each rule covers


def find_rule_cover(
    rules: Sequence[Clause], signature: Signature, examples: Sequence[Example]
) -> Rules | None:
    """Select a few error-free rules that together cover a sample of the examples.

    Args:
        rules: The candidates, in order of preference. Only the first 100 are considered.
        signature: The types of the examples.
        examples: The training examples.

    Returns:
        Up to 16 rules, selected by greedy set cover, or None if they leave an example uncovered.
    """
    sample = examples[-_SAMPLE_SIZE:]
    coverage = _compute_coverage(rules[:_MAX_CANDIDATE_RULES], signature, sample)
    return find_greedy_cover(coverage, len(sample), _MAX_COVER_RULES)


def find_lookup_table(
    rules: Sequence[Clause], signature: Signature, examples: Sequence[Example]
) -> Rules | None:
    """Select error-free rules and a default action that together are correct on all examples.

    Args:
        rules: The candidates. Each of their actions is tried as the default.
        signature: The types of the examples.
        examples: The examples to cover.

    Returns:
        The shortest such list, whose last rule is the default, or None if there is none.
    """
    coverage = _compute_coverage(rules, signature, examples)
    tables = []
    for default_action in dict.fromkeys(rule.action for rule in rules):
        if exception_rules := _cover_exceptions(default_action, coverage, examples):
            tables.append((*exception_rules, Clause((), default_action)))
    return min(tables, key=len, default=None)


def simplify_action(
    rule: Clause, signature: Signature, examples: Sequence[Example], fragments: Sequence[Tree]
) -> Clause:
    """Return `rule` with a simpler action, if one has the same values where `rule` applies.

    Args:
        rule: The rule to simplify. Its conditions are not changed.
        signature: The types of the examples.
        examples: The training examples, on a sample of which actions are compared.
        fragments: Learned code fragments, which may replace subtrees of the action.
    """
    function = _make_single_rule_function(rule, signature)
    covered_inputs = [
        inputs for inputs, _ in examples[-_SAMPLE_SIZE:] if has_value(function.evaluate(inputs))
    ]
    action = simplify_tree(rule.action, signature.result, fragments, covered_inputs)
    return Clause(rule.conditions, action)


def remove_unreachable_rules(
    rules: Rules, signature: Signature, examples: Sequence[Example]
) -> Rules:
    """Drop each of the `rules` that covers none of the `examples` that earlier rules leave.

    A single rule is always retained.
    """
    if len(rules) <= 1:
        return rules
    reachable_rules = list(rules)
    uncovered_inputs = [example.x for example in examples]
    for rule in rules:
        function = _make_single_rule_function(rule, signature)
        previous_count = len(uncovered_inputs)
        uncovered_inputs = [
            inputs for inputs in uncovered_inputs if not has_value(function.evaluate(inputs))
        ]
        if len(uncovered_inputs) == previous_count:
            reachable_rules.remove(rule)
    return tuple(reachable_rules)


def _make_single_rule_function(rule: Clause, signature: Signature) -> Function:
    return Function("", *signature, (rule,))


def _compute_coverage(
    rules: Iterable[Clause], signature: Signature, examples: Sequence[Example]
) -> _Coverage:
    """Return the coverage of the rules that have no error on `examples`."""
    coverage = {}
    for rule in rules:
        covered_indices = _find_covered_indices(rule, signature, examples)
        if covered_indices is not None:
            coverage[rule] = covered_indices
    return coverage


def _find_covered_indices(
    rule: Clause, signature: Signature, examples: Sequence[Example]
) -> set[int] | None:
    """Return the indices of the examples that `rule` covers, or None if it is wrong on one."""
    function = _make_single_rule_function(rule, signature)
    covered_indices = set()
    for index, (inputs, expected) in enumerate(examples):
        actual = function.evaluate(inputs)
        if not has_value(actual):
            continue
        if not signature.matches_output(actual, expected):
            return None
        covered_indices.add(index)
    return covered_indices


def _cover_exceptions(
    default_action: Tree, coverage: _Coverage, examples: Sequence[Example]
) -> Rules | None:
    """Return rules that cover every example whose output is not the constant `default_action`."""
    default_output = default_action.pair if isinstance(default_action, Constant) else None
    exceptions = [index for index, example in enumerate(examples) if example.y != default_output]
    positions = {index: position for position, index in enumerate(exceptions)}
    # A real output within the tolerance of the default also covers examples that are no exception.
    exception_coverage = {
        rule: {positions[index] for index in indices if index in positions}
        for rule, indices in coverage.items()
        if rule.action != default_action
    }
    return find_greedy_cover(exception_coverage, len(exceptions), max_rules=len(exceptions))
