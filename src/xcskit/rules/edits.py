"""Clearing the statistics that an edit of a rule set invalidates."""

from collections.abc import Iterable

from msgspec.structs import replace

from xcskit.rules.terms import Rule


def clear_statistics(rules: Iterable[Rule]) -> tuple[Rule, ...]:
    """Return parsed `rules` without the statistics of their text, which may have been edited."""
    return tuple(replace(rule, support=0, holdout_effect=None) for rule in rules)


def clear_joint_statistics(rules: Iterable[Rule], is_classifier: bool) -> tuple[Rule, ...]:
    """Return `rules` without the statistics that depend on the other rules of their model.

    Those are the holdout effect and, unless `is_classifier`, the mean absolute error.
    """
    cleared_rules = []
    for rule in rules:
        has_mean_error = bool(rule.support) and not is_classifier
        accuracy = None if has_mean_error else rule.accuracy
        cleared_rules.append(replace(rule, accuracy=accuracy, holdout_effect=None))
    return tuple(cleared_rules)
