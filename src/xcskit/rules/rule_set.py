"""`RuleSet`, the public interface of additive rule models and decision lists."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from msgspec.structs import astuple, replace

from xcskit._utils.text import format_count, format_names
from xcskit._utils.typing import Array, FloatArray
from xcskit.exceptions import InputError
from xcskit.rules.additive import compute_softmax
from xcskit.rules.data import RuleSetData, is_binary_classifier, iter_chunks, list_used_features
from xcskit.rules.decision_list import find_input_columns, insert_rules, iter_matching_actions
from xcskit.rules.dispatch import make_rule_model
from xcskit.rules.edits import clear_joint_statistics, clear_statistics
from xcskit.rules.formatter import format_condition
from xcskit.rules.parser import parse_rule_set, parse_rule_text
from xcskit.rules.terms import Columns, Rule
from xcskit.schema.dataframe import ColumnResolver, get_column_names, get_columns, is_frame
from xcskit.schema.feature import ColumnValues
from xcskit.schema.raw_forms import drop_unused_raw_forms

_POSITIONAL_NAME = re.compile(r"x\d{1,6}")  # the name of an array's column, such as x0


class RuleSet(RuleSetData, frozen=True):
    """An immutable sequence of rules that predicts, prints, and parses back from its text.

    In an additive model, the score of each output (a class or a target) is its intercept plus the
    terms that match. In a decision list, the first rule that matches sets every output.

    Attributes:
        features: The name and the type of each input column.
        outputs: The names of the classes, the targets or the components of an action.
        is_classifier: Whether the outputs are classes. Of two, only the second has a score.
        base: The intercept of each output. In a decision list, it is the lowest action.
        rules: The terms of an additive model, or the entries of a decision list.
        has_feature_names: Whether a frame's columns are matched by name, and not by position.
        first_label: If the feature names are numbers, the number of the first column of a file
            without a header.
        target: The name of a classifier's target column.
        base_rate: The fraction of the training rows that are in the second of two classes.
        limits: The minimum and the maximum to which each output is clipped, or empty.
        first_match: Whether the rules are a decision list.
        is_exact: Whether the rules predicted every training row correctly.
        input_ranges: If a decision list's inputs are discrete, the inclusive bounds of each.
        input_keys: If its inputs were renamed, their keys in the environment's observations.
        action_ranges: If its outputs are integers, the inclusive bounds of each. Outputs with
            `limits` are rounded, and any others must be constants.
        has_checksum: Whether the printed header has a checksum, by which `parse` detects edits.

    Examples:
        >>> rules = RuleSet.parse("if age > 60 and smoker then +2", like="price")
        >>> rules.predict(pd.DataFrame({"age": [70, 30], "smoker": ["yes", "no"]})).tolist()
        [2.0, 0.0]
    """

    def __post_init__(self) -> None:
        make_rule_model(self).validate_fields()

    def __len__(self) -> int:
        return len(self.rules)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    def __getitem__(self, index: int) -> Rule:
        return self.rules[index]

    def __repr__(self) -> str:
        return make_rule_model(self).format_text()

    @property
    def signed(self) -> bool:
        """Whether it is a binary classifier, whose only score is the log-odds."""
        return is_binary_classifier(self)

    @classmethod
    def parse(cls, text: str, like: RuleSet | str | None = None) -> Self:
        """Parse the text that a rule set prints, which may have been edited.

        The statistics in brackets are dropped if the text has no header, or if it does not match
        the checksum in its header.

        Args:
            text: The header and the rules. With `like`, the header is optional.
            like: A rule set that supplies the features, the outputs and the intercepts; or the
                name of a numeric target.

        Raises:
            ValueError: If `text` is invalid. The message quotes the invalid line.
        """
        if isinstance(like, str):
            like = cls(
                features=(),
                outputs=(like,),
                is_classifier=False,
                base=(0.0,),
                rules=(),
                has_feature_names=True,
            )
        data, is_edited = parse_rule_text(text, like)
        if is_edited:
            rules = clear_statistics(data.rules)
            data = replace(data, rules=rules, is_exact=False, has_checksum=False)
        return cls(*astuple(data))

    def adding(self, text: str) -> Self:
        """Return a copy with the terms in `text` appended, one per line.

        A term without an effect, such as "if age > 60 and smoker", has the coefficient 0 until
        an estimator refits it. In a decision list, the rules go before "otherwise", and an added
        "otherwise" replaces it.
        """
        added = parse_rule_set(text, self)
        kept_rules = clear_joint_statistics(self.rules, self.is_classifier)
        rules = kept_rules + clear_statistics(added.rules)
        if self.first_match:
            if self.features and added.features != self.features:
                raise InputError("`text` must not declare other inputs than those of the rules")
            rules = insert_rules(self.rules, added.rules)
        return replace(self, features=added.features, rules=rules, is_exact=False)

    def dropping(self, *terms: int | str) -> Self:
        """Return a copy without `terms`, each a printed rule number or a condition.

        Raises:
            ValueError: If no rule has one of the numbers or conditions.
        """
        dropped_numbers = {number for term in terms for number in self._find_rule_numbers(term)}
        rules = [rule for number, rule in enumerate(self.rules, 1) if number not in dropped_numbers]
        return replace(
            self, rules=clear_joint_statistics(rules, self.is_classifier), is_exact=False
        )

    def without_unused(self) -> Self:
        """Return a copy without the categories that no rule needs, which may be personal data."""
        used_categories: dict[int, set[str]] = {index: set() for index in self.used_features()}
        for rule in self.rules:
            for predicate in rule.predicates:
                used_categories[predicate.feature].update(predicate.categories or ())
            for shape in rule.shapes:
                used_categories[shape.feature].update(*shape.category_groups)
        features = tuple(
            drop_unused_raw_forms(feature.drop_unused_categories(used_categories.get(index)))
            for index, feature in enumerate(self.features)
        )
        return replace(self, features=features)

    def used_features(self) -> list[int]:
        """Return the sorted indices in `features` of the columns that any rule reads."""
        return list_used_features(self)

    def importances(self) -> FloatArray:
        """Return each feature's fraction of the terms' total influence, shape (feature_count,).

        A term's influence is divided equally among its features.
        """
        importances = np.zeros(len(self.features))
        for rule in self.rules:
            feature_indices = list(rule.features)
            if feature_indices:
                importances[feature_indices] += rule.influence / len(feature_indices)
        return importances / (importances.sum() or 1)

    def predict(self, X: Any) -> Array:
        """Predict a class, the targets or an action for each row of `X`, a frame or a 2-D array.

        Returns:
            Shape (row_count,), or (row_count, output_count) for several numeric outputs. Classes
            are the strings in `outputs`.

        Raises:
            ValueError: If `X` lacks a column that a rule reads, or a value has the wrong type.
        """
        scores = self._score_table(X)
        if self.is_classifier:
            return np.array(self.outputs, object)[scores.argmax(axis=1)]
        return scores[:, 0] if len(self.outputs) == 1 else scores

    def predict_proba(self, X: Any) -> FloatArray:
        """Return the probability of each class in `outputs` for each row of `X`.

        Raises:
            ValueError: If the rules are not a classifier's, or as for `predict`.
        """
        if not self.is_classifier:
            raise InputError(
                "predict_proba requires a classifier's rules; these predict the numeric outputs "
                f"{format_names(self.outputs)}"
            )
        return compute_softmax(self._score_table(X))

    def read(self, columns: Sequence[Any] | Mapping[int, Any]) -> dict[int, ColumnValues]:
        """Convert raw `columns`, by feature index, to the types of the features that rules read."""
        return {
            index: self.features[index].convert_column(columns[index])
            for index in self.used_features()
        }

    def stretches(self, values: Columns, rows: int) -> Iterator[tuple[slice, Columns, int]]:
        """Split `values`, columns of length `rows` from `read`, into chunks that fit the CPU cache.

        Yields:
            A chunk's slice of the rows, a copy of its used columns, and its number of rows.
        """
        return iter_chunks(self, values, rows)

    def scores(self, values: Columns, rows: int, limited: bool = True) -> FloatArray:
        """Compute the scores of converted columns.

        Args:
            values: The result of `read`.
            rows: Length of each column.
            limited: Whether to clip the scores to `limits`.

        Returns:
            Shape (rows, output_count).
        """
        return make_rule_model(self).compute_scores(values, rows, should_clip=limited)

    def actions_for(self, row: Sequence[float]) -> Iterator[list[float]]:
        """Yield the action of each rule of a decision list that matches the observation `row`."""
        return iter_matching_actions(self, row)

    def find_policy_columns(self, labels: Sequence[str]) -> dict[int, int]:
        """Return the index in `labels` of each input that a decision list reads.

        Raises:
            ValueError: If a column is missing, or the labels contradict the names of the inputs.
        """
        names = [feature.name for feature in self.features]
        find_column = ColumnResolver(labels, "the table")
        used_features = self.used_features()
        if all(names[index] in find_column for index in used_features):
            return {index: find_column(names[index]) for index in used_features}
        columns = find_input_columns(labels, names, self.input_keys)
        return {index: columns[index] for index in used_features}

    @staticmethod
    def probabilities(scores: FloatArray) -> FloatArray:
        """Return the softmax of each row of `scores`, shape (row_count, class_count)."""
        return compute_softmax(scores)

    def condition(self, rule: Rule) -> str:
        """Return the printed condition of `rule`, or "always" if it has no predicates."""
        return format_condition(self.features, rule)

    def effect(self, rule: Rule) -> str:
        """Return the printed effect of `rule`: its contribution, or its action."""
        return make_rule_model(self).format_effect(rule)

    def to_frame(self) -> pd.DataFrame:
        """Return a frame with one row per rule, indexed by the printed rule numbers."""
        return make_rule_model(self).to_frame()

    def _find_rule_numbers(self, term: int | str) -> list[int]:
        """Return the numbers of the rules that an argument of `dropping` selects."""
        if not isinstance(term, str):
            if term not in range(1, len(self) + 1):
                raise InputError(f"there is no term {term!r}; the numbers are 1 to {len(self)}")
            return [term]
        parsed = parse_rule_set(term, self)
        if len(parsed.rules) != 1:
            raise InputError(
                f"each text in `terms` must be one condition; got {len(parsed.rules)} in "
                f"{format_names([term])}"
            )
        condition = format_condition(parsed.features, parsed.rules[0])
        expected_predicates = _list_predicate_texts(condition)
        rule_numbers = [
            number
            for number, rule in enumerate(self.rules, 1)
            if _list_predicate_texts(self.condition(rule)) == expected_predicates
        ]
        if not rule_numbers:
            raise InputError(f"there is no term with the condition {condition!r}")
        return rule_numbers

    def _score_table(self, X: Any) -> FloatArray:
        """Return the scores of a user's frame, array or nested list."""
        # With dtype object, a list that mixes numbers and text is not converted to text.
        dtype = None if hasattr(X, "dtype") else object
        table = X if is_frame(X) else np.asarray(X, dtype)
        if len(table.shape) != 2:
            raise InputError(f"`X` must be a frame or a 2-D array; got shape {table.shape}")
        columns = get_columns(table)
        column_indices = self._map_features_to_columns(table, len(columns))
        required_count = max(column_indices.values(), default=0) + 1
        if len(columns) < required_count:
            raise InputError(
                f"`X` must have at least {format_count(required_count, 'column')}; "
                f"got {len(columns)}"
            )
        raw_columns = {index: columns[column_indices[index]] for index in self.used_features()}
        return self.scores(self.read(raw_columns), table.shape[0])

    def _map_features_to_columns(self, table: Any, column_count: int) -> dict[int, int]:
        """Return the index in `table` of each used feature: by name, or else by position."""
        names = [feature.name for feature in self.features]
        if is_frame(table) and self.first_match:
            return self.find_policy_columns(get_column_names(table))
        if is_frame(table) and self.has_feature_names:
            find_column = ColumnResolver(get_column_names(table), "the table")
            return {index: find_column(names[index]) for index in self.used_features()}
        # A policy that declares its inputs takes them in that order, whatever their names.
        is_policy_row = self.first_match and column_count == len(names)
        if not is_policy_row and all(map(_POSITIONAL_NAME.fullmatch, names)):
            return {index: int(names[index].removeprefix("x")) for index in self.used_features()}
        if column_count == len(names):
            return {index: index for index in self.used_features()}
        raise InputError(
            f"`X` must have the {format_count(len(names), 'column')} {format_names(names)}; "
            f"got {column_count}"
        )


def _list_predicate_texts(condition: str) -> list[str]:
    """Return a printed `condition` in a form that ignores the order of its predicates."""
    return sorted(condition.split(" and "))
