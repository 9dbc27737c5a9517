"""Parsing of the estimator parameters that name columns: `monotonic_cst`, `forbid` and `rules`."""

import reprlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import astuple, replace

from xcskit._utils.text import format_names
from xcskit._utils.validation import require_type
from xcskit.exceptions import InputError
from xcskit.rules.parser import parse_rule_set
from xcskit.rules.rule_set import RuleSet
from xcskit.schema.dataframe import ColumnResolver

type MonotonicCst = Mapping[Any, int] | Sequence[int]  # by column label, or by position


@dataclass(frozen=True)
class FeatureConstraints:
    """The user's constraints on the terms, by feature index.

    Attributes:
        directions: 1 for a feature in which the score must be increasing, or -1 for decreasing.
        forbidden_sets: Sets of features. No term may use all the features of a set.
    """

    directions: Mapping[int, int] = field(default_factory=dict)
    forbidden_sets: Collection[frozenset[int]] = ()

    def is_forbidden(self, features: set[int]) -> bool:
        """Return whether one term may not use all of `features`."""
        return any(map(features.issuperset, self.forbidden_sets))


def parse_monotonic_cst(monotonic_cst: MonotonicCst | None, rule_set: RuleSet) -> dict[int, int]:
    """Return the direction, 1 or -1, of each constrained feature of `rule_set`.

    Raises:
        InputError: If `monotonic_cst` is malformed or names a categorical column, or if the
            target has more than two classes.
    """
    if monotonic_cst is None:
        return {}
    features = rule_set.features
    if isinstance(monotonic_cst, Mapping):
        find_feature = _make_feature_resolver(rule_set)
        values = {find_feature(str(name)): value for name, value in monotonic_cst.items()}
    else:
        values = dict(enumerate(monotonic_cst))
        if len(values) != len(features):
            raise InputError(
                f"`monotonic_cst` must be a dict, or have one value for each of the "
                f"{len(features)} columns; got {len(values)} values"
            )
    for value in values.values():
        if value not in (-1, 0, 1):
            raise InputError(
                "each value of `monotonic_cst` must be 1 (increasing), -1 (decreasing) or 0 "
                f"(unconstrained); got {reprlib.repr(value)}"
            )
    directions = {feature: int(value) for feature, value in values.items() if value}
    if directions and rule_set.is_classifier and not rule_set.signed:
        raise InputError(
            "`monotonic_cst` requires a numeric target or two classes; "
            f"got {len(rule_set.outputs)} classes"
        )
    for feature in directions:
        if features[feature].value_type == "text":
            raise InputError(
                f"`monotonic_cst` requires an ordered column, but {features[feature].name!r} is "
                "categorical; encode a binary column as 0 and 1"
            )
    return directions


def parse_forbid(forbid: Sequence[str] | None, rule_set: RuleSet) -> set[frozenset[int]]:
    """Return the set of features of each column name or condition in `forbid`.

    A condition forbids its columns and not its thresholds, since the search would otherwise
    choose the adjacent threshold.
    """
    find_feature = _make_feature_resolver(rule_set)
    require_type("forbid", forbid, Iterable | None, "a list of column names or conditions")
    entries = [forbid] if isinstance(forbid, str) else forbid or ()
    forbidden_sets = set[frozenset[int]]()
    for text in map(str, entries):
        try:
            rules = () if text in find_feature else _parse_terms(text, rule_set).rules
        except InputError as error:
            raise InputError(f"`forbid` must list columns or conditions; {error}") from None
        if rules:
            forbidden_sets.update(frozenset(rule.features) for rule in rules)
        else:
            forbidden_sets.add(frozenset([find_feature(text)]))
    return forbidden_sets - {frozenset()}


def add_fixed_terms(rules: RuleSet | str, empty_rule_set: RuleSet) -> RuleSet:
    """Return `empty_rule_set` with the terms of the estimator's `rules` parameter.

    Its intercepts and the terms' supports are as given, since they show which terms were learned.

    Raises:
        InputError: If `rules` is a decision list, or predicts other outputs.
    """
    parsed = _parse_terms(str(rules), empty_rule_set)
    expected_outputs = empty_rule_set.outputs
    # The name of a single target does not have to match.
    is_single_target = len(parsed.outputs) == len(expected_outputs) == 1
    has_same_outputs = is_single_target or parsed.outputs == expected_outputs
    has_same_task = parsed.is_classifier == empty_rule_set.is_classifier
    if parsed.first_match or not (has_same_task and has_same_outputs):
        raise InputError(
            f"`rules` must be additive terms for {_describe_outputs(empty_rule_set)}; "
            f"got rules for {_describe_outputs(parsed)}"
        )
    return replace(empty_rule_set, features=parsed.features, base=parsed.base, rules=parsed.rules)


def _describe_outputs(rule_set: RuleSet) -> str:
    if rule_set.first_match:
        return "a policy"
    noun = "classes" if rule_set.is_classifier else "targets"
    return f"the {noun} {format_names(rule_set.outputs)}"


def _parse_terms(text: str, rule_set: RuleSet) -> RuleSet:
    """Parse terms that refer to the features of `rule_set` by name."""
    return RuleSet(*astuple(parse_rule_set(text, replace(rule_set, has_feature_names=True))))


def _make_feature_resolver(rule_set: RuleSet) -> ColumnResolver:
    return ColumnResolver([feature.name for feature in rule_set.features], "the table")
