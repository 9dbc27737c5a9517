"""Streaming the rows of a Parquet file, with the optional dependency PyArrow."""

import contextlib
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from xcskit.exceptions import InputError
from xcskit.io.text import Source
from xcskit.schema.factorize import ROW_INDEX_NAME
from xcskit.schema.number_format import DecimalSeparator

CELLS_PER_CHUNK = 1_000_000

_UNNAMED_INDEX_LEVEL = re.compile(r"__index_level_\d+__")


class ParquetReader:
    """Reads an open `pyarrow.parquet.ParquetFile` in chunks.

    Attributes:
        header: The column names. The levels of a pandas index come first if they have names, as in
            a CSV file, and are otherwise omitted.
        decimal_separator: Always unknown, since numbers are not stored as text.
    """

    decimal_separator: DecimalSeparator = ""

    def __init__(self, file: Any, source: Source) -> None:
        self._file = file
        self._source = source
        schema = file.schema_arrow
        self._columns = _select_columns(schema)
        names = schema.names
        self.header: list[str] = [names[column] for column in self._columns]

    def iter_chunks(self, text_columns: Collection[int]) -> Iterator[pd.DataFrame]:
        """Yield the rows, numbered from 1. Columns keep their stored types, even `text_columns`."""
        start = 1
        with _convert_errors(self._source):
            for batch in self._file.iter_batches(CELLS_PER_CHUNK // len(self.header) + 1):
                selected_batch = batch.select(self._columns)
                frame = selected_batch.to_pandas(ignore_metadata=True, integer_object_nulls=True)
                frame.index = pd.RangeIndex(start, start + len(frame), name=ROW_INDEX_NAME)
                start += len(frame)
                yield frame.set_axis(range(len(self.header)), axis=1)


@contextlib.contextmanager
def open_parquet(source: Source) -> Iterator[ParquetReader]:
    """Open the Parquet file `source`.

    Raises:
        InputError: If PyArrow is not installed, or the file is damaged or has no columns.
        OSError: If the file cannot be opened.
    """
    try:
        from pyarrow import parquet
    except ImportError:
        raise InputError(f"reading {source} requires PyArrow; install xcskit[parquet]") from None

    with contextlib.ExitStack() as stack:
        stream = stack.enter_context(Path(source).open("rb"))
        with _convert_errors(source):
            reader = ParquetReader(stack.enter_context(parquet.ParquetFile(stream)), source)
        if not reader.header:
            raise InputError(f"{source} has no columns")
        yield reader


def _select_columns(schema: Any) -> list[int]:
    """Return the index in the Arrow `schema` of each column of `ParquetReader.header`."""
    names = schema.names
    index_levels = (schema.pandas_metadata or {}).get("index_columns", [])
    columns = [
        column for column, name in enumerate(names) if not _UNNAMED_INDEX_LEVEL.fullmatch(name)
    ]
    return sorted(columns, key=lambda column: names[column] not in index_levels)


@contextlib.contextmanager
def _convert_errors(source: Source) -> Iterator[None]:
    """Convert the errors of decoding to InputError. PyArrow reports damaged pages as OSError."""
    from pyarrow import ArrowException

    try:
        yield
    except (ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{source} cannot be read as Parquet: {error}") from None
