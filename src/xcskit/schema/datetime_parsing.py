"""Detection and parsing of dates and times that are written as text.

A regular expression splits a timestamp into its date, time of day and zone, since cells of one
column may differ in the last two. pandas parses the dates, with one explicit format per column.
"""

import datetime
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from msgspec.structs import replace

from xcskit._utils.typing import FloatArray
from xcskit.schema.datetime import DATE_FORMATS, DAY, ISO_FORMAT, MINUTE, SECOND, DateFormat
from xcskit.schema.factorize import FactorizedColumn
from xcskit.schema.number_format import is_missing_marker

_TYPE_SAMPLE_SIZE = 1000  # distinct values that are matched against the patterns
_VALIDITY_SAMPLE_SIZE = 50  # matches that are parsed, to distinguish dates from codes
_FORMAT_SAMPLE_SIZE = 5  # dates that are parsed to exclude formats
_MIN_VALID_DATE_FRACTION = 0.8
_MIN_DAY_LIKE_YEAR_COUNT = 15
_LAST_DAYS_OF_MONTH = range(28, 32)
_HOURS_PER_DAY = 24
_MAX_OFFSET_MINUTES = _HOURS_PER_DAY * 60 - 1  # the limit of `datetime.timezone`

_TIME_PATTERN = r"""
    (?P<hours>\d{1,3}) : (?P<minutes>[0-5]\d) (?: : (?P<seconds>[0-5]\d(?:\.\d+)?) )?
    [ ]? (?: (?P<meridiem>[ap]) \.? m \.? )?
"""
_ZONE_PATTERN = r"Z | (?:UTC|GMT) (?:[-+]\d (?::\d\d)?)? | (?:UTC|GMT)? [-+]\d\d (?::?\d\d)?"
_UTC_OFFSET = re.compile(r"(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?")
_TIME = re.compile(_TIME_PATTERN, re.IGNORECASE | re.VERBOSE)
_TIMESTAMP = re.compile(
    r"""
    (?P<weekday> (?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun) (?:day)? \.? ,? [ ] )?
    (?P<date>
        \d{1,4} [-/.] \d\d? [-/.] \d{1,4}        # 2024-12-31 or 31/12/24
        | \d\d? [- ]? [a-z]{3,9} [- ]? \d{2,4}   # 31-Dec-2024
        | [a-z]{3,9} [ ] \d\d? ,? [ ] \d{4}      # Dec 31, 2024
        | (?P<month> \d{4} [-/] \d\d             # 2024-12, 12/2024 or Dec 2024
            | (?: \d\d?[-/] | \d\d\. | [a-z]{3,9}[- ] ) \d{4} )
    )
    """
    rf"(?: (?:,?[ ]|T) {_TIME_PATTERN} [ ]? (?P<zone> {_ZONE_PATTERN} )? )?",
    re.IGNORECASE | re.VERBOSE,
)
_RECENT_YEAR = re.compile(r"(1[89]|20)\d\d")  # 4711-03 is a code, and not a month
_DECIMAL_LITERAL = re.compile(r"[1-9]\d*\.\d+")
_YEAR_MONTH = re.compile(r"\d{4}-\d\d")  # as pandas writes a monthly period


class _Timestamp(NamedTuple):
    """The parts of one distinct value of a column."""

    value_index: int
    date: str
    time_of_day: int  # microseconds since midnight
    utc_offset: int | None  # minutes east of Greenwich
    has_weekday: bool


def is_date_or_time(text: str) -> bool:
    """Return whether `text` has the syntax of a date, a timestamp or a time of day.

    A month such as "Jan 2024" does not count, since it is a common column name.
    """
    match = _TIMESTAMP.fullmatch(text)
    return not match["month"] if match else bool(_TIME.fullmatch(text))


def infer_temporal_type(column: FactorizedColumn) -> Literal["date", "time"] | None:
    """Return "date" or "time" if most of the distinct values of `column` are of that type."""
    sample = map(str, column.values[:_TYPE_SAMPLE_SIZE])
    texts = [text for text in sample if not is_missing_marker(text)]
    dates = [
        match["date"]
        for match in map(_TIMESTAMP.fullmatch, texts)
        if match and (not match["month"] or _RECENT_YEAR.search(match["month"]))
    ]
    are_decimals = all(map(_DECIMAL_LITERAL.fullmatch, dates))  # as 11.2024 is, unlike 09.2024
    if len(dates) > len(texts) / 2 and not are_decimals and _are_valid_dates(dates):
        return "date"
    times = [text for text in texts if _TIME.fullmatch(text)]
    return "time" if len(times) > len(texts) / 2 else None


