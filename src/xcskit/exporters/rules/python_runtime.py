"""Converts one cell as `Feature` converts a column. Exported Python contains these definitions.

The export also contains the definitions of `xcskit.schema` that they use, which therefore may use
only the standard library. A definition here replaces one of the same name there.
"""

import datetime
import functools
import math
import numbers
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from xcskit.schema.categorical import CategoryType, match_categories
from xcskit.schema.datetime import DAY, MINUTE, SECOND
from xcskit.schema.datetime_parsing import (
    _TIME,
    _TIMESTAMP,
    _parse_time_of_day,
    _parse_utc_offset,
)
from xcskit.schema.number_format import BOOLEAN_LITERALS, is_missing_marker, parse_number
from xcskit.schema.numeric import _DURATION, _convert_number
from xcskit.schema.text import normalize_text, quote_value


class _Cell(NamedTuple):
    """A column of one value, with the interface of `FactorizedColumn` that conversion uses."""

    name: str
    values: list[Any]

    def make_parse_error(self, value_index: int, problem: str, hint: str) -> ValueError:
        value = quote_value(self.values[value_index])
        return ValueError(f"{problem} in column {self.name!r}: {value}; {hint}")


def _make_categorical(column: _Cell, names: Sequence[str | None]) -> str | None:
    return names[0]


def _normalize_cell(value: Any) -> Any:
    """Return None for a null, a built-in number for a number, and otherwise normalized text."""
    if isinstance(value, str):
        return normalize_text(value)
    if value is None or str(value) in ("nan", "NaN", "NaT", "<NA>"):
        return None
    if hasattr(value, "dtype") and value.dtype.kind in "biuf":  # a NumPy scalar
        return value.item()
    return value if isinstance(value, (numbers.Real, Decimal)) else normalize_text(str(value))


def _read_category(
    value: Any, name: str, categories: tuple[str, ...], category_type: CategoryType
) -> str | None:
    """Return the category of `value`, or None if it is missing."""
    value = _normalize_cell(value)
    return None if value is None else _match_category(value, name, categories, category_type)


@functools.lru_cache(maxsize=10_000, typed=True)
def _match_category(
    value: Any, name: str, categories: tuple[str, ...], category_type: CategoryType
) -> Any:
    cell: Any = _Cell(name, [value])
    return match_categories(cell, categories, category_type)


def _read_boolean(value: Any, name: str) -> bool | None:
    """Return the Boolean that `value` represents, or None if it is missing."""
    category = _read_category(value, name, ("True", "False"), "boolean")
    return None if category is None else category == "True"


def _read_number(value: Any, name: str, number_format: Any) -> float | None:
    """Return `value` as a float, with a duration in days; or None if it is missing."""
    if isinstance(value, datetime.timedelta):
        return value / datetime.timedelta(days=1)
    value = _normalize_cell(value)
    if value is None or (isinstance(value, str) and is_missing_marker(value)):
        return None
    cell: Any = _Cell(name, [value])
    unit = ""
    if not isinstance(value, str):
        number = float(value)
    elif number_format.is_binary and value.casefold() in BOOLEAN_LITERALS:
        number = float(BOOLEAN_LITERALS[value.casefold()])
    elif _DURATION.fullmatch(value):
        days, _, *clock = value.split()
        seconds = _read_time(clock[0].lstrip("+"), name) if clock else 0
        number = (int(days) * DAY + round((seconds or 0) * SECOND)) / DAY
    elif parsed := parse_number(value):
        number = _convert_number(cell, 0, parsed, number_format.decimal_separator, number_format)
        unit = parsed.unit
    else:
        raise cell.make_parse_error(0, "invalid number", "correct the cell, or leave it empty")
    if not unit and abs(number) > (number_format.max_bare_value or math.inf):
        raise cell.make_parse_error(0, "missing unit", "add a % sign")
    return number


def _read_time(value: Any, name: str) -> float | None:
    """Return the seconds since midnight, or None if `value` is missing."""
    text = str(_normalize_cell(value))
    if is_missing_marker(text):
        return None
    match = _TIME.fullmatch(text)
    if match is None:
        raise _Cell(name, [text]).make_parse_error(0, "invalid time", "expected one like 14:30")
    return _parse_time_of_day(match) / SECOND


def _read_date(value: Any, name: str, date_format: Any) -> float | None:
    """Return the days since 1970 in UTC, or None if `value` is missing."""
    text = str(_normalize_cell(value))
    if is_missing_marker(text):
        return None
    cell = _Cell(name, [text])
    match = _TIMESTAMP.fullmatch(text)
    midnight = _parse_midnight(match["date"], date_format) if match else None
    if match is None or midnight is None:
        raise cell.make_parse_error(0, "invalid date", "expected one like 2024-12-31")
    utc_offset = _parse_utc_offset(match["zone"])
    if date_format.zone is not None and bool(date_format.zone) == (utc_offset is None):
        hint = f"write every date {'with' if date_format.zone else 'without'} a time zone"
        raise cell.make_parse_error(0, "invalid date", hint)
    days = (midnight - datetime.datetime(1970, 1, 1)).days
    return (days * DAY + _parse_time_of_day(match) - MINUTE * (utc_offset or 0)) / DAY


def _parse_midnight(text: str, date_format: Any) -> datetime.datetime | None:
    """Parse a date in ISO 8601 or in the format of training. Return None if it is in neither."""
    for pattern in ("%Y-%m-%d", "%Y-%m", date_format.format):
        try:
            midnight = datetime.datetime.strptime(text, pattern)
        except ValueError:
            continue
        is_ambiguous = pattern.endswith("%y") and midnight.year > date_format.max_two_digit_year
        return None if is_ambiguous else midnight
    return None
