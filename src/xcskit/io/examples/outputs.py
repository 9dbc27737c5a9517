"""The output column of a table of examples: locating it, inferring its type and parsing it."""

from collections.abc import Sequence

import pandas as pd

from xcskit._utils.validation import warn_input
from xcskit.exceptions import InputError
from xcskit.io.csv.sample import is_data_cell
from xcskit.io.examples import literals
from xcskit.io.examples.columns import list_columns
from xcskit.io.examples.text_column import TextColumn
from xcskit.io.table import Table
from xcskit.schema.factorize import Column
from xcskit.schema.number_format import BOOLEAN_LITERALS
from xcskit.schema.text import quote_value, strip_text_marker

type OutputValue = bool | int | float | str


def infer_output_column(table: Table, rows: pd.DataFrame, input_names: Sequence[str]) -> int:
    """Return the last column of `rows` that is neither a named input nor comments.

    Of two columns, the first is the output if the second clearly holds the inputs. A warning
    reports that, and each column of comments.

    Raises:
        InputError: If `input_names` leaves no column.
    """
    input_columns = set(map(table.find_column, input_names))
    candidates = [column for column in list_columns(rows) if column not in input_columns]
    if not candidates:
        raise InputError(f"{table.name} needs an output column, but `input` names every column")

    min_candidate_count = 1 if input_names else 2  # an input column may have to remain
    while len(candidates) > min_candidate_count and _is_comment_column(rows[candidates[-1]]):
        name = table.columns[candidates.pop()]
        warn_input(f"{table.name}: skipped the column {name!r} as comments.")

    is_pair = len(candidates) == 2 and not input_names
    if is_pair and _is_output_first(rows[candidates[0]], rows[candidates[1]]):
        warn_input(
            f"{table.name}: read the first column as the output; set `output` to override this."
        )
        return candidates[0]
    return candidates[-1]


def infer_output_type(columns: Sequence[TextColumn]) -> str:
    """Return "bool", "hex", "bits" or "number" for the output `columns` of all files together.

    Raises:
        InputError: If the outputs could be bit strings or numbers.
    """
    texts = {
        strip_text_marker(text).casefold() for column in columns for text in column.cells.unique()
    }
    if not texts.isdisjoint(BOOLEAN_LITERALS):
        return "bool"
    if literals.are_hexadecimal(list(texts)):
        return "hex"
    longest_text = max(sorted(texts), key=len, default="")
    if len(longest_text) <= 1 or not all(map(literals.is_bit_string, texts)):
        return "number"
    if not any(text.startswith("0") and text != "0" for text in texts):
        raise columns[0].make_error(
            f"outputs such as {quote_value(longest_text)} could be numbers or bit strings, whose "
            "leading zeros a spreadsheet may have removed; set `output_type` to 'bits' or 'number'"
        )
    return "bits"


def parse_outputs(column: TextColumn, output_type: str) -> Sequence[OutputValue]:
    """Parse `column` as one of the types that `infer_output_type` returns.

    Raises:
        InputError: If a cell is invalid for `output_type`. The message names the cell.
    """
    if output_type == "bool":
        return column.parse_cells(literals.parse_boolean)
    if output_type == "bits":
        return column.parse_cells(literals.parse_bit_string)
    if output_type == "hex":
        return literals.pad_hexadecimal(column.parse_cells(literals.parse_hexadecimal))
    return column.parse_numbers(literals.parse_exact_number)


def _is_comment_column(cells: Column) -> bool:
    """Return whether `cells` are free text. A few words that fill every row are class labels."""
    texts = cells.unique().tolist()
    are_labels = "" not in texts and 1 < len(texts) <= max(2, len(cells) // 2)
    has_data = any(map(is_data_cell, texts)) or literals.are_hexadecimal(texts)
    return not are_labels and not has_data


def _is_output_first(first_cells: Column, second_cells: Column) -> bool:
    """Return whether the second column has bit strings that are longer and mostly distinct."""
    first_texts = set(map(strip_text_marker, first_cells))
    second_texts = set(map(strip_text_marker, second_cells))
    max_common_length = max(map(len, first_texts & second_texts), default=1)
    return (
        all(map(literals.is_bit_string, second_texts))
        and len(second_texts) > max(len(first_texts), len(second_cells) / 2)
        and max(map(len, second_texts)) > max_common_length
    )
