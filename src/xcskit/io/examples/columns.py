"""Locating and ordering the input columns of a table of examples.

`rows` is always a chunk of `Table.iter_text_chunks`, less the columns that cannot be inputs.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import pandas as pd

from xcskit._utils.text import format_names
from xcskit._utils.validation import warn_input
from xcskit.exceptions import InputError
from xcskit.io.examples.literals import MIN_MATCH_FRACTION, is_bit, is_bit_string_like
from xcskit.io.pla import Pla
from xcskit.io.table import Table
from xcskit.schema.factorize import Column
from xcskit.schema.id_detection import is_identifier_name
from xcskit.schema.text import strip_text_marker

_MAX_LISTED_NAMES = 20


def list_columns(rows: pd.DataFrame) -> list[int]:
    """Return the index in the table of each column that `rows` has."""
    return list(map(int, rows.columns))


def find_named_columns(table: Table, names: Iterable[str]) -> list[int]:
    """Return the index of each of the input columns `names`.

    Raises:
        InputError: If `table` has no such column, or two names refer to the same one.
    """
    columns = list(map(table.find_column, names))
    for column, count in Counter(columns).items():
        if count > 1:
            name = table.columns[column]
            raise InputError(f"{table.name}: `input` names {name!r} more than once")
    return columns


def is_identifier_column(name: str, cells: Column) -> bool:
    """Return whether a column has distinct `cells` and the `name` of an identifier.

    A column of bits, which may be named key0, counts only if it is named "id".
    """
    if not (is_identifier_name(name) and cells.is_unique):
        return False
    return name.casefold() == "id" or not cells.map(is_bit).all()


def find_candidate_columns(table: Table, rows: pd.DataFrame) -> list[int]:
    """Return the columns of `rows` that are not identifiers."""
    return [
        column
        for column in list_columns(rows)
        if not is_identifier_column(table.columns[column], rows[column])
    ]


def get_non_empty_cells(cells: Column) -> Column:
    """Return the `cells` that are not empty, without a spreadsheet's text markers."""
    return cells[cells != ""].map(strip_text_marker)


def find_bit_columns(table: Table, rows: pd.DataFrame) -> list[int]:
    """Return the only column of bit strings, or else the columns that hold one bit each.

    No column that could be a bit is ever skipped. A warning names the other columns.

    Raises:
        InputError: If the choice is ambiguous, or a column among the bits is empty.
    """
    all_cells = {column: get_non_empty_cells(rows[column]) for column in list_columns(rows)}
    cells_by_column = {column: cells for column, cells in all_cells.items() if not cells.empty}
    if len(cells_by_column) <= 1:
        return list(cells_by_column) or list_columns(rows)[:1]

    binary_columns = []  # of single bits or of bit strings
    single_bit_columns = []
    for column, cells in cells_by_column.items():
        if is_identifier_column(table.columns[column], cells):
            continue
        bit_fraction = cells.map(is_bit).mean()
        bit_string_fraction = cells.map(is_bit_string_like).mean()
        # An invalid cell must not exclude a column of bits. It is reported when it is parsed.
        is_mostly_bits = bit_fraction > 0.5
        if is_mostly_bits or bit_string_fraction > MIN_MATCH_FRACTION:
            binary_columns.append(column)
        if is_mostly_bits and (bit_fraction == 1 or bit_string_fraction < 1):
            single_bit_columns.append(column)

    if not binary_columns or (len(binary_columns) > 1 and binary_columns != single_bit_columns):
        names = format_names(table.columns[column] for column in binary_columns or cells_by_column)
        raise InputError(
            f"{table.name}: the input column is ambiguous; set `input` to one of {names}"
        )
    if len(binary_columns) > 1:
        empty_columns = [column for column in all_cells if column not in cells_by_column]
        _reject_empty_bit_columns(table, binary_columns, empty_columns)
    warn_unused_columns(
        table, [column for column in cells_by_column if column not in binary_columns]
    )
    return binary_columns


def warn_unused_columns(table: Table, columns: Sequence[int]) -> None:
    """Warn that the `columns` of `table`, if there are any, are not read as inputs."""
    if columns:
        names = format_names(table.columns[column] for column in columns)
        warn_input(f"{table.name}: skipped {names} as not part of the input.")