def parse_times(column: FactorizedColumn) -> FloatArray:
    """Parse `column` as seconds since midnight, of shape (row_count,) and NaN where missing.

    Raises:
        InputError: If a value is not a time, or could be hours and minutes or minutes and seconds.
    """
    texts = list(map(str, column.values))
    has_seconds = any(text.count(":") == 2 for text in texts)
    seconds = []
    for index, text in enumerate(texts):
        match = _TIME.fullmatch(text)
        if match is None:
            if not is_missing_marker(text):
                hint = f"expected a time such as 14:30, so {column.invalid_cell_hint}"
                raise column.make_parse_error(index, "invalid time", hint)
            seconds.append(np.nan)
            continue
        if has_seconds and match["seconds"] is None and int(match["hours"]) > _HOURS_PER_DAY:
            hint = "it could start with hours or minutes, so write it as 0:45:30"
            raise column.make_parse_error(index, "ambiguous time", hint)
        seconds.append(_parse_time_of_day(match) / SECOND)
    return column.expand_to_rows(seconds)


def parse_dates(
    column: FactorizedColumn, stored_format: DateFormat | None
) -> tuple[DateFormat, FloatArray]:
    """Parse a column of dates, each with an optional time and zone.

    Args:
        column: The dates, as strings or as objects that print as dates.
        stored_format: The format from training, or None to infer one.

    Returns:
        The format that was used, and the days since 1970 in UTC, of shape (row_count,) and NaN
        where missing.

    Raises:
        InputError: If a date is invalid or ambiguous, or only some of the dates have a zone.
    """
    timestamps = _split_timestamps(column)
    days = np.full(len(column.values), np.nan)
    if not timestamps:
        return stored_format or DateFormat(), column.expand_to_rows(days)

    value_indices = np.array([timestamp.value_index for timestamp in timestamps])
    date_codes, date_texts = pd.factorize(pd.Index([timestamp.date for timestamp in timestamps]))
    first_value_indices = value_indices[np.unique(date_codes, return_index=True)[1]].tolist()
    format_string, dates = _select_format(column, date_texts, first_value_indices, stored_format)
    date_format = stored_format or DateFormat(
        zone=_infer_zone_name(timestamps),
        has_weekday=any(timestamp.has_weekday for timestamp in timestamps),
    )

    is_late = dates.year > date_format.max_two_digit_year
    if format_string.endswith("%y") and is_late.any():
        hint = "the year could be in either century, so write it with four digits"
        value_index = first_value_indices[is_late.argmax()]
        raise column.make_parse_error(value_index, "ambiguous date", hint)
    if stored_format is None and _could_start_with_year(format_string, dates):
        hint = "it could start with the day or the year, so write it as 2024-12-31"
        raise column.make_parse_error(first_value_indices[0], "ambiguous date", hint)
    for timestamp in timestamps:
        if not date_format.is_zone_compatible(has_zone=timestamp.utc_offset is not None):
            raise date_format.make_zone_error(column, timestamp.value_index)

    midnights = dates.to_numpy("datetime64[us]").view(np.int64)[date_codes]
    utc_times = [
        timestamp.time_of_day - MINUTE * (timestamp.utc_offset or 0) for timestamp in timestamps
    ]
    days[value_indices] = (midnights + utc_times) / DAY
    return replace(date_format, format=format_string), column.expand_to_rows(days)


def _are_valid_dates(date_texts: list[str]) -> bool:
    """Return whether one format parses most texts. Versions and codes have the same syntax."""
    sample = pd.Index(date_texts[:_VALIDITY_SAMPLE_SIZE])
    return any(
        np.mean(_parse_with_format(sample, format_string).notna()) > _MIN_VALID_DATE_FRACTION
        for format_string in DATE_FORMATS
    )


def _could_start_with_year(format_string: str, dates: pd.DatetimeIndex) -> bool:
    """Return whether two-digit years vary like days of the month, and more than the days do."""
    if not (format_string.startswith("%d") and format_string.endswith("%y")):
        return False
    years = np.unique(dates.year % 100)
    are_day_like = len(years) >= _MIN_DAY_LIKE_YEAR_COUNT and years[-1] in _LAST_DAYS_OF_MONTH
    return are_day_like and len(years) > dates.day.nunique()


