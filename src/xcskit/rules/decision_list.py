"""Decision lists: the first rule that matches sets every output. They are the agents' policies."""

import itertools
from collections.abc import Iterator, Sequence
from typing import override

import numpy as np
import pandas as pd

from xcskit._utils.model_types import ModelType
from xcskit._utils.text import format_count, format_names
from xcskit._utils.typing import FloatArray
from xcskit.exceptions import InputError
from xcskit.rules.base import RuleModel
from xcskit.rules.data import RuleSetData, list_used_features
from xcskit.rules.formatter import (
    append_limits,
    format_condition,
    format_linear_function,
    format_name,
)
from xcskit.rules.lexer import TokenStream
from xcskit.rules.policy_declarations import format_declarations
from xcskit.rules.policy_runtime import is_positional
from xcskit.rules.term_parser import TermParser
from xcskit.rules.terms import Columns, LinearFunction, Predicate, Rule
from xcskit.schema.dataframe import ColumnResolver

FIRST_MATCH_PHRASE = "the first that matches acts"  # identifies the header of a decision list
_MISSING_DEFAULT_MESSAGE = (
    "the rules must end with a default rule, such as 'otherwise action = 0'; every rule has a "
    "condition"
)


def iter_matching_actions(data: RuleSetData, row: Sequence[float]) -> Iterator[list[float]]:
    """Yield the action of each rule of `data` that matches `row`, clipped and rounded."""
    for rule in data.rules:
        if all(predicate.matches_row(row) for predicate in rule.predicates):
            action = [function.evaluate(row) for function in rule.action]
            for output_index, (minimum, maximum) in enumerate(data.limits):
                value = min(max(action[output_index], minimum), maximum)
                action[output_index] = round(value, 0) if data.action_ranges else value
            yield action


def has_discrete_actions(data: RuleSetData) -> bool:
    """Return whether every action of `data` is an integer constant, which a mask may forbid."""
    return not data.limits and all(
        _is_integer_constant(function) for rule in data.rules for function in rule.action
    )


def insert_rules(rules: Sequence[Rule], added_rules: Sequence[Rule]) -> tuple[Rule, ...]:
    """Insert `added_rules` before the default of `rules`. An added default replaces that one."""
    default_index = next(index for index, rule in enumerate(rules) if not rule.predicates)
    conditional_rules = [rule for rule in added_rules if rule.predicates]
    default_rules = [rule for rule in added_rules if not rule.predicates] or rules[default_index:]
    return (*rules[:default_index], *conditional_rules, *default_rules)


def require_default_last(rules: Sequence[Rule]) -> None:
    """Raise InputError if a rule with a condition follows one that matches every observation."""
    for rule_number, (previous_rule, rule) in enumerate(itertools.pairwise(rules), 2):
        if rule.predicates and not previous_rule.predicates:
            raise InputError(f"rule {rule_number} must precede 'otherwise', which always matches")


def find_input_columns(
    labels: Sequence[str], names: Sequence[str], keys: Sequence[str] = ()
) -> list[int]:
    """Return the index of each of a policy's inputs among the columns of a table.

    Args:
        labels: The names of the columns.
        names: The names of the inputs.
        keys: Their names in a Dict or a Tuple space, which the columns may have instead.

    Raises:
        InputError: If a column is missing, or the labels contradict the names.
    """
    find_column = ColumnResolver(labels, "the table")
    if keys and all(key in find_column for key in keys):
        names = names if all(name in find_column for name in names) else keys
    if any(name in find_column for name in names):
        return list(map(find_column, names))
    if not is_positional(labels, names) or len(labels) != len(names):
        raise InputError(
            f"the table must have a column for each of the inputs {format_names(names)}; got "
            f"{format_count(len(labels), 'column')}: {format_names(labels)}"
        )
    return list(range(len(names)))


