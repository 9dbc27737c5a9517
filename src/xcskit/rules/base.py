"""The interface of the two implementations behind `RuleSet`, and the code that they share."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
import pandas as pd

from xcskit._utils.model_types import ModelType
from xcskit._utils.text import format_names
from xcskit._utils.typing import FloatArray
from xcskit.exceptions import InputError
from xcskit.rules.checksum import append_checksum
from xcskit.rules.data import RuleSetData, iter_chunks
from xcskit.rules.distinct_categories import iter_distinct_category_lines
from xcskit.rules.formatter import format_condition, format_statistics
from xcskit.rules.lexer import TokenStream
from xcskit.rules.symbol_table import FeatureUsage, SymbolTable
from xcskit.rules.term_parser import TermParser
from xcskit.rules.terms import Columns, Predicate, Rule


class RuleModel(ABC):
    """Validates, scores, formats and parses the rules of `data`.

    A subclass defines how rules combine, and the syntax of the header and of a rule's effect.
    """

    UNCONDITIONAL_PREFIX: ClassVar[str]  # printed before the effect of a rule without predicates
    MEMBERSHIP_USAGE: ClassVar[FeatureUsage]  # what a test such as `x = 3` implies about x

    def __init__(self, data: RuleSetData) -> None:
        self.data = data

    @property
    @abstractmethod
    def learner_type(self) -> ModelType:
        """The type of the estimator or the agent that learns such rules."""

    @property
    @abstractmethod
    def action_length(self) -> int:
        """The required length of each rule's `action`."""

    @abstractmethod
    def format_header(self) -> list[str]:
        """Return the lines that precede the rules."""

    @abstractmethod
    def format_effect(self, rule: Rule) -> str:
        """Format what `rule` does where it matches."""

    @abstractmethod
    def parse_header_suffix(self, tokens: TokenStream) -> RuleSetData:
        """Return `data` updated from `tokens`: the part of the header after the output names."""

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """Return one row per rule, indexed by the printed rule numbers."""

    @abstractmethod
    def _apply_rules(self, scores: FloatArray, columns: Columns, row_count: int) -> None:
        """Update `scores`, of shape (output_count, row_count), in place."""

    @abstractmethod
    def _parse_effect(self, parser: TermParser, predicates: tuple[Predicate, ...]) -> Rule:
        """Parse what follows a rule's condition, and return the rule."""

    def validate_fields(self) -> None:
        """Raise InputError unless the lengths and the indices in `data` are consistent."""
        data = self.data
        output_count = len(data.outputs)
        if not output_count:
            raise InputError("a rule set must have at least one output; got none")
        if len(data.base) != output_count:
            raise InputError(
                f"`base` must have one entry per output; got {len(data.base)} for {output_count}"
            )
        if data.limits and len(data.limits) != output_count:
            raise InputError(
                f"`limits` must be empty or have one entry per output; got {len(data.limits)} "
                f"for {output_count}"
            )
        for rule_number, rule in enumerate(data.rules, 1):
            self._validate_rule(rule, rule_number)

    def compute_scores(
        self, columns: Columns, row_count: int, should_clip: bool = True
    ) -> FloatArray:
        """Score the rows of `columns`.

        Args:
            columns: The converted columns of the features that the rules read.
            row_count: Length of each column.
            should_clip: Whether to clip each output to its limits, if it has any.

        Returns:
            Shape (row_count, output_count).
        """
        scores = np.repeat(np.array(self.data.base, float)[:, None], row_count, axis=1)
        for row_slice, chunk, chunk_row_count in iter_chunks(self.data, columns, row_count):
            self._apply_rules(scores[:, row_slice], chunk, chunk_row_count)
        if should_clip and self.data.limits:
            minimums, maximums = np.transpose(self.data.limits)
            return scores.T.clip(minimums, maximums)
        return scores.T

    def format_text(self) -> str:
        """Return the header, and a numbered line for each rule with its statistics."""
        lines = self.format_header()
        for rule_number, rule in enumerate(self.data.rules, 1):
            line = self.format_rule(rule, rule_number)
            statistics = format_statistics(rule, self.data.is_classifier)
            lines.append(f"{line}  [{statistics}]" if statistics else line)
        lines += iter_distinct_category_lines(self.data)
        if self.data.has_checksum:
            lines = append_checksum(lines)
        return "\n".join(lines)

    def format_rule(self, rule: Rule, rule_number: int) -> str:
        """Return the line of `rule`, which starts with `rule_number`, without its statistics."""
        if rule.predicates:
            prefix = f"if {format_condition(self.data.features, rule)} then "
        else:
            prefix = self.UNCONDITIONAL_PREFIX
        return f"{rule_number:3}. {prefix}{self.format_effect(rule)}"

    def parse_rule(self, tokens: TokenStream, symbols: SymbolTable) -> Rule:
        """Parse one rule from `tokens`, and add the features that it introduces to `symbols`.

        Raises:
            InputError: If the tokens do not start with a valid rule.
        """
        parser = TermParser(tokens, symbols, self.MEMBERSHIP_USAGE)
        predicates = parser.parse_condition()
        rule = self._parse_effect(parser, predicates)
        return parser.parse_statistics(rule)

    def _make_frame_index(self) -> pd.Index[int]:
        return pd.RangeIndex(1, len(self.data.rules) + 1, name="rule")

    def _validate_rule(self, rule: Rule, rule_number: int) -> None:
        features = self.data.features
        output_count = len(self.data.outputs)
        if rule.output >= output_count:
            raise InputError(
                f"the output index of rule {rule_number} must be less than {output_count}; "
                f"got {rule.output}"
            )
        if len(rule.action) != self.action_length:
            raise InputError(
                f"the action of rule {rule_number} must have length {self.action_length}; "
                f"got {len(rule.action)}"
            )
        max_feature_index = max(rule.features, default=-1)
        if max_feature_index >= len(features):
            raise InputError(
                f"the feature indices of rule {rule_number} must be less than {len(features)}; "
                f"got {max_feature_index}"
            )
        for shape in rule.shapes:
            feature = features[shape.feature]
            is_text = feature.value_type == "text"
            if is_text != bool(shape.category_groups):
                expected = "category groups" if is_text else "knots"
                raise InputError(
                    f"the shape of column {format_names([feature.name])} in rule {rule_number} "
                    f"must have {expected}, since the column has type {feature.value_type!r}"
                )
