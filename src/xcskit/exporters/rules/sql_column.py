"""The SQL expressions that convert one column, and the parts that all types of column share."""

import itertools
from collections.abc import Sequence

from xcskit.exporters.rules.conversion import convert_cells, make_folded_key
from xcskit.exporters.rules.sql_dialect import (
    SqlDialect,
    format_case,
    format_is_in,
    format_replacements,
    quote_identifier,
    quote_string,
)
from xcskit.schema.factorize import MISSING_MARKERS
from xcskit.schema.feature import Feature

TABLE_NAME = "data"

_COMMON_MARKERS = ("?", "-", ".", "missing", "unknown", "NaT")
_MAX_NESTED_CALLS = 15  # since SQLGlot parses them recursively
_MAX_BIGINT = 2**63 - 1


class SqlColumn:
    """Collects the steps of a conversion. Each is a column of a subquery, which later ones read.

    Args:
        feature: The feature to convert.
        dialect: The target database.
        alias: The prefix of the names of the steps.

    Attributes:
        raw_value: The column of the table. It is qualified, since SQLite reads an unknown name in
            double quotes as a string.
        text: That value as text, without surrounding spaces.
        steps: The expression of each step so far, with its name.
    """

    def __init__(self, feature: Feature, dialect: SqlDialect, alias: str) -> None:
        self.feature = feature
        self.dialect = dialect
        self.raw_value = f"{TABLE_NAME}.{quote_identifier(feature.name)}"
        self.text = f"TRIM({dialect.text_cast.format(self.raw_value)})"
        self.steps: list[str] = []
        self._alias = alias
        self._present_text = self.text  # NULL for a cell that is known to be missing

    def add_step(self, expression: str) -> str:
        """Append a step, and return the name by which later expressions read it."""
        name = f"{self._alias}_{len(self.steps)}"
        self.steps.append(f"{expression} AS {name}")
        return name

    def add_text_step(self, text: str, replacements: Sequence[tuple[str, str]] = ()) -> str:
        """Append steps for `text` after `replacements`, or NULL where the cell is missing."""
        self._present_text = self.add_step(self.format_unless_missing(text))
        for batch in itertools.batched(replacements, _MAX_NESTED_CALLS, strict=False):
            self._present_text = self.add_step(format_replacements(self._present_text, batch))
        return self._present_text

    def format_unless_missing(self, expression: str) -> str:
        """Return NULL where a number, date or time is a missing marker, and else `expression`."""
        values = convert_cells(self.feature, self.feature.raw_forms)
        seen_markers = [str(cell) for cell, value in values.items() if value is None]
        keys = set(map(make_folded_key, [*MISSING_MARKERS, *_COMMON_MARKERS]))
        keys |= {marker.strip(" ").lower() for marker in seen_markers}
        is_missing = format_is_in(f"LOWER({self.text})", sorted(keys))
        return format_case([(is_missing, "NULL")], expression)

    def format_error(self, problem: str = "invalid value") -> str:
        """Return a numeric expression that fails when it is evaluated, unless the cell is NULL.

        Most databases reject the cast, and quote the message. SQLite and MySQL cast it to 0, and
        then fail with an integer overflow.
        """
        message = quote_string(f"{problem} in column {self.feature.name}: ")
        failure = f"ABS(CAST({message} || {self._present_text} AS BIGINT) - {_MAX_BIGINT} - 1)"
        return format_case([(f"{self._present_text} IS NULL", "NULL")], failure)

    def format_checked_double(self, text: str, operand: str = "") -> str:
        """Return `operand`, by default `text`, as a double. It fails if `text` is not a number."""
        number = f"CAST({operand or text} AS DOUBLE)"
        if not self.dialect.number_syntax_test:
            return number
        is_valid = self.dialect.number_syntax_test.format(text)
        return format_case([(is_valid, number)], self.format_error())

    def list_seen_characters(self, characters: Sequence[str]) -> list[str]:
        """Return those of `characters` that occur in the feature's raw forms."""
        seen_text = "".join(self.feature.raw_forms)
        return [character for character in characters if character in seen_text]


def format_query(
    columns: Sequence[str], layers: Sequence[Sequence[str]], dialect: SqlDialect
) -> str:
    """Return a query for `columns`, from the table with each of `layers` of columns appended."""
    source = TABLE_NAME
    subqueries = []
    for index, layer in enumerate(layers):
        select_list = ", ".join([f"{TABLE_NAME}.*", *layer])
        subquery = f"SELECT {select_list} FROM {source} {dialect.subquery_suffix}"
        subqueries.append(f"xk_step{index} AS ({subquery})")
        source = f"xk_step{index} AS {TABLE_NAME}"
    return f"WITH {', '.join(subqueries)} SELECT {', '.join(columns)} FROM {source}"
