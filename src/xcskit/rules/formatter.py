"""The text of a rule's components. Numbers print exactly, so that the text parses back."""

import math
import re
from collections.abc import Iterable, Sequence

from xcskit._utils.text import format_count
from xcskit.rules.data import Limits
from xcskit.rules.lexer import KEYWORDS
from xcskit.rules.terms import LinearFunction, Predicate, Rule, ShapeFunction
from xcskit.schema.categorical import normalize_category
from xcskit.schema.feature import Feature

FLAG_THRESHOLD = 0.5  # the bound that separates the values of a numeric column of 0 and 1

_IDENTIFIER = re.compile(r"[^\W\d][\w.]*")
_INTEGER = re.compile(r"-?(0|[1-9]\d*)", re.ASCII)
_MIN_SAVED_DIGITS = 6  # for a bound to print with < or >=


def format_name(name: str) -> str:
    """Return `name` in quotes, unless the lexer reads it as one word that is not a keyword."""
    is_word = _IDENTIFIER.fullmatch(name) and not name.endswith(".")
    return name if is_word and name.casefold() not in KEYWORDS else repr(name)


def format_category(category: str) -> str:
    """Format `category` as a name, except that an integer needs no quotes."""
    return category if _INTEGER.fullmatch(category) else format_name(category)


def format_number(value: float) -> str:
    """Return the shortest text that parses back to exactly `value`.

    >>> format_number(2.0), format_number(-0.0), format_number(1e-7)
    ('2', '0', '1e-07')
    """
    return repr(float(value) + 0.0).removesuffix(".0")  # adding 0.0 turns -0.0 into 0.0


def format_signed_number(value: float) -> str:
    """Format `value` as `format_number` does, with "+" unless it is negative."""
    text = format_number(value)
    return text if text.startswith("-") else f"+{text}"


def append_limits(output_texts: list[str], limits: Limits) -> list[str]:
    """Return each output's text followed by its `limits`, if there are any."""
    if not limits:
        return output_texts
    return [
        f"{text}, kept from {format_number(minimum)} to {format_number(maximum)}"
        for text, (minimum, maximum) in zip(output_texts, limits)
    ]


def format_condition(features: Sequence[Feature], rule: Rule) -> str:
    """Format the conjunction of the predicates of `rule`, which index into `features`."""
    texts = [format_predicate(features, predicate) for predicate in rule.predicates]
    return " and ".join(texts) or "always"


def format_predicate(features: Sequence[Feature], predicate: Predicate) -> str:
    """Format `predicate`, which indexes into `features`, such as "(age > 60 or missing)"."""
    feature = features[predicate.feature]
    if predicate.weights:
        operand = format_linear_function(features, LinearFunction(weights=predicate.weights))
    else:
        operand = format_name(feature.name)

    flag_value = get_flag_value(feature, predicate)
    if flag_value is not None:
        text = operand if flag_value else f"not {operand}"
    elif predicate.categories:
        text = _format_membership(operand, predicate.categories, predicate.is_negated)
    elif comparison := _format_comparison(feature, operand, predicate):
        text = comparison
    elif predicate.categories is None or predicate.is_negated:
        return f"{operand} is known"
    else:
        return f"{operand} is missing"
    return f"({text} or missing)" if predicate.matches_missing else text


def get_flag_value(feature: Feature, predicate: Predicate) -> bool | None:
    """Return the Boolean that `predicate` requires of `feature`, or None if it is no such test.

    A flag is a text column of Boolean literals, or a numeric column of 0 and 1.
    """
    categories = predicate.categories or ()
    if feature.category_type == "boolean" and len(categories) == 1:
        return (normalize_category(categories[0]) == 1) != predicate.is_negated
    is_threshold = {predicate.lower_bound, predicate.upper_bound} == {None, FLAG_THRESHOLD}
    if feature.number_format.is_binary and is_threshold and not predicate.weights:
        return predicate.upper_bound is None
    return None


