"""Translates rules to expressions. Each target language supplies the syntax of the basic ones."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from xcskit.rules.formatter import FLAG_THRESHOLD, get_flag_value
from xcskit.rules.rule_set import RuleSet
from xcskit.rules.terms import LinearFunction, Predicate, Rule, ShapeFunction

type Branch = tuple[str, str]  # the code of a condition, and of the value where it holds


def is_true_literal(category: str) -> bool:
    """Return whether `category`, of a column of Boolean literals, represents true."""
    return category.casefold() in ("true", "yes")


class ExpressionWriter(ABC):
    """Writes the conditions and the contributions of `rule_set` as expressions on one row."""

    AND: ClassVar[str]
    OR: ClassVar[str]
    NOT: ClassVar[str]
    TRUE: ClassVar[str]
    CAN_BE_MISSING: ClassVar[bool] = True  # whether a predicate must guard against missing values

    def __init__(self, rule_set: RuleSet) -> None:
        self.rule_set = rule_set
        self.features = rule_set.features

    @abstractmethod
    def format_feature(self, feature_index: int) -> str:
        """Return the expression for a feature's value."""

    @abstractmethod
    def format_is_missing(self, feature_index: int) -> str:
        """Return the test that a feature's value is missing."""

    @abstractmethod
    def format_membership(self, feature_index: int, categories: Sequence[str]) -> str:
        """Return the test that a feature is in `categories`, valid as an operand of AND."""

    @abstractmethod
    def format_branches(self, branches: Sequence[Branch], default: str) -> str:
        """Return the value of the first of `branches` whose condition holds, or else `default`."""

    def format_number(self, number: float) -> str:
        """Return the literal of a double."""
        return repr(number)

    def format_flag(self, feature_index: int) -> str:
        """Return the test that a Boolean feature is true."""
        return f"{self.format_feature(feature_index)} > {FLAG_THRESHOLD}"

    def format_conjunction(self, operands: Sequence[str]) -> str:
        """Join `operands` with AND. The conjunction of none is true."""
        return f" {self.AND} ".join(operands) or self.TRUE

    def format_linear_function(self, function: LinearFunction) -> str:
        """Return the expression for `function`, without enclosing parentheses."""
        summands = [
            f"{self.format_number(weight)} * {self.format_feature(feature_index)}"
            for feature_index, weight in function.weights
        ]
        return self._format_sum(summands, function.intercept)

    def format_condition(self, rule: Rule) -> str:
        """Return the test that `rule` matches."""
        return self.format_conjunction(list(map(self._format_predicate, rule.predicates)))

    def format_contribution(self, rule: Rule) -> str:
        """Return the amount that `rule` adds to its output's score where it matches."""
        summands = [f"({self.format_shape(shape)})" for shape in rule.shapes]
        return self._format_sum(summands, rule.coefficient)

    def format_shape(self, shape: ShapeFunction) -> str:
        """Return the value of `shape`, without enclosing parentheses."""
        missing_value = self.format_number(shape.missing_coefficient)
        branches = [(self.format_is_missing(shape.feature), missing_value)]
        if shape.category_groups:
            for group, coefficient in zip(shape.category_groups, shape.coefficients):
                is_member = self.format_membership(shape.feature, group)
                branches.append((is_member, self.format_number(coefficient)))
            return self.format_branches(branches, self.format_number(0.0))

        # These are the operations of `ShapeFunction.evaluate`, so that tied classes round alike.
        scale = max(map(abs, shape.coefficients)) or 1.0
        heights = [coefficient / scale for coefficient in shape.coefficients]
        value = self.format_feature(shape.feature)
        is_below_knots = f"{value} <= {self.format_number(shape.knots[0])}"
        branches.append((is_below_knots, self.format_number(scale * heights[0])))
        for (x0, y0), (x1, y1) in itertools.pairwise(zip(shape.knots, heights)):
            slope = self.format_number((y1 - y0) / (x1 - x0))
            height = f"{slope} * ({value} - ({self.format_number(x0)})) + {self.format_number(y0)}"
            interpolation = f"{self.format_number(scale)} * ({height})"
            branches.append((f"{value} < {self.format_number(x1)}", interpolation))
        return self.format_branches(branches, self.format_number(scale * heights[-1]))

    def _format_predicate(self, predicate: Predicate) -> str:
        is_missing = f" {self.OR} ".join(map(self.format_is_missing, predicate.features))
        if predicate.categories == () and not predicate.is_negated:  # no present value matches
            return is_missing if predicate.matches_missing else f"{self.NOT} {self.TRUE}"
        tests = self._list_value_tests(predicate)
        if predicate.matches_missing:
            return f"({is_missing} {self.OR} ({self.format_conjunction(tests)}))"
        if self.CAN_BE_MISSING:
            tests.insert(0, self._negate_test(is_missing))
        return self.format_conjunction(tests)

    def _list_value_tests(self, predicate: Predicate) -> list[str]:
        """Return the tests that a value that is not missing must pass."""
        feature_index = predicate.feature
        flag_value = get_flag_value(self.features[feature_index], predicate)
        if flag_value is not None:
            is_true = self.format_flag(feature_index)
            return [is_true if flag_value else self._negate_test(is_true)]
        if predicate.categories:
            is_member = self.format_membership(feature_index, predicate.categories)
            return [self._negate_test(is_member) if predicate.is_negated else is_member]

        if predicate.weights:
            operand = self.format_linear_function(LinearFunction(weights=predicate.weights))
        else:
            operand = self.format_feature(feature_index)
        return [
            f"{operand} {operator} {self.format_number(bound)}"
            for operator, bound in ((">", predicate.lower_bound), ("<=", predicate.upper_bound))
            if bound is not None
        ]

    def _negate_test(self, test: str) -> str:
        return f"{self.NOT} ({test})"

    def _format_sum(self, summands: list[str], constant: float) -> str:
        """Join `summands` and `constant`, which is omitted if it is a redundant zero."""
        if constant or not summands:
            summands = [*summands, self.format_number(constant)]
        return " + ".join(summands)
