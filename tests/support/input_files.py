"""Builders of small input files, tables and columns."""

import io

import pandas as pd

from xcskit.io.csv.reader import CsvReader
from xcskit.io.csv.sample import split_rows
from xcskit.io.dialect import Dialect
from xcskit.io.table import Table
from xcskit.schema.factorize import FactorizedColumn


def write_file(directory, content, name="table.csv"):
    """Write text or bytes to a file in `directory`, and return its path."""
    path = directory / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def expand_lines(text):
    """Replace each " / " with a line break, so that a small table fits on one line of a test."""
    return text.replace(" / ", "\n") + "\n"


def make_rows(text, separator=","):
    """Return the sampled rows of a table in the notation of `expand_lines`."""
    return split_rows(expand_lines(text), separator)


def make_text_table(text, has_header=True):
    """Return a comma-separated table named t.csv, and all its rows as text."""
    dialect = Dialect(sep=",", header=int(has_header), all_rows=True)
    reader = CsvReader(io.StringIO(expand_lines(text)), "t.csv", dialect, ())
    names = reader.header or [f"column{index + 1}" for index in range(reader.column_count)]
    table = Table("t.csv", names, has_header, reader)
    return table, pd.concat(table.iter_text_chunks())


def make_column(cells):
    """Return a factorized column named x."""
    return FactorizedColumn.from_column("x", pd.Series(cells, dtype=object))
