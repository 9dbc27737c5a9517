"""The types of a function's input columns: inferring them, and parsing each row's arguments."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from typing import Any

import pandas as pd

from xcskit._utils.text import format_count, format_unknown_name
from xcskit._utils.validation import warn_input
from xcskit.exceptions import InputError
from xcskit.io.examples import literals
from xcskit.io.examples.columns import (
    find_bit_columns,
    find_candidate_columns,
    find_named_columns,
    list_columns,
    warn_unused_columns,
)
from xcskit.io.examples.text_column import TextColumn
from xcskit.io.table import Table
from xcskit.schema.factorize import Column
from xcskit.schema.number_format import DecimalSeparator, is_number
from xcskit.schema.text import strip_text_marker


class ColumnType(StrEnum):
    """How the cells of an input column are parsed."""

    BITS = "bits"
    HEX = "hex"
    BOOL = "bool"
    INT = "int"
    REAL = "real"
    REAL_LIST = "reals"  # if all columns have this type, they are concatenated into one list
    # Bits that the user did not declare. Several such columns hold one bit each of one bit string,
    # and a single one is checked for leading zeros that a spreadsheet has removed.
    INFERRED_BITS = "inferred bits"


# The type of each input column by its index in the table, in the order of the arguments.
type InputColumns = Mapping[int, ColumnType]

# The values that `input_type` accepts.
INPUT_TYPES = tuple(member.value for member in ColumnType if member is not ColumnType.INFERRED_BITS)

_MAX_ARGUMENTS = 16  # more numeric columns than this form one list
_NUMERIC_TYPES = {ColumnType.BOOL, ColumnType.INT, ColumnType.REAL}
_MAX_WORD_BITS = 32  # a longer value with the prefix 0x may be a frame
_TYPE_SAMPLE_SIZE = 2000
_MAX_TYPE_SUMMARY_LENGTH = 300
_TYPE_PREDICATES = {  # from the most specific to the least
    ColumnType.BOOL: literals.is_bit,
    ColumnType.BITS: literals.is_bit_string_like,
    ColumnType.REAL: is_number,
    ColumnType.REAL_LIST: literals.is_number_list,
}


def select_input_columns(
    table: Table, rows: pd.DataFrame, names: Sequence[str], type_names: Sequence[str]
) -> InputColumns:
    """Choose the input columns of a table of examples, and their types.

    A warning reports inferred types, unless the input is one bit string.

    Args:
        table: The table.
        rows: Its rows as text, without the output and the ignored columns.
        names: The user's `input`, or none to infer the columns.
        type_names: The user's `input_type`: one for all columns, one for each, or none to infer.

    Raises:
        InputError: If `names` or `type_names` is invalid, or the input column is ambiguous.
    """
    declared_types = list(map(_parse_type_name, type_names))
    named_columns = find_named_columns(table, names)
    for column in named_columns:
        if column not in rows.columns:
            raise InputError(
                f"{table.name}: the column {table.columns[column]!r} is in `input`, so it cannot "
                "be in `output` or `ignore` too"
            )
    candidates = named_columns or find_candidate_columns(table, rows)
    decimal_separator = table.get_decimal_separator()
    inferred_types = {
        column: column_type
        for column in candidates
        if (column_type := infer_column_type(rows[column], decimal_separator)) is not None
    }
    allows_bits = set(declared_types) <= {ColumnType.BITS}
    if not named_columns and allows_bits and _is_one_bit_string(list(inferred_types.values())):
        return assign_bit_type(find_bit_columns(table, rows), is_declared=bool(declared_types))

    columns = named_columns or list(inferred_types) or candidates[:1]
    if declared_types:
        input_columns = _assign_declared_types(columns, declared_types)
    else:
        input_columns = {column: inferred_types.get(column, ColumnType.BITS) for column in columns}
        if set(input_columns.values()) == {ColumnType.BOOL}:
            return assign_bit_type(columns, is_declared=False)
    if len(columns) > _MAX_ARGUMENTS and set(input_columns.values()) <= _NUMERIC_TYPES:
        input_columns = dict.fromkeys(columns, ColumnType.REAL_LIST)

    if not named_columns:
        unused_columns = [column for column in list_columns(rows) if column not in input_columns]
        warn_unused_columns(table, unused_columns)
    if declared_types:
        return input_columns
    if list(input_columns.values()) == [ColumnType.BITS]:
        return assign_bit_type(columns, is_declared=False)
    _warn_inferred_types(table, input_columns)
    return input_columns


def assign_bit_type(columns: Sequence[int], is_declared: bool) -> InputColumns:
    """Return the types of `columns` that hold one bit string, which the user may have declared."""
    is_verbatim = is_declared and len(columns) == 1
    return dict.fromkeys(columns, ColumnType.BITS if is_verbatim else ColumnType.INFERRED_BITS)


def infer_column_type(cells: Column, decimal_separator: DecimalSeparator = "") -> ColumnType | None:
    """Return the type of nearly all `cells`, or None if there is none.

    A few invalid cells do not change the type, so they are reported when the column is parsed.
    """
    texts = cells[cells != ""][:_TYPE_SAMPLE_SIZE].map(strip_text_marker)
    if texts.empty:
        return None
    if literals.are_hexadecimal(texts.tolist()):
        return ColumnType.HEX
    for column_type, predicate in _TYPE_PREDICATES.items():
        if texts.map(predicate).mean() > literals.MIN_MATCH_FRACTION:
            return _refine_type(column_type, texts, decimal_separator)
    return None


def is_single_argument(columns: InputColumns) -> bool:
    """Return whether `columns` form one argument: a single column, a bit string or a list."""
    column_types = set(columns.values())
    return len(columns) == 1 or column_types in ({ColumnType.INFERRED_BITS}, {ColumnType.REAL_LIST})


def parse_arguments(
    table: Table, rows: pd.DataFrame, columns: InputColumns, hex_widths: Sequence[int] | None = None
) -> list[Any]:
    """Parse the input of each row.

    Args:
        table: The table.
        rows: A chunk of its rows, as text.
        columns: The input columns.
        hex_widths: The number of bits to which each column is padded if it is hexadecimal, or None
            to infer them.

    Returns:
        For each row, one value if `is_single_argument(columns)`, and otherwise a tuple.

    Raises:
        InputError: If a cell is invalid for its column's type. The message names the cell.
    """
    text_columns = [TextColumn.from_table(table, rows, column) for column in columns]
    column_types = list(columns.values())
    if column_types == [ColumnType.BITS]:
        return _parse_bit_strings(text_columns[0])
    if column_types == [ColumnType.INFERRED_BITS]:
        return _parse_undeclared_bit_strings(text_columns[0])
    if set(column_types) == {ColumnType.INFERRED_BITS}:
        return _join_bits(text_columns)

    widths = itertools.repeat(None) if hex_widths is None else hex_widths
    parsed_columns = list(map(_parse_column, text_columns, column_types, widths, strict=False))
    if set(column_types) == {ColumnType.REAL_LIST}:
        return [list(itertools.chain.from_iterable(lists)) for lists in zip(*parsed_columns)]
    return parsed_columns[0] if len(parsed_columns) == 1 else list(zip(*parsed_columns))


def infer_hex_widths(table: Table, rows: pd.DataFrame, columns: InputColumns) -> tuple[int, ...]:
    """Return the number of bits to which later values of each of `columns` are to be padded.

    Only hexadecimal numbers are padded, since leading zeros would change a string of bytes. A
    column holds numbers if it omits leading zeros, if it holds short words that start with 0x, or
    if it is one of several operands of one width. Any other column has the width 0, and the result
    is empty if no column is hexadecimal.
    """
    text_columns = {
        column: TextColumn.from_table(table, rows, column)
        for column, column_type in columns.items()
        if column_type is ColumnType.HEX
    }
    if not text_columns:
        return ()
    widths = dict.fromkeys(columns, 0)
    all_lengths = set()
    for column, text_column in text_columns.items():
        bit_strings = text_column.parse_cells(literals.parse_hexadecimal)
        lengths = set(map(len, bit_strings))
        all_lengths |= lengths
        has_prefix = all(text_column.parse_cells(literals.has_hexadecimal_prefix))
        are_words = has_prefix and len(lengths) == 1 and max(lengths) <= _MAX_WORD_BITS
        if are_words or literals.has_omitted_zeros(bit_strings):
            widths[column] = max(lengths)
    if len(text_columns) > 1 and len(all_lengths) == 1:
        widths |= dict.fromkeys(text_columns, all_lengths.pop())
    return tuple(widths.values())


def _parse_type_name(name: str) -> ColumnType:
    if name not in INPUT_TYPES:
        raise InputError(f"`input_type` has {format_unknown_name('type', name, INPUT_TYPES)}")
    return ColumnType(name)


def _is_one_bit_string(column_types: list[ColumnType]) -> bool:
    """Return whether columns of these types hold one bit string, in one column or a bit in each."""
    bit_string_count = column_types.count(ColumnType.BITS)
    if ColumnType.HEX in column_types or bit_string_count > 1:
        return False
    if bit_string_count == 1 or not column_types:
        return True
    return column_types.count(ColumnType.BOOL) > 1 and ColumnType.REAL not in column_types


def _assign_declared_types(
    columns: Sequence[int], declared_types: Sequence[ColumnType]
) -> InputColumns:
    if len(declared_types) == 1:
        return dict.fromkeys(columns, declared_types[0])
    if len(declared_types) != len(columns):
        raise InputError(
            "`input_type` must have one type, or one for each input column; "
            f"got {len(declared_types)} types for {format_count(len(columns), 'column')}"
        )
    return dict(zip(columns, declared_types))


def _warn_inferred_types(table: Table, columns: InputColumns) -> None:
    summary = ", ".join(
        f"{table.columns[column]!r} as {column_type}" for column, column_type in columns.items()
    )
    warn_input(
        f"{table.name}: read {summary[:_MAX_TYPE_SUMMARY_LENGTH]}; "
        "set `input_type` to override this."
    )


def _refine_type(
    column_type: ColumnType, texts: Column, decimal_separator: DecimalSeparator
) -> ColumnType:
    """Choose between the overlapping types BOOL, BITS, INT and REAL, using all `texts`."""
    if column_type is ColumnType.BOOL:
        non_bit_count = len(texts) - texts.map(literals.is_bit).sum()
        if non_bit_count and texts.map(literals.is_bit_string_like).all():
            return ColumnType.BITS
        if non_bit_count <= 1 or not texts.map(is_number).all():
            return ColumnType.BOOL
    elif column_type is ColumnType.REAL:
        has_leading_zero = texts.str.match(r"0\d").any()  # which a number does not have
        if has_leading_zero and texts.map(literals.is_bit_string).mean() >= 0.5:
            return ColumnType.BITS
    else:
        return column_type
    are_integers = all(literals.is_integer(text, decimal_separator) for text in texts)
    return ColumnType.INT if are_integers else ColumnType.REAL


def _parse_column(column: TextColumn, column_type: ColumnType, hex_width: int | None) -> list[Any]:
    """Parse a column that is one of several arguments, or that does not hold bits."""
    if column_type is ColumnType.BITS:
        return column.parse_cells(literals.parse_bit_string)
    if column_type is ColumnType.HEX:
        return literals.pad_hexadecimal(column.parse_cells(literals.parse_hexadecimal), hex_width)
    if column_type is ColumnType.BOOL:
        return column.parse_cells(literals.parse_boolean)
    parse_cell = {
        ColumnType.INT: literals.parse_integer,
        ColumnType.REAL: literals.parse_float,
        ColumnType.REAL_LIST: literals.parse_number_list,
    }[column_type]
    return column.parse_numbers(parse_cell)


def _parse_bit_strings(column: TextColumn) -> list[str]:
    """Parse a column of bit strings, or of single bits such as "true" and "1.0"."""
    if column.cells.map(literals.is_bit).all():
        return _join_bits([column])
    return column.parse_cells(literals.parse_bit_string)


def _parse_undeclared_bit_strings(column: TextColumn) -> list[str]:
    bit_strings = _parse_bit_strings(column)
    if literals.has_lost_leading_zeros(bit_strings):
        raise column.make_error(
            "no bit string starts with 0, so a spreadsheet has probably converted them to numbers; "
            f'{literals.TEXT_FORMAT_HINT} or, if they are correct, set `input_type="bits"`'
        )
    return bit_strings


def _join_bits(columns: Iterable[TextColumn]) -> list[str]:
    """Return one bit string per row, with a bit from each of `columns`."""

    def parse_digit(text: str) -> str:
        return "1" if literals.parse_boolean(text) else "0"

    digit_columns = [column.parse_cells(parse_digit) for column in columns]
    return list(map("".join, zip(*digit_columns)))
