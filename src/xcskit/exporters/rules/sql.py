"""Exports an additive rule model as one SELECT statement."""

import contextlib
import itertools
import sqlite3
from collections.abc import Iterator, Sequence
from typing import override

from msgspec.structs import replace

from xcskit._utils.caching import compute_digest
from xcskit.exporters.rules.base import Branch, ExpressionWriter, is_true_literal
from xcskit.exporters.rules.conversion import (
    CellValue,
    list_tested_categories,
    require_same_conversion,
)
from xcskit.exporters.rules.sql_categories import convert_boolean, convert_category
from xcskit.exporters.rules.sql_column import TABLE_NAME, SqlColumn, format_query
from xcskit.exporters.rules.sql_dates import convert_date, convert_time
from xcskit.exporters.rules.sql_dialect import (
    SqlDialect,
    format_case,
    format_double,
    format_is_in,
    get_dialect,
    quote_identifier,
    quote_string,
)
from xcskit.exporters.rules.sql_numbers import convert_number
from xcskit.rules.rule_set import RuleSet
from xcskit.rules.terms import Rule, ShapeFunction
from xcskit.schema.feature import Feature

_MAX_SUMMANDS = 200  # per subquery, since databases limit the depth of an expression
_DIGEST_LENGTH = 6
_HEADER = "-- Learned with xcskit. A value that cannot be converted fails a cast, or overflows.\n"
_SCALAR_CONVERTERS = {"number": convert_number, "date": convert_date, "time": convert_time}


class SqlWriter(ExpressionWriter):
    """Writes expressions on converted columns. CASE treats a comparison with NULL as false.

    Attributes:
        prefix: Starts the name of each intermediate column. It contains a digest of the rules, so
            that no column of the table has such a name.
        conversion_layers: The columns of the subqueries that convert the features, innermost first.
    """

    AND = "AND"
    OR = "OR"
    NOT = "NOT"
    TRUE = "1 = 1"

    def __init__(self, rule_set: RuleSet, dialect: SqlDialect) -> None:
        super().__init__(rule_set)
        self.prefix = f"xk_{compute_digest(str(rule_set))[:_DIGEST_LENGTH]}"
        self._value_names = {}
        steps = []
        for index in rule_set.used_features():
            column = SqlColumn(self.features[index], dialect, f"{self.prefix}_input{index}")
            categories = list_tested_categories(rule_set, index)
            self._value_names[index] = _convert_column(column, categories)
            steps.append(column.steps)
        self.conversion_layers = _group_into_layers(steps)

    @override
    def format_number(self, number: float) -> str:
        return format_double(number)

    @override
    def format_feature(self, feature_index: int) -> str:
        return self._value_names[feature_index]

    @override
    def format_is_missing(self, feature_index: int) -> str:
        return f"{self.format_feature(feature_index)} IS NULL"

    @override
    def format_membership(self, feature_index: int, categories: Sequence[str]) -> str:
        feature = self.features[feature_index]
        value = self.format_feature(feature_index)
        if feature.category_type == "boolean":
            members = [f"{is_true_literal(category):d}" for category in categories]
        elif feature.value_type == "text":
            return format_is_in(value, categories)
        else:
            members = [format_double(float(category)) for category in categories]
        return f"{value} IN ({', '.join(members)})"

    @override
    def format_shape(self, shape: ShapeFunction) -> str:
        return f"CAST({super().format_shape(shape)} AS DOUBLE)"  # PostgreSQL's literals are decimal

    @override
    def format_branches(self, branches: Sequence[Branch], default: str) -> str:
        return format_case(branches, default)


def export_additive_sql(rule_set: RuleSet, dialect_name: str | None = None) -> str:
    """Return a query that appends the scores and the predictions to the table `data`.

    Args:
        rule_set: An additive model.
        dialect_name: One of SQLGlot's dialects, or None for the SQL that SQLite, PostgreSQL and
            DuckDB all accept.

    Raises:
        InputError: If the dialect is unknown, SQL cannot convert a column as it was written in
            training, or a name contains a NUL character.
    """
    dialect = get_dialect(dialect_name)
    writer = SqlWriter(rule_set, dialect)
    for index in rule_set.used_features():
        _require_convertible(rule_set.features[index])
    score_names = [f"{writer.prefix}_score{index}" for index in range(len(rule_set.outputs))]
    scored_indices = [1] if rule_set.signed else range(len(score_names))
    score_steps = [_list_score_steps(writer, index, score_names[index]) for index in scored_indices]

    columns = [f"{TABLE_NAME}.*"]
    columns += [f"{score_names[index]} AS xk_score{index}" for index in scored_indices]
    if rule_set.is_classifier:
        columns.append(f"{_format_class(writer, score_names)} AS prediction")
    else:
        columns += _iter_target_columns(writer, score_names)
    layers = [*writer.conversion_layers, *_group_into_layers(score_steps)]
    query = format_query(columns, layers, dialect)
    return f"{_HEADER}{dialect.translate_query(query)}\n"