def get_name_stem(name: str) -> str:
    """Return `name` in lower case without its digits, so that x0 and X1 have the same stem."""
    return re.sub(r"\d+", "", name).casefold()


def match_input_names(
    source_name: str, labels: Sequence[str], expected_names: Sequence[str]
) -> list[int] | None:
    """Match the input labels of a file to the names from an earlier file or from training.

    Args:
        source_name: The file's name, for error messages.
        labels: The file's input labels, which are empty if it has none.
        expected_names: The names, in the order in which the function takes its inputs.

    Returns:
        The index into `labels` of each expected name; or None if the inputs go by position,
        because no names match, or because all are numbered variants of one stem.

    Raises:
        InputError: If only some of the names match.
    """
    label_keys = [label.casefold() for label in labels]
    name_keys = [name.casefold() for name in expected_names]
    if len(set(label_keys)) < len(labels):  # case is significant, as in a and A
        label_keys = list(labels)
        name_keys = list(expected_names)
    indices_by_key = {key: index for index, key in enumerate(label_keys)}
    if len(indices_by_key) == len(labels) and sorted(name_keys) == sorted(label_keys):
        return [indices_by_key[key] for key in name_keys] or None

    has_one_stem = len({get_name_stem(key) for key in (*name_keys, *label_keys)}) == 1
    is_single_column = min(len(labels), len(expected_names)) <= 1
    if is_single_column or has_one_stem or set(label_keys).isdisjoint(name_keys):
        return None
    unmatched_name = min(set(label_keys) ^ set(name_keys), default=name_keys[0])
    raise InputError(
        f"{source_name}: the column {unmatched_name!r} is missing or unexpected, since the inputs "
        f"are {format_names(expected_names, _MAX_LISTED_NAMES)}; list extra columns in `ignore` "
        "or, for an input of another width, remove the names"
    )


def sort_input_columns(
    table: Table, columns: Sequence[int], expected_names: Sequence[str], are_named: bool = False
) -> list[int]:
    """Return `columns` in the order of `expected_names`, if `match_input_names` finds one.

    Otherwise they keep their order, if the user chose it (`are_named`) or the header allows it.

    Raises:
        InputError: If the header has as many names, which are neither these nor numbered.
    """
    labels = get_header_labels(table, columns)
    order = match_input_names(table.name, labels, expected_names)
    if order is not None:
        return [columns[index] for index in order]
    has_one_stem = len(set(map(get_name_stem, labels))) == 1
    if len(labels) == len(expected_names) > 1 and not (are_named or has_one_stem):
        raise make_header_error(table, columns, expected_names)
    return list(columns)


def make_header_error(
    table: Table, columns: Sequence[int], expected_names: Sequence[str]
) -> InputError:
    """Return the error for input `columns` whose order is unknown, since they have other names."""
    labels = get_header_labels(table, columns)
    return InputError(
        f"{table.name}: the inputs are {format_names(expected_names, _MAX_LISTED_NAMES)}; got the "
        f"columns {format_names(labels, _MAX_LISTED_NAMES)}. Rename them or, to predict, list "
        "them in that order with `input`"
    )


def sort_pla_bits(pla: Pla, bit_strings: list[str], expected_names: Sequence[str]) -> list[str]:
    """Permute each of the `bit_strings` of `pla` from its own order to that of `expected_names`."""
    order = match_input_names(pla.name, pla.input_names, expected_names)
    if order is None or order == sorted(order):
        return bit_strings
    return ["".join(bits[index] for index in order) for bits in bit_strings]


def get_header_labels(table: Table, columns: Iterable[int]) -> tuple[str, ...]:
    """Return the names of `columns`, or none if `table` has no header."""
    return tuple(table.columns[column] for column in columns) if table.has_header else ()


def _reject_empty_bit_columns(
    table: Table, bit_columns: Sequence[int], empty_columns: Iterable[int]
) -> None:
    """Raise InputError for an empty column that is between the bits, or is named like one."""
    stems = {get_name_stem(table.columns[column]) for column in bit_columns}
    for column in empty_columns:
        name = table.columns[column]
        if bit_columns[0] < column < bit_columns[-1] or get_name_stem(name) in stems:
            raise InputError(
                f"{table.name}: the column {name!r} is empty, but seems to be a bit of the input; "
                "fill it, or list it in `ignore`"
            )