class DecisionList(RuleModel):
    """The rules of a policy, such as "if angle > 0 then action = 1"."""

    UNCONDITIONAL_PREFIX = "otherwise "
    MEMBERSHIP_USAGE = "number"  # an observation has no text

    @property
    @override
    def learner_type(self) -> ModelType:
        return ModelType.DECISION_LIST_AGENT

    @property
    @override
    def action_length(self) -> int:
        return len(self.data.outputs)

    @override
    def validate_fields(self) -> None:
        super().validate_fields()
        data = self.data
        for field, entries, expected_length in (
            ("input_ranges", data.input_ranges, len(data.features)),
            ("input_keys", data.input_keys, len(data.features)),
            ("action_ranges", data.action_ranges, len(data.outputs)),
        ):
            if entries and len(entries) != expected_length:
                raise InputError(
                    f"`{field}` must be empty or have {expected_length} entries; got {len(entries)}"
                )
        for low, high in (*data.input_ranges, *data.action_ranges, *data.limits):
            if low > high:
                raise InputError(f"a range must have low <= high; got {low} and {high}")
        if all(rule.predicates for rule in data.rules):
            raise InputError(_MISSING_DEFAULT_MESSAGE)
        if data.action_ranges and not data.limits:
            for rule_number, rule in enumerate(data.rules, 1):
                self._validate_discrete_action(rule, rule_number)

    @override
    def compute_scores(
        self, columns: Columns, row_count: int, should_clip: bool = True
    ) -> FloatArray:
        for feature_index in list_used_features(self.data):
            self._validate_column(feature_index, columns[feature_index])
        scores = super().compute_scores(columns, row_count, should_clip)
        return scores.round() if self.data.action_ranges else scores

    @override
    def _apply_rules(self, scores: FloatArray, columns: Columns, row_count: int) -> None:
        for rule in reversed(self.data.rules):  # so that earlier rules overwrite later ones
            is_match = rule.matches(columns, row_count)
            for output_scores, function in zip(scores, rule.action):
                np.copyto(output_scores, function.evaluate(columns), where=is_match)

    @override
    def format_header(self) -> list[str]:
        rule_count = format_count(len(self.data.rules), "rule")
        output_names = [format_name(name) for name in self.data.outputs]
        outputs = "; ".join(append_limits(output_names, self.data.limits))
        header = f"{rule_count} for {outputs}. {FIRST_MATCH_PHRASE.capitalize()}."
        return [header, *format_declarations(self.data)]

    @override
    def format_effect(self, rule: Rule) -> str:
        return "; ".join(
            f"{format_name(name)} = {format_linear_function(self.data.features, function)}"
            for name, function in zip(self.data.outputs, rule.action)
        )

    @override
    def parse_header_suffix(self, tokens: TokenStream) -> RuleSetData:
        return self.data  # nothing follows FIRST_MATCH_PHRASE

    @override
    def _parse_effect(self, parser: TermParser, predicates: tuple[Predicate, ...]) -> Rule:
        """Parse assignments such as "action0 = 1; action1 = 2*x", in any order."""
        tokens = parser.tokens
        if not tokens.remaining_count:  # a condition alone selects a rule in `RuleSet.dropping`
            return Rule(predicates)
        outputs = self.data.outputs
        functions: dict[str, LinearFunction] = {}
        while not functions or tokens.skip_phrase(";"):
            name = tokens.read_name()
            if name in functions:
                raise InputError(f"a rule must set {format_names([name])} only once")
            tokens.require_phrase("=")
            functions[name] = parser.parse_linear_function()
        if set(functions) != set(outputs):
            raise InputError(
                f"a rule must set exactly {format_names(outputs)}; got {format_names(functions)}"
            )
        return Rule(predicates, action=tuple(functions[name] for name in outputs))

    @override
    def to_frame(self) -> pd.DataFrame:
        rows = [
            (format_condition(self.data.features, rule), self.format_effect(rule))
            for rule in self.data.rules
        ]
        return pd.DataFrame(rows, self._make_frame_index(), ["condition", "action"])

    def _validate_discrete_action(self, rule: Rule, rule_number: int) -> None:
        data = self.data
        for name, function, (low, high) in zip(data.outputs, rule.action, data.action_ranges):
            if not (_is_integer_constant(function) and low <= function.intercept <= high):
                raise InputError(
                    f"the action of rule {rule_number} must be a constant in the discrete action "
                    f"space, {format_name(name)} in {low}..{high}; "
                    f"got {format_linear_function(data.features, function)}"
                )

    def _validate_column(self, feature_index: int, values: FloatArray) -> None:
        is_valid = np.isfinite(values)
        requirement = "finite"
        if self.data.input_ranges:
            low, high = self.data.input_ranges[feature_index]
            is_valid &= (low <= values) & (values <= high) & (values == np.round(values))
            requirement = f"an integer in {low}..{high}"
        if not is_valid.all():
            name = self.data.features[feature_index].name
            raise InputError(
                f"input {format_names([name])} must be {requirement}; "
                f"got {values[is_valid.argmin()]}"
            )


def _is_integer_constant(function: LinearFunction) -> bool:
    return not function.weights and float(function.intercept).is_integer()