def _convert_column(column: SqlColumn, tested_categories: Sequence[str]) -> str:
    """Add the steps that convert `column`, and return the name of its value."""
    feature = column.feature
    if feature.value_type in _SCALAR_CONVERTERS:
        return _SCALAR_CONVERTERS[feature.value_type](column)
    if feature.category_type == "boolean":
        return convert_boolean(column)
    return convert_category(column, tested_categories)


def _require_convertible(feature: Feature) -> None:
    """Run the conversion of a number, a date or a time on its raw forms, in SQLite."""
    if feature.value_type not in _SCALAR_CONVERTERS or not feature.raw_forms:
        return
    dialect = get_dialect("sqlite")
    column = SqlColumn(replace(feature, name="cell"), dialect, "xk_value")
    value_name = _convert_column(column, ())
    layers = _group_into_layers([column.steps])
    query = dialect.translate_query(format_query([value_name], layers, dialect))

    def read_cell(_: Feature, text: str) -> CellValue:
        connection.execute(f"REPLACE INTO {TABLE_NAME} VALUES (0, ?)", [text])
        try:
            return connection.execute(query).fetchone()[0]
        except sqlite3.OperationalError as error:
            raise ValueError(text) from error

    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(f"CREATE TABLE {TABLE_NAME} (id INTEGER PRIMARY KEY, cell TEXT)")
        require_same_conversion(feature, read_cell, "SQL")


def _group_into_layers(step_lists: Sequence[Sequence[str]]) -> list[list[str]]:
    """Return the first step of each list, then the second of each, and so on."""
    return [list(filter(None, layer)) for layer in itertools.zip_longest(*step_lists)]


def _list_score_steps(writer: SqlWriter, output_index: int, score_name: str) -> list[str]:
    """Return the partial sums of an output's score. They add in the order that `predict` does."""
    rule_set = writer.rule_set
    summands = [_format_term(writer, rule) for rule in rule_set if rule.output == output_index]
    batches = list(itertools.batched(summands, _MAX_SUMMANDS, strict=False)) or [()]
    names = [f"{score_name}_{index}" for index in range(len(batches) - 1)] + [score_name]
    intercept = f"CAST({format_double(rule_set.base[output_index])} AS DOUBLE)"
    return [
        f"{' + '.join([partial_sum, *batch])} AS {name}"
        for partial_sum, batch, name in zip([intercept, *names], batches, names)
    ]


def _format_term(writer: SqlWriter, rule: Rule) -> str:
    contribution = writer.format_contribution(rule)
    if not rule.predicates:
        return f"({contribution})"
    return format_case([(writer.format_condition(rule), contribution)], "0")


def _format_class(writer: SqlWriter, score_names: Sequence[str]) -> str:
    """Return the label of the class with the highest score. The first of tied classes wins."""
    labels = [quote_string(label) for label in writer.rule_set.outputs]
    if writer.rule_set.signed:
        return format_case([(f"{score_names[1]} > 0", labels[1])], labels[0])
    branches = []
    for index, (score_name, label) in enumerate(zip(score_names, labels)):
        comparisons = [f"{score_name} >= {later_name}" for later_name in score_names[index + 1 :]]
        branches.append((writer.format_conjunction(comparisons), label))
    return format_case(branches, "NULL")


def _iter_target_columns(writer: SqlWriter, score_names: Sequence[str]) -> Iterator[str]:
    """Yield the prediction of each numeric target: its score, clipped to its limits."""
    rule_set = writer.rule_set
    for output_index, score_name in enumerate(score_names):
        prediction = score_name
        if rule_set.limits:
            minimum, maximum = map(format_double, rule_set.limits[output_index])
            branches = [
                (f"{score_name} < {minimum}", minimum),
                (f"{score_name} > {maximum}", maximum),
            ]
            prediction = format_case(branches, score_name)
        if len(score_names) == 1:
            alias = "prediction"
        else:
            alias = quote_identifier(f"predicted {rule_set.outputs[output_index]}")
        yield f"{prediction} AS {alias}"
