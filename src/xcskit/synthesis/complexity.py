"""The complexity measure that ranks formulas: a node count, weighted against unusual nodes."""

from xcskit.dsl.ast import Bit, Call, Constant, Tree, list_subtrees
from xcskit.dsl.clauses import Rules, list_rule_subtrees
from xcskit.dsl.function import Function, iter_called_functions
from xcskit.dsl.primitives.axioms import AXIOMS

_MAX_SIMPLE_CONSTANT = 2
_BIT_COMPLEXITY = 2  # a single bit represents a call with a constant index


def get_node_complexity(node: Tree) -> int:
    """Return 0 for an input, 1 for an axiom or a constant up to 2, and 2 for any other node."""
    if isinstance(node, Call):
        return 1 if node.callee in AXIOMS else 2
    if isinstance(node, Constant):
        return 1 if node.pair[0] <= _MAX_SIMPLE_CONSTANT else 2
    return 0


def compute_tree_complexity(tree: Tree) -> int:
    """Return the sum of the complexities of the nodes of `tree`."""
    return sum(map(get_node_complexity, list_subtrees(tree)))


def compute_rules_complexity(rules: Rules) -> int:
    """Return the complexity of `rules`.

    A repeated subtree counts once, and the body of a called function counts half.
    """
    nodes = set(list_rule_subtrees(rules))
    callees = {callee for node in nodes for callee in iter_called_functions(node)}
    functions = [callee for callee in callees if isinstance(callee, Function)]
    node_total = sum(
        _BIT_COMPLEXITY if isinstance(node, Bit) else get_node_complexity(node) for node in nodes
    )
    return node_total + sum(compute_rules_complexity(function.rules) // 2 for function in functions)
