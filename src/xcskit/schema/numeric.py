"""Detection of numeric columns, and their conversion to floats."""

import math
import numbers
import re
from collections.abc import Sequence
from decimal import Decimal

import msgspec
import numpy as np
import pandas as pd
from msgspec.structs import replace

from xcskit._utils.typing import FloatArray
from xcskit.exceptions import InputError
from xcskit.schema.factorize import Column, FactorizedColumn
from xcskit.schema.number_format import (
    BOOLEAN_LITERALS,
    DecimalSeparator,
    ParsedNumber,
    choose_decimal_separator,
    infer_decimal_separator,
    is_missing_marker,
    is_word_unit,
    parse_number,
)

MAX_EXACT_INTEGER = 2**53  # above this, consecutive integers round to the same float
LEDGER_UNIT = "CR/DR"  # each number has one of the suffixes of `_LEDGER_SIGNS`

_LEDGER_SIGNS = {"CR": 1, "DR": -1}  # credit and debit
_MASKED_CODE = re.compile(r"\d+x{2,}|\d{4,}x", re.IGNORECASE)  # such as 100xx and 1002x
_SECONDS_PER_DAY = 86_400
_MIN_DISTINCT_NUMBERS = 8  # fewer numbers beside a word may be categories, as in 2, 4, more
_MIN_NUMBERS_PER_INVALID_VALUE = 5
_MAGNITUDE_SUFFIXES = ("k", "K", "M", "B", "G", "bn", "mn", "million")
_DURATION = re.compile(r"-?\d+ days?( [-+]?\d\d:\d\d:\d\d(\.\d+)?)?")  # as pandas writes one
_FLOAT_LINES = re.compile(r"[-+.0-9eE\n]*")
_UNAMBIGUOUS_FRACTION = re.compile(r"\.\d(\d|\d{3,})?$", re.MULTILINE)  # not of three digits

# A number parsed from text; a float, which is NaN if the cell is missing; or None if invalid.
type _ParsedCell = ParsedNumber | float | None


