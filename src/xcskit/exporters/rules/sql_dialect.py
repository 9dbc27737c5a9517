"""SQL dialects. Queries are composed in SQLGlot's own dialect, and SQLGlot then translates them."""

import math
import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import sqlglot
from sqlglot import exp

from xcskit._utils.text import format_names
from xcskit.exceptions import InputError
from xcskit.exporters.rules.base import Branch

_OTHER_LANGUAGES = {"", "dax", "prql", "solr", "tableau"}  # in SQLGlot, but without such a SELECT
DIALECT_NAMES = tuple(sorted({dialect.value for dialect in sqlglot.Dialects} - _OTHER_LANGUAGES))

_NUMBER_CHARACTERS_TEST = "LTRIM({0}, '0123456789+-.e') = ''"
_UNLIMITED_ROWS = f"LIMIT {2**62 - 1} OFFSET 0"


class SqlDialect(NamedTuple):
    """The semantics of a database that SQLGlot does not translate. `{0}` is an operand.

    Attributes:
        name: SQLGlot's name, or "" for the SQL that SQLite, PostgreSQL and DuckDB all accept.
        text_cast: Converts a value to text that is compared case-sensitively.
        number_type_test: Whether a value has a numeric type; or "" if there is no such test.
        number_syntax_test: Whether a text is a number; or "" if CAST rejects other texts.
        subquery_suffix: Keeps the planner from copying a subquery's expressions into each use.
        has_national_strings: Whether a literal needs the prefix N to hold any character.
        replace_function: The name of the function REPLACE, if it has another.
    """

    name: str
    text_cast: str = "CAST({0} AS TEXT)"
    number_type_test: str = ""
    number_syntax_test: str = ""
    subquery_suffix: str = ""
    has_national_strings: bool = False
    replace_function: str = ""

    def translate_query(self, query: str) -> str:
        """Return `query`, which is in SQLGlot's own dialect, in this dialect.

        Raises:
            InputError: If the dialect lacks a construct of `query`.
        """
        tree = sqlglot.parse_one(query)
        if not self.name:
            for cast in tree.find_all(exp.Cast):
                if cast.to.is_type("double"):  # PostgreSQL accepts only the standard name
                    cast.to.replace(exp.var("DOUBLE PRECISION"))
        if self.has_national_strings:
            for literal in list(tree.find_all(exp.Literal)):
                if not literal.name.isascii():
                    literal.replace(exp.National(this=literal.name))
        if self.replace_function:
            for call in list(tree.find_all(exp.Replace)):
                arguments = list(call.iter_expressions())
                call.replace(exp.Anonymous(this=self.replace_function, expressions=arguments))
        try:
            return tree.sql(
                self.name, copy=False, pretty=True, unsupported_level=sqlglot.ErrorLevel.RAISE
            )
        except sqlglot.UnsupportedError as error:
            raise InputError(f"`dialect` {self.name!r} cannot express the rules: {error}") from None


_TSQL_DIALECT = SqlDialect(
    "tsql",
    text_cast="CAST({0} AS NVARCHAR(4000)) COLLATE Latin1_General_BIN2",
    has_national_strings=True,
)
_SPECIAL_DIALECTS = (
    SqlDialect("", number_syntax_test=_NUMBER_CHARACTERS_TEST, subquery_suffix=_UNLIMITED_ROWS),
    SqlDialect(
        "sqlite",
        number_type_test="TYPEOF({0}) IN ('integer', 'real')",
        number_syntax_test="CAST({0} AS DOUBLE) = {0}",  # converts the text only if it is valid
        subquery_suffix=_UNLIMITED_ROWS,
    ),
    SqlDialect(
        "postgres",
        number_type_test="CAST(PG_TYPEOF({0}) AS TEXT) IN ('numeric', 'real', 'double precision')",
        subquery_suffix="OFFSET 0",
    ),
    SqlDialect(
        "duckdb",
        number_type_test="(TYPEOF({0}) IN ('FLOAT', 'DOUBLE') OR TYPEOF({0}) LIKE 'DECIMAL%')",
    ),
    SqlDialect(
        "mysql",
        text_cast="CAST({0} AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_bin",
        number_type_test="CHARSET({0}) = 'binary'",
        number_syntax_test="REGEXP_INSTR({0}, '^[-+]?([0-9]+[.]?|[.][0-9])[0-9]*(e[-+]?[0-9]+)?$')",
        subquery_suffix=_UNLIMITED_ROWS,
    ),
    SqlDialect("oracle", text_cast="CAST({0} AS VARCHAR(4000))"),
    SqlDialect("teradata", "CAST({0} AS VARCHAR(4000))", replace_function="OREPLACE"),
    _TSQL_DIALECT,
    _TSQL_DIALECT._replace(name="fabric"),
)


def get_dialect(name: str | None) -> SqlDialect:
    """Return the dialect `name`, or the portable one for None.

    Raises:
        InputError: If `name` is not one of `DIALECT_NAMES`.
    """
    if name is not None and name not in DIALECT_NAMES:
        names = format_names(DIALECT_NAMES, len(DIALECT_NAMES))
        raise InputError(f"`dialect` must be one of {names}; got {format_names([name])}")
    special_dialects = {dialect.name: dialect for dialect in _SPECIAL_DIALECTS}
    return special_dialects.get(name or "", SqlDialect(name or ""))


def quote_identifier(name: str) -> str:
    """Return `name` as a quoted identifier."""
    _require_no_nul(name)
    return exp.to_identifier(name, quoted=True).sql()


def quote_string(text: str | None) -> str:
    """Return `text` as a string literal, or NULL for None."""
    if text is None:
        return "NULL"
    _require_no_nul(text)
    return exp.Literal.string(text).sql()


def format_double(number: float) -> str:
    """Return a literal with an exponent, which makes it a double and not a decimal.

    >>> format_double(0.1), format_double(1e-7)
    ('0.1e0', '1e-07')
    """
    text = repr(math.copysign(sys.float_info.max, number) if math.isinf(number) else float(number))
    return text if "e" in text else f"{text}e0"


def format_case(branches: Sequence[Branch], default: str, operand: str = "") -> str:
    """Return a CASE expression. With `operand`, the condition of a branch is a value of it."""
    if not branches:
        return default
    clauses = " ".join(f"WHEN {condition} THEN {value}" for condition, value in branches)
    return f"CASE {operand} {clauses} ELSE {default} END"


def format_is_in(operand: str, texts: Iterable[str]) -> str:
    """Return the test that `operand` is one of `texts`."""
    return f"{operand} IN ({', '.join(map(quote_string, texts))})"


def format_replacements(operand: str, replacements: Iterable[tuple[str, str]]) -> str:
    """Return `operand` with each pair's first text replaced by its second, in order."""
    for old, new in replacements:
        operand = f"REPLACE({operand}, {quote_string(old)}, {quote_string(new)})"
    return operand


def _require_no_nul(text: str) -> None:
    if "\0" in text:
        raise InputError(f"SQL text cannot contain a NUL character; got {format_names([text])}")
