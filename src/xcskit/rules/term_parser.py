"""A recursive-descent parser of the components of a rule, in the syntax that `formatter` prints."""

import math

from msgspec.structs import replace

from xcskit._utils.text import format_names
from xcskit.exceptions import InputError
from xcskit.rules.formatter import FLAG_THRESHOLD
from xcskit.rules.lexer import TokenStream, TokenType
from xcskit.rules.symbol_table import FeatureUsage, SymbolTable
from xcskit.rules.terms import LinearFunction, Predicate, Rule, ShapeFunction
from xcskit.schema.categorical import normalize_category

_COMPARISON_OPERATORS = ("<", "<=", ">", ">=")
_SIGNS = ("+", "-")


class TermParser:
    """Parses the components of one rule. Every `parse_` method raises InputError on invalid text.

    Args:
        tokens: The rule's line.
        symbols: The features, to which the parser adds those that the line introduces.
        membership_usage: The usage that a test such as `x = 3` or `x in {1, 2}` implies.
    """

    def __init__(
        self, tokens: TokenStream, symbols: SymbolTable, membership_usage: FeatureUsage
    ) -> None:
        self.tokens = tokens
        self._symbols = symbols
        self._membership_usage = membership_usage

    def parse_condition(self) -> tuple[Predicate, ...]:
        """Parse "if A and B then", in which "if" and "then" are optional.

        The result is empty after "otherwise" or "always", and if the line starts with an effect.
        """
        tokens = self.tokens
        starts_with_effect = (
            tokens.peek_token().text in (*_SIGNS, "shape") or tokens.peek_token(1).text == ":"
        )
        is_unconditional = tokens.skip_phrase("otherwise", "always") or (
            not tokens.skip_phrase("if") and starts_with_effect
        )
        predicates = []
        if not is_unconditional:
            predicates.append(self._parse_predicate())
            while tokens.skip_phrase("and"):
                predicates.append(self._parse_predicate())
        tokens.skip_phrase("then")
        return tuple(predicates)

    def parse_linear_function(self) -> LinearFunction:
        """Parse a sum such as "2*x - y + 0.5"."""
        tokens = self.tokens
        intercept = 0.0
        weights = []
        while True:
            sign = tokens.read_sign()
            if tokens.is_name_next():
                weights.append((self._parse_numeric_feature(), sign))
            else:
                value = sign * tokens.read_number()
                if tokens.skip_phrase("*"):
                    weights.append((self._parse_numeric_feature(), value))
                else:
                    intercept += value
            if tokens.peek_token().text not in _SIGNS:
                return LinearFunction(intercept, tuple(weights))

    def parse_shape(self) -> ShapeFunction:
        """Parse what follows "shape of".

        Examples are "dose: +0 at 1, +3 at 5, +1 if missing" and "town: +2 for {Leeds, York}".
        """
        tokens = self.tokens
        name = tokens.read_name()
        tokens.require_phrase(":")
        coefficients: list[float] = []
        knots = []
        category_groups = []
        missing_coefficient = 0.0
        while not coefficients or tokens.skip_phrase(","):
            coefficient = tokens.read_number()
            if coefficients and tokens.skip_phrase("if missing"):
                missing_coefficient = coefficient
                continue
            coefficients.append(coefficient)
            if tokens.skip_phrase("for"):
                feature_index = self._symbols.resolve_feature(name, "text")
                group = self._symbols.resolve_categories(feature_index, tokens.read_name_set())
                category_groups.append(group)
            else:
                tokens.require_phrase("at")
                feature_index = self._symbols.resolve_feature(name, self._infer_usage(offset=0))
                knots.append(self._parse_feature_value(feature_index))
        return ShapeFunction(
            feature_index,
            tuple(coefficients),
            tuple(knots),
            tuple(category_groups),
            missing_coefficient,
        )

    def parse_statistics(self, rule: Rule) -> Rule:
        """Return `rule` with the optional suffix "[40 rows; held-out effect +2 +/- 0.5]"."""
        tokens = self.tokens
        if not tokens.skip_phrase("["):
            return rule
        if tokens.peek_token().token_type is TokenType.NUMBER:
            rule = replace(rule, support=int(tokens.read_number()))
            tokens.skip_phrase("rows", "row")
            tokens.skip_phrase(";")
        if tokens.skip_phrase("held - out effect"):
            effect = tokens.read_number()
            tokens.require_phrase("+ / -")
            standard_error = tokens.read_number()
            rule = replace(rule, holdout_effect=(effect, standard_error))
        tokens.require_phrase("]")
        return rule

    def _parse_predicate(self) -> Predicate:
        """Parse "TEST" or "(TEST or missing)"."""
        if not self.tokens.skip_phrase("("):
            return self._parse_test()
        predicate = self._parse_test()
        self.tokens.require_phrase("or missing )")
        return replace(predicate, matches_missing=True)

    def _parse_test(self) -> Predicate:
        """Parse a flag, a comparison, a membership test or a test for missing values."""
        tokens = self.tokens
        if tokens.skip_phrase("not"):
            return self._make_flag_predicate(tokens.read_name(), False)
        if not tokens.is_name_next() and tokens.is_value_followed_by("<"):
            return self._parse_range()
        if self._is_weighted_sum_next() or tokens.peek_token(1).text in _COMPARISON_OPERATORS:
            return self._parse_bound(self._parse_operand())

        name = tokens.read_name()
        if tokens.skip_phrase("is missing"):
            feature_index = self._symbols.resolve_feature(name, "any")
            return Predicate(feature_index, categories=(), matches_missing=True)
        if tokens.skip_phrase("is known"):
            return Predicate(self._symbols.resolve_feature(name, "any"))
        is_negated = tokens.peek_token().text in ("!=", "not")
        if tokens.skip_phrase("=", "==", "!="):
            return self._make_membership_predicate(name, (tokens.read_name(),), is_negated)
        if tokens.skip_phrase("in", "not in"):
            return self._make_membership_predicate(name, tokens.read_name_set(), is_negated)
        return self._make_flag_predicate(name, True)

    def _parse_range(self) -> Predicate:
        """Parse "1 < x <= 2". The lower bound is read last, because its type is that of x."""
        tokens = self.tokens
        lower_bound_position = tokens.position
        while not tokens.skip_phrase("<"):
            tokens.read_token()
        predicate = self._parse_operand()
        if tokens.peek_token().text not in ("<", "<="):
            raise InputError("write a range as 1 < x <= 2, and a lower bound alone as x > 1")
        predicate = self._parse_bound(predicate)
        end_position = tokens.position

        tokens.position = lower_bound_position
        lower_bound = self._parse_feature_value(predicate.feature)
        tokens.position = end_position
        return replace(predicate, lower_bound=lower_bound)

    def _is_weighted_sum_next(self) -> bool:
        return not self.tokens.is_name_next() or self.tokens.peek_token(1).text in _SIGNS

    def _parse_operand(self) -> Predicate:
        """Parse the feature or the weighted sum of a comparison, as a predicate without bounds."""
        if self._is_weighted_sum_next():
            weights = self.parse_linear_function().weights
            if not weights:
                raise self.tokens.make_syntax_error("a column name")
            first_feature_index, _ = weights[0]
            return Predicate(first_feature_index, weights=weights)
        name = self.tokens.read_name()
        return Predicate(self._symbols.resolve_feature(name, self._infer_usage(offset=1)))

    def _parse_bound(self, predicate: Predicate) -> Predicate:
        """Return `predicate` with the bound that follows, such as "<= 2"."""
        operator = self.tokens.peek_token().text
        if not self.tokens.skip_phrase(*_COMPARISON_OPERATORS):
            raise self.tokens.make_syntax_error("<, <=, > or >=")
        bound = self._parse_feature_value(predicate.feature)
        if operator in ("<", ">="):  # a predicate has only <= and >
            bound = math.nextafter(bound, -math.inf)
        if operator in (">", ">="):
            return replace(predicate, lower_bound=bound)
        return replace(predicate, upper_bound=bound)

    def _parse_numeric_feature(self) -> int:
        return self._symbols.resolve_feature(self.tokens.read_name(), "number")

    def _parse_feature_value(self, feature_index: int) -> float:
        """Parse a bound or a knot: a number, a date or a time, according to the feature's type."""
        value_type = self._symbols.features[feature_index].value_type
        if value_type not in ("date", "time"):
            return self.tokens.read_number()
        if self.tokens.peek_token().token_type is not TokenType(value_type):
            raise self.tokens.make_syntax_error(f"a {value_type}")
        return self._symbols.convert_temporal_value(feature_index, self.tokens.read_token().text)

    def _infer_usage(self, offset: int) -> FeatureUsage:
        """Return the feature type that the bound or the knot `offset` tokens ahead implies."""
        match self.tokens.peek_token(offset).token_type:
            case TokenType.DATE:
                return "date"
            case TokenType.TIME:
                return "time"
            case _:
                return "number"

    def _make_flag_predicate(self, name: str, flag_value: bool) -> Predicate:
        """Build "smoker" or "not smoker", on a column of Boolean literals or of 0 and 1."""
        feature_index = self._symbols.resolve_feature(name, "flag")
        feature = self._symbols.features[feature_index]
        if feature.category_type == "boolean":
            literals = (
                category
                for category in feature.categories
                if normalize_category(category) == flag_value
            )
            return Predicate(feature_index, categories=(next(literals, str(flag_value)),))
        if not feature.number_format.is_binary:
            raise InputError(
                f"column {format_names([name])} is not Boolean, so its test needs a comparison"
            )
        if flag_value:
            return Predicate(feature_index, lower_bound=FLAG_THRESHOLD)
        return Predicate(feature_index, upper_bound=FLAG_THRESHOLD)

    def _make_membership_predicate(
        self, name: str, categories: tuple[str, ...], is_negated: bool
    ) -> Predicate:
        feature_index = self._symbols.resolve_feature(name, self._membership_usage)
        categories = self._symbols.resolve_categories(feature_index, categories)
        return Predicate(feature_index, categories=categories, is_negated=is_negated)
