"""Exports an additive rule model as a Python module that needs only the standard library."""

from collections.abc import Iterator, Sequence
from typing import Any, override

from msgspec.structs import asdict

from xcskit.exporters.rules.base import Branch, ExpressionWriter, is_true_literal
from xcskit.exporters.rules.conversion import CellValue, require_same_conversion
from xcskit.exporters.rules.python_source import collect_definitions
from xcskit.rules.rule_set import RuleSet
from xcskit.schema.feature import Feature

_RUNTIME_MODULE_NAME = "xcskit.exporters.rules.python_runtime"

_MODULE_HEADER = '''\
"""Learned with xcskit. A row maps column names, or positions if there were none, to values."""

from __future__ import annotations

{imports}

OUTPUTS = {outputs!a}'''

_CLASSIFIER_FUNCTIONS = """\
def predict(row):
    totals = scores(row)
    return OUTPUTS[totals.index(max(totals))]


def predict_proba(row):
    totals = scores(row)
    exponentials = [math.exp(total - max(totals)) for total in totals]
    return [exponential / sum(exponentials) for exponential in exponentials]"""

_SINGLE_TARGET_FUNCTIONS = """\
def predict(row):
    return scores(row)[0]"""

_MULTIPLE_TARGET_FUNCTIONS = """\
def predict(row):
    return scores(row)"""


class PythonWriter(ExpressionWriter):
    """Writes expressions on `x`, which holds each feature's value, or None, by index."""

    AND = "and"
    OR = "or"
    NOT = "not"
    TRUE = "True"

    @override
    def format_feature(self, feature_index: int) -> str:
        return f"x[{feature_index}]"

    @override
    def format_is_missing(self, feature_index: int) -> str:
        return f"{self.format_feature(feature_index)} is None"

    @override
    def format_flag(self, feature_index: int) -> str:
        if self.features[feature_index].value_type == "text":
            return self.format_feature(feature_index)
        return super().format_flag(feature_index)

    @override
    def format_membership(self, feature_index: int, categories: Sequence[str]) -> str:
        feature = self.features[feature_index]
        members: tuple[object, ...]
        if feature.category_type == "boolean":
            members = tuple(map(is_true_literal, categories))
        elif feature.value_type == "text":
            members = tuple(categories)
        else:
            members = tuple(map(float, categories))
        return f"{self.format_feature(feature_index)} in {members!a}"

    @override
    def format_branches(self, branches: Sequence[Branch], default: str) -> str:
        alternatives = [f"{value} if {condition}" for condition, value in branches]
        return " else ".join([*alternatives, default])


def export_additive_python(rule_set: RuleSet, class_labels: Sequence[object] = ()) -> str:
    """Return a module that defines `scores`, `predict` and, for classes, `predict_proba`.

    Args:
        rule_set: An additive model.
        class_labels: The values that `predict` returns, each with a literal as its repr. By
            default they are the strings in `rule_set.outputs`.

    Raises:
        InputError: If the module cannot convert a column as it was written in training.
    """
    features = [rule_set.features[index] for index in rule_set.used_features()]
    reader_names = sorted(set(map(_get_reader_name, features)))
    imports, definitions = collect_definitions(_RUNTIME_MODULE_NAME, reader_names)
    imports = list(dict.fromkeys(["import math", *imports, "from types import SimpleNamespace"]))
    header = _MODULE_HEADER.format(
        imports="\n".join(imports),
        outputs=tuple(class_labels) or rule_set.outputs,
    )
    scores_function = "\n".join(_iter_scores_function_lines(rule_set))
    if rule_set.is_classifier:
        predict_functions = _CLASSIFIER_FUNCTIONS
    elif len(rule_set.outputs) == 1:
        predict_functions = _SINGLE_TARGET_FUNCTIONS
    else:
        predict_functions = _MULTIPLE_TARGET_FUNCTIONS
    _require_convertible(features, "\n".join([header, *definitions]))
    source = "\n\n\n".join([header, scores_function, predict_functions, *definitions])
    return f"{source}\n"


def _require_convertible(features: Sequence[Feature], runtime_source: str) -> None:
    """Run the exported conversion of each number, date and time on its raw forms."""
    namespace: dict[str, Any] = {}
    exec(runtime_source, namespace)

    def read_cell(feature: Feature, text: str) -> CellValue:
        return eval(_format_read_call(feature, ascii(text)), namespace)

    for feature in features:
        if feature.value_type != "text":
            require_same_conversion(feature, read_cell, "Python")


def _iter_scores_function_lines(rule_set: RuleSet) -> Iterator[str]:
    writer = PythonWriter(rule_set)
    yield "def scores(row):"
    yield "    x = {"
    for feature_index in rule_set.used_features():
        feature = rule_set.features[feature_index]
        key = feature.name if rule_set.has_feature_names else feature_index
        yield f"        {feature_index}: {_format_read_call(feature, f'row[{key!a}]')},"
    yield "    }"
    yield f"    total = {list(rule_set.base)}"
    for rule in rule_set:
        statement = f"total[{rule.output}] += {writer.format_contribution(rule)}"
        if rule.predicates:
            yield f"    if {writer.format_condition(rule)}:"
            yield f"        {statement}"
        else:
            yield f"    {statement}"
    if rule_set.limits:
        yield f"    limits = {rule_set.limits}"
        yield "    return [min(max(score, low), high) for score, (low, high) in zip(total, limits)]"
    else:
        yield "    return total"


def _get_reader_name(feature: Feature) -> str:
    """Return the name of the function in `python_runtime` that converts a cell of `feature`."""
    if feature.value_type in ("number", "date", "time"):
        return f"_read_{feature.value_type}"
    return "_read_boolean" if feature.category_type == "boolean" else "_read_category"


def _format_read_call(feature: Feature, cell: str) -> str:
    """Return the expression that converts the expression `cell` to the type of `feature`."""
    arguments = [cell, ascii(feature.name)]
    if feature.value_type in ("number", "date"):
        is_date = feature.value_type == "date"
        value_format = feature.date_format if is_date else feature.number_format
        fields = ", ".join(f"{name}={value!a}" for name, value in asdict(value_format).items())
        arguments.append(f"SimpleNamespace({fields})")
    elif _get_reader_name(feature) == "_read_category":
        arguments += [ascii(feature.categories), ascii(feature.category_type)]
    return f"{_get_reader_name(feature)}({', '.join(arguments)})"
