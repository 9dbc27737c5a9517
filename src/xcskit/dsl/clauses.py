"""The body of a learned function: an ordered list of rules, each with conditions and an action."""

from collections.abc import Callable
from typing import NamedTuple

from xcskit.dsl.ast import Tree, format_tree, list_subtrees

_MAX_BRIEF_LENGTH = 200  # characters


class Clause(NamedTuple):
    """A rule of a function: if every condition is true, the result is the action's value."""

    conditions: tuple[Tree, ...]
    action: Tree

    @property
    def trees(self) -> tuple[Tree, ...]:
        """The conditions, and then the action."""
        return (*self.conditions, self.action)

    def __repr__(self) -> str:
        action_text = format_tree(self.action)
        if not self.conditions:
            return action_text
        if " if " in action_text:
            action_text = format_tree(self.action, is_operand=True)
        format_condition = _format_conjunct if len(self.conditions) > 1 else format_tree
        return f"{action_text} if {' and '.join(map(format_condition, self.conditions))}"


type Rules = tuple[Clause, ...]


def _format_conjunct(condition: Tree) -> str:
    """Format an operand of `and`. A negation binds more tightly, so it needs no parentheses."""
    text = format_tree(condition)
    return text if text.startswith("not ") else format_tree(condition, is_operand=True)


def make_unconditional_rule(action: Tree) -> Rules:
    """Return the body of a function that is the single formula `action`."""
    return (Clause((), action),)


def map_trees(rules: Rules, transform: Callable[[Tree], Tree]) -> Rules:
    """Return `rules` with `transform` applied to each condition and action."""
    return tuple(
        Clause(tuple(map(transform, rule.conditions)), transform(rule.action)) for rule in rules
    )


def list_rule_subtrees(rules: Rules) -> list[Tree]:
    """Return every subtree of every condition and action in `rules`."""
    return [node for rule in rules for tree in rule.trees for node in list_subtrees(tree)]


def format_rules(rules: Rules) -> str:
    """Return the text of `rules` on one line."""
    return "; ".join(map(str, rules))


def format_rules_briefly(rules: Rules) -> str:
    """Return the text of `rules` on one line, truncated for use in a message."""
    return format_rules(rules)[:_MAX_BRIEF_LENGTH]
