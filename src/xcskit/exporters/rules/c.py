"""Exports an additive rule model as a C11 source file."""

from collections.abc import Iterator, Sequence
from typing import override

from xcskit._utils.text import format_names
from xcskit.exceptions import InputError
from xcskit.exporters.identifiers import make_identifiers
from xcskit.exporters.rules.base import Branch, ExpressionWriter, is_true_literal
from xcskit.exporters.rules.c_categories import (
    CATEGORY_FUNCTIONS,
    format_c_string,
    iter_table_lines,
)
from xcskit.exporters.rules.conversion import list_tested_categories, make_category_lookup
from xcskit.rules.rule_set import RuleSet
from xcskit.schema.feature import Feature
from xcskit.schema.numeric import LEDGER_UNIT

_FILE_HEADER = """\
/* Learned with xcskit. Link with -lm. A missing value is NAN or NULL. Text is UTF-8. */
#include <math.h>
#include <string.h>"""

_CLASSIFIER_PREDICT_FUNCTION = """\
const char *xk_predict(const struct xk_row *row) {{
    double total[{output_count}];
    int best = 0;
    xk_scores(row, total);
    for (int n = 1; n < {output_count}; n++) if (total[n] > total[best]) best = n;
    return xk_outputs[best];
}}"""

_REGRESSOR_PREDICT_FUNCTION = """\
double xk_predict(const struct xk_row *row) {{
    double total[{output_count}];
    xk_scores(row, total);
    return total[0];
}}"""


def is_string_field(feature: Feature) -> bool:
    """Return whether `feature` is a `const char *` in `struct xk_row`, and not a `double`."""
    return feature.value_type == "text" and feature.category_type != "boolean"


class CWriter(ExpressionWriter):
    """Writes expressions on `row`, a pointer to a `struct xk_row`, and on its categories."""

    AND = "&&"
    OR = "||"
    NOT = "!"
    TRUE = "1"

    def __init__(self, rule_set: RuleSet) -> None:
        super().__init__(rule_set)
        identifiers = make_identifiers(feature.name for feature in self.features)
        # With a trailing underscore, no field name is a keyword or a macro.
        self.field_names = [f"{identifier}_" for identifier in identifiers.values()]

    @override
    def format_feature(self, feature_index: int) -> str:
        if is_string_field(self.features[feature_index]):
            return f"category{feature_index}"
        return f"row->{self.field_names[feature_index]}"

    @override
    def format_is_missing(self, feature_index: int) -> str:
        value = self.format_feature(feature_index)
        return f"!{value}" if is_string_field(self.features[feature_index]) else f"isnan({value})"

    @override
    def format_membership(self, feature_index: int, categories: Sequence[str]) -> str:
        feature = self.features[feature_index]
        value = self.format_feature(feature_index)
        if is_string_field(feature):
            tests = [f"!strcmp({value}, {format_c_string(category)})" for category in categories]
        elif feature.category_type == "boolean":
            tests = [f"{value} == {is_true_literal(category):d}" for category in categories]
        else:
            tests = [f"{value} == {float(category)}" for category in categories]
        return f"({' || '.join(tests)})"

    @override
    def format_branches(self, branches: Sequence[Branch], default: str) -> str:
        alternatives = [f"{condition} ? {value}" for condition, value in branches]
        return " : ".join([*alternatives, default])


def export_additive_c(rule_set: RuleSet) -> str:
    """Return a file that defines `struct xk_row`, `xk_outputs`, `xk_scores` and `xk_predict`.

    Raises:
        InputError: If a category contains a NUL character.
    """
    writer = CWriter(rule_set)
    output_names = ", ".join(map(format_c_string, rule_set.outputs))
    predict_function = (
        _CLASSIFIER_PREDICT_FUNCTION if rule_set.is_classifier else _REGRESSOR_PREDICT_FUNCTION
    )
    sections = [
        _FILE_HEADER,
        "\n".join(_iter_struct_lines(writer)),
        *_iter_category_sections(rule_set),
        f"const char *const xk_outputs[] = {{{output_names}}};",
        "\n".join(_iter_scores_function_lines(writer)),
        predict_function.format(output_count=len(rule_set.outputs)),
    ]
    return "\n\n".join(sections) + "\n"


def _list_string_features(rule_set: RuleSet) -> list[int]:
    return [
        index for index in rule_set.used_features() if is_string_field(rule_set.features[index])
    ]


def _iter_category_sections(rule_set: RuleSet) -> Iterator[str]:
    """Yield the functions that convert text, and the table of each text column."""
    feature_indices = _list_string_features(rule_set)
    if feature_indices:
        yield CATEGORY_FUNCTIONS
    for index in feature_indices:
        feature = rule_set.features[index]
        categories = list_tested_categories(rule_set, index)
        if any("\0" in category for category in categories):
            raise InputError(
                f"C cannot convert column {format_names([feature.name])}, since a category "
                "contains a NUL character"
            )
        lookup = make_category_lookup(feature, categories)
        yield "\n".join(iter_table_lines(f"xk_spellings{index}", lookup))


def _get_field_unit(feature: Feature) -> str:
    """Return the unit in which the caller passes a `double`, or "" for a plain number."""
    if feature.category_type == "boolean":
        return "0 or 1"
    if feature.number_format.unit == "%":
        return "a fraction: 51% is 0.51"
    if feature.number_format.unit == LEDGER_UNIT:
        return "positive for CR, and negative for DR"
    units = {"date": "days since 1970-01-01 00:00 UTC", "time": "seconds since midnight"}
    return units.get(feature.value_type, "")


def _iter_struct_lines(writer: CWriter) -> Iterator[str]:
    feature_indices = writer.rule_set.used_features()
    yield "struct xk_row {"
    for index in feature_indices:
        field_type = "const char *" if is_string_field(writer.features[index]) else "double "
        unit = _get_field_unit(writer.features[index])
        comment = f" /* {unit} */" if unit else ""
        yield f"    {field_type}{writer.field_names[index]};{comment}"
    if not feature_indices:
        yield "    char unused;"  # standard C has no empty structs
    yield "};"


def _iter_scores_function_lines(writer: CWriter) -> Iterator[str]:
    rule_set = writer.rule_set
    yield f"void xk_scores(const struct xk_row *row, double total[{len(rule_set.outputs)}]) {{"
    yield "    (void)row;"
    for index in _list_string_features(rule_set):
        category = f"xk_find_category(row->{writer.field_names[index]}, xk_spellings{index})"
        yield f"    const char *{writer.format_feature(index)} = {category};"
    for output_index, intercept in enumerate(rule_set.base):
        yield f"    total[{output_index}] = {intercept!r};"
    for rule in rule_set:
        guard = f"if ({writer.format_condition(rule)}) " if rule.predicates else ""
        yield f"    {guard}total[{rule.output}] += {writer.format_contribution(rule)};"
    for output_index, (minimum, maximum) in enumerate(rule_set.limits):
        score = f"total[{output_index}]"
        yield f"    {score} = fmin(fmax({score}, {minimum!r}), {maximum!r});"
    yield "}"