class NumberFormat(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How a column's numbers were written in training, which disambiguates later values.

    Attributes:
        decimal_separator: The separator, if the training data determined it.
        unit: The unit or currency, such as "%", "$" or "kg"; or `LEDGER_UNIT`.
        percent_scale: The value of "1%", or None if the column's scale leaves that ambiguous.
        max_bare_value: In a column of percentages, the largest magnitude that is accepted with no
            % sign, since 50 could mean 50%.
        is_binary: Whether the column held only 0 and 1, so that it accepts Booleans too.
    """

    decimal_separator: DecimalSeparator = ""
    unit: str = ""
    percent_scale: float | None = 0.01
    max_bare_value: float | None = None
    is_binary: bool = False


def has_numeric_dtype(column: Column) -> bool:
    """Return whether the dtype of `column` is an integer, a float or a duration.

    Raises:
        InputError: If the dtype is complex.
    """
    if column.dtype.kind == "c":
        # scikit-learn's estimator checks require the first four words.
        raise InputError(
            f"Complex data not supported: column {column.name!r} has dtype {column.dtype}"
        )
    return column.dtype.kind in "iufm"


def convert_to_floats(column: Column) -> FloatArray:
    """Convert a `column` of numeric dtype to floats, with durations in days and nulls as NaN."""
    if column.dtype.kind == "m":
        column = column.dt.total_seconds() / _SECONDS_PER_DAY
    return column.to_numpy(np.float64, na_value=np.nan)


def infer_number_format(
    values: FloatArray, unit: str = "", decimal_separator: DecimalSeparator = ""
) -> NumberFormat:
    """Return the format of a column from its converted `values`, its unit and its separator."""
    max_magnitude = float(np.abs(values[np.isfinite(values)]).max(initial=0))
    if unit == "%":
        max_bare_value = float(max(1, math.ceil(max_magnitude)))
        return NumberFormat(decimal_separator, unit, max_bare_value=max_bare_value)
    is_binary = max_magnitude == 1 and bool(np.isin(values[~np.isnan(values)], (0, 1)).all())
    percent_scale = 0.01 if max_magnitude <= 1 else None
    return NumberFormat(decimal_separator, unit, percent_scale, is_binary=is_binary)


def try_parse_numbers(
    column: FactorizedColumn, decimal_separator: DecimalSeparator = ""
) -> tuple[NumberFormat, FloatArray] | None:
    """Parse a column of unknown type, if it is numeric.

    Args:
        column: A column of strings or of mixed objects.
        decimal_separator: The separator of the column's file.

    Returns:
        The inferred format and the values, of shape (row_count,); or None if the column is text.

    Raises:
        InputError: If the column is mostly numeric, but a value is invalid or ambiguous.
    """
    values = _try_parse_float_literals(column, decimal_separator)
    if values is not None:
        return infer_number_format(values), values

    cells = _parse_cells(column, accepts_booleans=False)
    unit = _infer_unit(cells)
    if not _is_mostly_numeric(column, cells, unit):
        return None
    max_bare_value = _compute_max_bare_value(cells) if unit == "%" else None
    initial_format = NumberFormat(decimal_separator, unit, max_bare_value=max_bare_value)
    number_format, values = _convert_cells(column, cells, initial_format)
    if unit.isalpha() or unit == LEDGER_UNIT:
        _require_unit(column, cells, unit)
    return infer_number_format(values, unit, number_format.decimal_separator), values


def parse_numbers(
    column: FactorizedColumn, number_format: NumberFormat
) -> tuple[NumberFormat, FloatArray]:
    """Parse a `column` that must be numeric.

    Returns:
        `number_format` with the decimal separator that the column determines, and the values, of
        shape (row_count,).

    Raises:
        InputError: If a value is invalid, is ambiguous or has another unit.
    """
    if not number_format.max_bare_value:
        values = _try_parse_float_literals(column, number_format.decimal_separator)
        if values is not None:
            return number_format, values
    cells = _parse_cells(column, accepts_booleans=number_format.is_binary)
    return _convert_cells(column, cells, number_format)


def has_integer_collisions(column: Column, values: FloatArray) -> bool:
    """Return whether distinct integers of `column` were rounded to the same float in `values`."""
    is_large = np.isfinite(values) & (abs(values) >= MAX_EXACT_INTEGER)
    if column.dtype.kind == "f" or not is_large.any():
        return False
    literals = {str(cell).strip() for cell in column[is_large].unique()}
    are_integers = all(literal[1:].isdigit() for literal in literals)  # after an optional sign
    return are_integers and len(np.unique(values[is_large])) < len(literals)


def _try_parse_float_literals(
    column: FactorizedColumn, decimal_separator: DecimalSeparator
) -> FloatArray | None:
    """Parse strings such as 12 and -0.5e3 quickly, unless a point could group thousands."""
    try:
        text = "\n".join(column.values)
    except TypeError:  # a value is not a string
        return None
    is_unambiguous = (
        "." not in text or decimal_separator == "." or _UNAMBIGUOUS_FRACTION.search(text)
    )
    if not (is_unambiguous and _FLOAT_LINES.fullmatch(text)):
        return None
    try:
        return column.expand_to_rows([float(literal or "nan") for literal in column.values])
    except ValueError:
        return None


def _parse_cells(column: FactorizedColumn, accepts_booleans: bool) -> list[_ParsedCell]:
    """Parse each distinct value of `column`."""
    cells = []
    for index, value in enumerate(column.values):
        try:
            cells.append(_parse_cell(value, accepts_booleans))
        except (ValueError, OverflowError) as error:  # such as a duration beyond pandas' range
            raise column.make_parse_error(index, "invalid number", str(error)) from None
    return cells


def _parse_cell(value: object, accepts_booleans: bool) -> _ParsedCell:
    if isinstance(value, bool | np.bool_):
        return float(value) if accepts_booleans else None
    if isinstance(value, int):
        return float(Decimal(value))  # infinite, where float(value) would overflow
    if isinstance(value, numbers.Real | Decimal):
        return float(value)
    if isinstance(value, pd.Timedelta):
        return value / pd.Timedelta(days=1)
    text = str(value)
    if _DURATION.fullmatch(text):
        return pd.Timedelta(text) / pd.Timedelta(days=1)
    if accepts_booleans and text.casefold() in BOOLEAN_LITERALS:
        return float(BOOLEAN_LITERALS[text.casefold()])
    return np.nan if is_missing_marker(text) else parse_number(text)


def _is_present(cell: _ParsedCell) -> bool:
    return not (isinstance(cell, float) and math.isnan(cell))


def _get_unit(cell: _ParsedCell) -> str:
    return cell.unit if isinstance(cell, ParsedNumber) else ""


def _has_unit(cell: _ParsedCell, unit: str) -> bool:
    if unit == LEDGER_UNIT:
        return _get_unit(cell).upper() in _LEDGER_SIGNS
    return _get_unit(cell) == unit


def _is_masked_code(cell: _ParsedCell) -> bool:
    return isinstance(cell, ParsedNumber) and bool(_MASKED_CODE.fullmatch(cell.digits + cell.unit))


def _infer_unit(cells: Sequence[_ParsedCell]) -> str:
    """Return the most frequent unit.

    An alphabetic unit must be on at least half of the cells, and must be neither a magnitude nor
    the end of a code: 1st and 2nd, 4G, 1.2K and 021xx have no unit.
    """
    units = pd.Series([unit for unit in map(_get_unit, cells) if unit])
    if units.empty:
        return ""
    if _LEDGER_SIGNS.keys() <= set(map(str.upper, units.unique())):
        return LEDGER_UNIT
    unit = str(units.mode()[0])
    if not is_word_unit(unit):
        return unit
    present_count = sum(map(_is_present, cells))
    if sum(map(_is_masked_code, cells)) > present_count / 2:
        return ""
    is_frequent = (units == unit).sum() >= max(_MIN_DISTINCT_NUMBERS, present_count / 2)
    return unit if is_frequent and unit not in _MAGNITUDE_SUFFIXES else ""


def _is_mostly_numeric(column: FactorizedColumn, cells: Sequence[_ParsedCell], unit: str) -> bool:
    """Return whether so few values are invalid that they are errors, and not categories."""
    is_present = np.array([_is_present(cell) for cell in cells])
    is_valid = is_present & [
        cell is not None and (_has_unit(cell, "") or _has_unit(cell, unit)) for cell in cells
    ]
    valid_count = is_valid.sum()
    invalid_count = is_present.sum() - valid_count
    if invalid_count == 0:
        return bool(valid_count)
    min_valid_count = max(_MIN_DISTINCT_NUMBERS, _MIN_NUMBERS_PER_INVALID_VALUE * invalid_count)
    row_counts = column.count_values()
    are_most_rows_valid = row_counts[is_valid].sum() > row_counts[is_present].sum() / 2
    return bool(valid_count >= min_valid_count and are_most_rows_valid)


def _compute_max_bare_value(cells: Sequence[_ParsedCell]) -> float:
    """Return the largest percentage as a fraction, rounded up to a positive integer."""
    percentages = [
        cell.get_value(".") or 0
        for cell in cells
        if isinstance(cell, ParsedNumber) and cell.unit == "%"
    ]
    return float(Decimal(max(1, math.ceil(max(percentages) / 100))))


def _require_unit(column: FactorizedColumn, cells: Sequence[_ParsedCell], unit: str) -> None:
    """Raise InputError if a number other than zero is written with no unit."""
    for index, cell in enumerate(cells):
        if isinstance(cell, ParsedNumber) and cell.point_value and not cell.unit:
            hint = f"write every number with the unit {unit!r}"
            raise column.make_parse_error(index, "missing unit", hint)


def _convert_cells(
    column: FactorizedColumn, cells: Sequence[_ParsedCell], number_format: NumberFormat
) -> tuple[NumberFormat, FloatArray]:
    """Convert with the decimal separator of `cells`, or else with that of `number_format`."""
    parsed_numbers = [cell for cell in cells if isinstance(cell, ParsedNumber)]
    stored_separator = number_format.decimal_separator
    separator = choose_decimal_separator(infer_decimal_separator(parsed_numbers), stored_separator)
    max_bare_value = number_format.max_bare_value

    values = []
    for index, cell in enumerate(cells):
        if cell is None:
            raise column.make_parse_error(index, "invalid number", column.invalid_cell_hint)
        if isinstance(cell, ParsedNumber):
            value = _convert_number(column, index, cell, separator, number_format)
        else:
            value = cell
        if max_bare_value and not _get_unit(cell) and abs(value) > max_bare_value:
            hint = "the column holds percentages, so add a % sign"
            raise column.make_parse_error(index, "missing unit", hint)
        values.append(value)

    # A decimal point implies nothing about the commas of another file, unless commas occur here.
    determines_commas = separator == "," or (
        separator == "." and any("," in number.digits for number in parsed_numbers)
    )
    if not determines_commas:
        separator = "" if stored_separator == "?" else stored_separator
    return replace(number_format, decimal_separator=separator), column.expand_to_rows(values)


def _convert_number(
    column: FactorizedColumn,
    value_index: int,
    number: ParsedNumber,
    decimal_separator: DecimalSeparator,
    number_format: NumberFormat,
) -> float:
    """Return `number` as a float, after checking its unit against `number_format`."""
    value = number.get_value(decimal_separator)
    if value is None:
        symbol = "comma" if "," in number.digits else "dot"
        raise column.make_parse_error(
            value_index,
            "ambiguous decimal separator",
            f"the {symbol} could separate thousands or decimals, so set `decimal` to '.' or ',' "
            "when reading the file",
        )
    if number.unit == "%" and number_format.percent_scale:
        return float(value * Decimal(str(number_format.percent_scale)))
    if number.unit in ("", number_format.unit):
        return float(value)
    if number_format.unit == LEDGER_UNIT and _has_unit(number, LEDGER_UNIT):
        return float(value * _LEDGER_SIGNS[number.unit.upper()])
    is_currency = number.unit != "%" and not is_word_unit(number.unit)
    if is_currency and not number_format.unit:
        return float(value)
    expected_unit = f"the unit {number_format.unit!r}" if number_format.unit else "no unit"
    hint = f"write every number with {expected_unit}"
    raise column.make_parse_error(value_index, "inconsistent unit", hint)