def format_shape(features: Sequence[Feature], shape: ShapeFunction) -> str:
    """Format `shape`, which indexes into `features`, such as "shape of x: +0 at 1, +3 at 5"."""
    feature = features[shape.feature]
    if shape.knots:
        locations = [f"at {_format_feature_value(feature, knot)}" for knot in shape.knots]
    else:
        locations = [f"for {_format_category_set(group)}" for group in shape.category_groups]
    entries = [
        f"{format_signed_number(coefficient)} {location}"
        for coefficient, location in zip(shape.coefficients, locations)
    ]
    if shape.missing_coefficient:
        entries.append(f"{format_signed_number(shape.missing_coefficient)} if missing")
    return f"shape of {format_name(feature.name)}: {', '.join(entries)}"


def format_linear_function(features: Sequence[Feature], function: LinearFunction) -> str:
    """Format `function`, which indexes into `features`, such as "2*x - y + 0.5"."""
    summands = []  # pairs of a coefficient, and the summand's text without its sign
    for feature_index, weight in function.weights:
        name = format_name(features[feature_index].name)
        factor = "" if abs(weight) == 1 else f"{format_number(abs(weight))}*"
        summands.append((weight, factor + name))
    if function.intercept or not summands:
        summands.append((function.intercept, format_number(abs(function.intercept))))

    (first_coefficient, first_text), *other_summands = summands
    texts = [f"-{first_text}" if first_coefficient < 0 else first_text]
    for coefficient, text in other_summands:
        texts.append(f"- {text}" if coefficient < 0 else f"+ {text}")
    return " ".join(texts)


def format_statistics(rule: Rule, is_classifier: bool) -> str:
    """Format the support and the holdout effect of `rule`, or return "" if it has neither.

    If `is_classifier`, the effect is a difference of probabilities, and prints as a percentage.
    """
    texts = []
    if rule.support:
        texts.append(format_count(rule.support, "row"))
    if rule.holdout_effect:
        effect, standard_error = rule.holdout_effect
        if is_classifier:
            estimate = f"{100 * effect + 0.0:+.4g}% +/- {100 * standard_error + 0.0:.4g}%"
        else:
            estimate = f"{format_signed_number(effect)} +/- {format_number(standard_error)}"
        texts.append(f"held-out effect {estimate}")
    return "; ".join(texts)


def _format_membership(operand: str, categories: Sequence[str], is_negated: bool) -> str:
    if len(categories) == 1:
        operator = "!=" if is_negated else "="
        return f"{operand} {operator} {format_category(categories[0])}"
    operator = "not in" if is_negated else "in"
    return f"{operand} {operator} {_format_category_set(categories)}"


def _format_category_set(categories: Iterable[str]) -> str:
    return "{" + ", ".join(map(format_category, categories)) + "}"


def _format_comparison(feature: Feature, operand: str, predicate: Predicate) -> str:
    """Format the bounds of `predicate`, or return "" if it has none."""
    if predicate.lower_bound is not None and predicate.upper_bound is not None:
        lower_text = _format_feature_value(feature, predicate.lower_bound)
        upper_text = _format_feature_value(feature, predicate.upper_bound)
        return f"{lower_text} < {operand} <= {upper_text}"
    if predicate.lower_bound is not None:
        return f"{operand} {_format_bound(feature, predicate.lower_bound, '>', '>=')}"
    if predicate.upper_bound is not None:
        return f"{operand} {_format_bound(feature, predicate.upper_bound, '<=', '<')}"
    return ""


def _format_bound(feature: Feature, bound: float, operator: str, next_float_operator: str) -> str:
    """Format `operator bound`, or its equivalent for the next float if that is much shorter.

    The parser stores `x >= 5` as `x > 4.999999999999999`, which should print as it was written.
    """
    next_float_text = format_number(math.nextafter(bound, math.inf))
    saved_digits = len(format_number(bound)) - len(next_float_text)
    if feature.value_type == "number" and saved_digits >= _MIN_SAVED_DIGITS:
        return f"{next_float_operator} {next_float_text}"
    return f"{operator} {_format_feature_value(feature, bound)}"


def _format_feature_value(feature: Feature, value: float) -> str:
    is_temporal = feature.value_type in ("date", "time")
    return feature.format_value(value) if is_temporal else format_number(value)