def _split_timestamps(column: FactorizedColumn) -> list[_Timestamp]:
    """Split each distinct value that is not missing. Among dates, 2024-12 becomes 2024-12-01."""
    texts = {
        index: text
        for index, text in enumerate(map(str, column.values))
        if not is_missing_marker(text)
    }
    has_days = not all(map(_YEAR_MONTH.fullmatch, texts.values()))
    timestamps = []
    for index, text in texts.items():
        is_month = has_days and _YEAR_MONTH.fullmatch(text)
        match = _TIMESTAMP.fullmatch(f"{text}-01" if is_month else text)
        if match is None:
            hint = f"expected a date such as 2024-12-31, so {column.invalid_cell_hint}"
            raise column.make_parse_error(index, "invalid date", hint)
        utc_offset = _parse_utc_offset(match["zone"])
        time_of_day = _parse_time_of_day(match)
        has_weekday = bool(match["weekday"])
        timestamps.append(_Timestamp(index, match["date"], time_of_day, utc_offset, has_weekday))
    return timestamps


def _parse_time_of_day(match: re.Match[str]) -> int:
    """Return the microseconds since midnight in a match of `_TIME` or `_TIMESTAMP`."""
    if match["hours"] is None:
        return 0
    hours = int(match["hours"])
    if match["meridiem"]:
        hours %= 12
        if match["meridiem"].lower() == "p":
            hours += 12
    minutes = hours * 60 + int(match["minutes"])
    return minutes * MINUTE + round(float(match["seconds"] or 0) * SECOND)


def _parse_utc_offset(zone: str | None) -> int | None:
    """Return the minutes east of Greenwich for a zone such as "Z", "GMT+1" or "-03:30"."""
    if zone is None:
        return None
    match = _UTC_OFFSET.search(zone)
    if match is None:  # Z, UTC or GMT
        return 0
    offset = min(int(match["hours"]) * 60 + int(match["minutes"] or 0), _MAX_OFFSET_MINUTES)
    return -offset if match["sign"] == "-" else offset


def _infer_zone_name(timestamps: Sequence[_Timestamp]) -> str:
    """Return the offset of all `timestamps`, "UTC" if it varies, or "" if the first has none."""
    first_offset = timestamps[0].utc_offset
    if first_offset is None:
        return ""
    if any(timestamp.utc_offset != first_offset for timestamp in timestamps):
        return "UTC"
    return str(datetime.timezone(datetime.timedelta(minutes=first_offset)))


def _select_format(
    column: FactorizedColumn,
    date_texts: pd.Index[str],
    value_indices: list[int],
    stored_format: DateFormat | None,
) -> tuple[str, pd.DatetimeIndex]:
    """Return the format that parses all `date_texts`, and the dates.

    ISO 8601 and then `stored_format` take precedence. Other formats must agree on every date.
    `value_indices` locates each text in `column`, for error messages.
    """
    preferred_formats = [ISO_FORMAT, stored_format.format] if stored_format else [ISO_FORMAT]
    for format_string in preferred_formats:
        dates = _parse_with_format(date_texts, format_string)
        if dates.notna().all():
            return format_string, dates

    candidate_formats = [
        format_string
        for format_string in DATE_FORMATS
        if _parse_with_format(date_texts[:_FORMAT_SAMPLE_SIZE], format_string).notna().any()
    ]
    dates_by_format = {
        format_string: _parse_with_format(date_texts, format_string)
        for format_string in candidate_formats or [ISO_FORMAT]
    }
    valid_formats = [
        format_string for format_string, dates in dates_by_format.items() if dates.notna().all()
    ]
    if not valid_formats:
        best_dates = max(
            dates_by_format.values(), key=lambda dates: np.count_nonzero(dates.notna())
        )
        hint = f"expected a valid date in the format of the others, so {column.invalid_cell_hint}"
        value_index = value_indices[best_dates.isna().argmax()]
        raise column.make_parse_error(value_index, "invalid date", hint)

    dates = dates_by_format[valid_formats[0]]
    for format_string in valid_formats[1:]:
        is_different = dates != dates_by_format[format_string]
        if is_different.any():
            hint = "it could start with the day or the month, so write it as 2024-12-31"
            value_index = value_indices[is_different.argmax()]
            raise column.make_parse_error(value_index, "ambiguous date", hint)
    return valid_formats[0], dates


def _parse_with_format(date_texts: pd.Index[str], format_string: str) -> pd.DatetimeIndex:
    """Parse `date_texts`, with NaT for each text that does not match `format_string`."""
    pattern = "%Y-%m-%d" if format_string == ISO_FORMAT else format_string
    dates = pd.to_datetime(date_texts, format=pattern, errors="coerce").as_unit("us")
    return pd.DatetimeIndex(dates.where(dates.year > 0))  # the year 0000 is a placeholder
