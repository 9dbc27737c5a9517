"""A column of unparsed cells that knows its file, so that a parse error can name the cell."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import pandas as pd

from xcskit.exceptions import InputError
from xcskit.io.table import Table
from xcskit.schema.factorize import Column
from xcskit.schema.number_format import DecimalSeparator, parse_number
from xcskit.schema.text import quote_value, strip_text_marker


@dataclass(frozen=True)
class TextColumn:
    """The cells of one column, as strings with a named index of line or row numbers."""

    source_name: str
    name: str
    cells: Column
    decimal_separator: DecimalSeparator = ""

    @classmethod
    def from_table(cls, table: Table, rows: pd.DataFrame, column: int) -> Self:
        """Select one `column` of `rows`, which come from `table.iter_text_chunks`."""
        return cls(table.name, table.columns[column], rows[column], table.get_decimal_separator())

    def parse_cells[T](self, parse_cell: Callable[[str], T]) -> list[T]:
        """Return the value of each row, calling `parse_cell` once per distinct cell.

        Raises:
            InputError: If `parse_cell` raises one. The message gains the cell's location.
        """
        values_by_text = {}
        for text in self.cells.unique():
            try:
                values_by_text[text] = parse_cell(strip_text_marker(text))
            except InputError as error:
                row = f"{self.cells.index.name} {(self.cells == text).idxmax()}"
                location = f"{self.source_name}, {row}, column {self.name!r}"
                raise InputError(f"{location}: {error}") from None
        return [values_by_text[text] for text in self.cells.tolist()]

    def parse_numbers[T](self, parse_cell: Callable[[str, DecimalSeparator], T]) -> list[T]:
        """Like `parse_cells`, but also pass the decimal separator, and reject mixed currencies."""
        values = self.parse_cells(lambda text: parse_cell(text, self.decimal_separator))
        texts_by_unit = {
            number.unit: text
            for text in self.cells.unique()
            if (number := parse_number(text)) and number.unit
        }
        if len(texts_by_unit) > 1:
            first, second, *_ = map(quote_value, texts_by_unit.values())
            raise self.make_error(f"all numbers must have one unit; got {first} and {second}")
        return values

    def make_error(self, problem: str) -> InputError:
        """Return an error for a `problem` with the column and not with one cell."""
        return InputError(f"{self.source_name}, column {self.name!r}: {problem}")
