"""Runs a query on a table in SQLite, DuckDB, PostgreSQL or MariaDB.

`.ci/databases` starts the last two, and sets the variables that hold their URLs.
"""

import contextlib
import os
import sqlite3
import urllib.parse

import duckdb
import pandas as pd
import psycopg
import pymysql
import pytest
from sqlglot import exp

DATABASE_ERRORS = (sqlite3.Error, duckdb.Error, psycopg.Error, pymysql.Error)

_URL_VARIABLES = {"postgres": "XCSKIT_TEST_POSTGRES_URL", "mysql": "XCSKIT_TEST_MYSQL_URL"}
_TYPES_BY_DTYPE_KIND = {"b": "BOOLEAN", "i": "BIGINT", "f": "DOUBLE"}


def _make_parameter(dialect):
    variable = _URL_VARIABLES.get(dialect)
    is_skipped = bool(variable) and variable not in os.environ and not os.environ.get("CI")
    marker = pytest.mark.skipif(is_skipped, reason="run with .ci/databases to start the server")
    return pytest.param(dialect, marks=marker)


DIALECTS = [_make_parameter(dialect) for dialect in ("sqlite", "duckdb", "postgres", "mysql")]


def run_query(dialect, query, table, column_types=None):
    """Return the rows of `query`, with the frame `table` as the temporary table `data`.

    A column has the SQL type that `column_types` gives for its name, or else that of its dtype.
    """
    definitions = []
    for name, column in table.items():
        default_type = _TYPES_BY_DTYPE_KIND.get(column.dtype.kind, "TEXT")
        column_type = exp.DataType.build((column_types or {}).get(name, default_type))
        identifier = exp.to_identifier(name, quoted=True)
        definitions.append(f"{identifier.sql(dialect)} {column_type.sql(dialect)}")
    placeholder = "%s" if dialect in _URL_VARIABLES else "?"
    row_placeholder = f"({', '.join([placeholder] * table.shape[1])})"
    rows = ", ".join([row_placeholder] * len(table))
    values = [None if pd.isna(value) else value for value in table.astype(object).to_numpy().flat]

    with contextlib.closing(_connect_database(dialect)) as connection:
        cursor = connection.cursor()
        cursor.execute(f"CREATE TEMPORARY TABLE data ({', '.join(definitions)})")
        cursor.execute(f"INSERT INTO data VALUES {rows}", values)
        cursor.execute(query)
        return list(cursor.fetchall())


def _connect_database(dialect):
    if dialect == "sqlite":
        return sqlite3.connect(":memory:")
    if dialect == "duckdb":
        return duckdb.connect(config={"threads": 1})
    url = os.environ[_URL_VARIABLES[dialect]]
    if dialect == "postgres":
        return psycopg.connect(url, cursor_factory=psycopg.ClientCursor)
    parts = urllib.parse.urlsplit(url)
    return pymysql.connect(
        host=parts.hostname,
        port=parts.port,
        user=parts.username,
        password=parts.password,
        database=parts.path.lstrip("/"),
    )
