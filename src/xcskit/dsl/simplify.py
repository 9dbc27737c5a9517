"""Greedy simplification of a tree by subtree replacement, under observational equivalence."""

from collections.abc import Iterator, Sequence

from xcskit.dsl.ast import Bit, Call, Constant, Tree, list_subtrees, make_evaluator
from xcskit.dsl.types import Inputs, Pair, Type

_MAX_SMALL_CONSTANT = 2
_LENGTH_SPECIFIC_PENALTY = 3


def compute_complexity(tree: Tree) -> int:
    """Count the nodes of `tree`, with a penalty for those that seldom hold at every length."""
    nodes = list_subtrees(tree)
    return len(nodes) + _LENGTH_SPECIFIC_PENALTY * sum(map(_is_length_specific, nodes))


def _is_length_specific(node: Tree) -> bool:
    """Return whether `node` is a large or negative constant, or a bit other than the first."""
    if isinstance(node, Constant):
        return not 0 <= node.pair[0] <= _MAX_SMALL_CONSTANT
    return isinstance(node, Bit) and node.index > 0


def simplify_tree(
    tree: Tree, expected_type: Type, leaves: Sequence[Tree], inputs: Sequence[Inputs]
) -> Tree:
    """Replace subtrees by simpler ones for as long as the outputs stay the same.

    Args:
        tree: The tree to simplify.
        expected_type: The type to which the result must be assignable.
        leaves: Replacements to try, besides small constants and a subtree's descendants.
        inputs: The inputs on which the result must agree with `tree`.
    """
    outputs = list(map(make_evaluator(tree), inputs))
    replacements = [*map(Constant.from_value, range(_MAX_SMALL_CONSTANT + 1)), *leaves]
    while True:
        candidates = _iter_simpler_trees(tree, expected_type, replacements)
        for candidate in sorted(candidates, key=compute_complexity):
            if _matches_outputs(candidate, inputs, outputs):
                tree = candidate
                break
        else:
            return tree


def _matches_outputs(tree: Tree, inputs: Sequence[Inputs], outputs: Sequence[Pair]) -> bool:
    evaluate = make_evaluator(tree)
    return all(evaluate(arguments) == output for arguments, output in zip(inputs, outputs))


def _iter_simpler_trees(
    tree: Tree, expected_type: Type, replacements: Sequence[Tree]
) -> Iterator[Tree]:
    """Yield each well-typed tree that results from replacing one subtree by a simpler one."""
    complexity = compute_complexity(tree)
    for replacement in (*list_subtrees(tree), *replacements):
        is_well_typed = replacement.result.is_assignable_to(expected_type)
        if is_well_typed and compute_complexity(replacement) < complexity:
            yield replacement
    if not isinstance(tree, Call):
        return
    for index, argument_type in enumerate(tree.callee.arguments):
        for argument in _iter_simpler_trees(tree.arguments[index], argument_type, replacements):
            arguments = (*tree.arguments[:index], argument, *tree.arguments[index + 1 :])
            yield Call(tree.callee, arguments)
