"""Extraction of a solution's generated terminals and loop bodies as named helper functions."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from xcskit.dsl.ast import Call, Tree, fold_tree
from xcskit.dsl.clauses import Rules, make_unconditional_rule, map_trees
from xcskit.dsl.function import Function
from xcskit.dsl.primitives.higher_order import Loop
from xcskit.synthesis.problem import SynthesisProblem


def extract_helper_functions(
    rules: Rules,
    helper_names: Mapping[Tree, str],
    problem: SynthesisProblem,
    reserved_names: Iterable[str] = (),
) -> Rules:
    """Replace each named subtree with a call of a new function, and name new functions uniquely.

    Args:
        rules: The rules to rewrite.
        helper_names: The base name of each subtree to extract. An empty name leaves it inline.
        problem: Supplies the parameters of the helpers. Its name and its toolbox's are not reused.
        reserved_names: Further names to avoid.
    """
    used_names = {problem.name, *problem.toolbox, *problem.reserved_names, *reserved_names}
    helpers: dict[Tree | Function, Function] = {}

    def register_helper(key: Tree | Function, function: Function) -> Function:
        if key not in helpers:
            name = _make_unique_name(function.name, used_names)
            used_names.add(name)
            helpers[key] = replace(function, name=name)
        return helpers[key]

    def rewrite_node(node: Tree, arguments: list[Tree]) -> Tree:
        if not isinstance(node, Call):
            return node
        callee = node.callee
        if isinstance(callee, Loop) and isinstance(callee.step, Function):
            is_in_toolbox = problem.toolbox.get(callee.step.name) is callee.step
            if not is_in_toolbox:
                callee = replace(callee, step=register_helper(callee.step, callee.step))
        body = Call(callee, tuple(arguments))
        if not (base_name := helper_names.get(node)):
            return body
        parameters = problem.signature.parameters
        helper = Function(base_name, parameters, body.result, make_unconditional_rule(body))
        return Call(register_helper(node, helper), parameters)

    return map_trees(rules, lambda tree: fold_tree(tree, rewrite_node))


def _make_unique_name(base_name: str, used_names: set[str]) -> str:
    """Return the first of `base_name`, `base_name2`, `base_name3`, ... that is unused."""
    name = base_name
    suffix = 1
    while name in used_names:
        suffix += 1
        name = f"{base_name}{suffix}"
    return name
