"""The representation of dates, as days since 1970, and of times, as seconds since midnight."""

import datetime

import msgspec
import numpy as np
import pandas as pd
from msgspec.structs import replace

from xcskit._utils.typing import FloatArray
from xcskit.exceptions import InputError
from xcskit.schema.factorize import Column, FactorizedColumn
from xcskit.schema.text import quote_value

# Durations in microseconds.
MILLISECOND = 1000
SECOND = 1000 * MILLISECOND
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
MICROSECONDS_PER_UNIT = {"date": DAY, "time": SECOND}  # by the feature's `value_type`

ISO_FORMAT = "ISO8601"
DAY_FORMATS = (
    *("%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y", "%Y/%m/%d"),
    *("%m-%d-%Y", "%d-%m-%Y", "%m-%d-%y", "%d-%m-%y", "%Y-%m-%d"),
    *("%d.%m.%Y", "%d.%m.%y", "%Y.%m.%d"),
    *("%d-%b-%Y", "%d-%b-%y", "%d %b %Y", "%d %B %Y", "%d%b%Y"),
    *("%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y"),
)
# A month represents its first day.
MONTH_FORMATS = ("%Y-%m", "%Y/%m", "%m/%Y", "%m-%Y", "%m.%Y", "%b %Y", "%B %Y", "%b-%Y")
DATE_FORMATS = (ISO_FORMAT, *DAY_FORMATS, *MONTH_FORMATS)

_EPOCH_YEAR = 1970
_DAYS_PER_YEAR = 365.25
_TWO_DIGIT_YEAR_MARGIN = 10  # years after the last training date
_LAST_UNAMBIGUOUS_YEAR = 1999  # a two-digit year that parses as 19xx is always accepted


class DateFormat(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How a column's dates were written in training.

    Attributes:
        format: One of `DATE_FORMATS`. It covers the date, but not the time of day.
        zone: The name of the time zone, or "" if the dates had none. None accepts dates with and
            without a zone, and reads the latter as UTC.
        max_two_digit_year: A two-digit year that parses as a later year is rejected, since it
            could be in either century.
        has_weekday: Whether the name of a weekday preceded any date, as in "Sun, 16 Apr 2023".
    """

    format: str = ISO_FORMAT
    zone: str | None = ""
    max_two_digit_year: int = 2035
    has_weekday: bool = False

    def __post_init__(self) -> None:
        if self.format not in DATE_FORMATS:
            raise InputError(
                "format must be a supported date format, such as 'ISO8601' or '%d/%m/%Y'; "
                f"got {quote_value(self.format)}"
            )
        if self.zone:
            try:
                pd.Timestamp(0, tz=self.zone)
            except KeyError, ValueError, OSError:
                raise InputError(
                    "zone must be a time zone, such as 'Asia/Tokyo' or 'UTC+09:00'; "
                    f"got {quote_value(self.zone)}"
                ) from None

    def is_zone_compatible(self, has_zone: bool) -> bool:
        """Return whether the column accepts dates with a time zone, or dates without one."""
        return self.zone is None or bool(self.zone) == has_zone

    def make_zone_error(self, column: FactorizedColumn, value_index: int) -> InputError:
        """Return the error for the value of `column` that fails `is_zone_compatible`."""
        if self.zone:
            hint = "write every date with a time zone"
            return column.make_parse_error(value_index, "missing time zone", hint)
        hint = "write every date without a time zone"
        return column.make_parse_error(value_index, "unexpected time zone", hint)

    def format_date(self, days: float) -> str:
        """Format `days` since 1970 to the microsecond, with the zone's offset if there is one."""
        timestamp = np.datetime64(round(days * DAY), "us")
        if self.zone:
            return str(pd.Timestamp(timestamp, tz="UTC").tz_convert(self.zone))
        text = str(timestamp).replace("T", " ")
        return text.removesuffix("000").removesuffix(".000").removesuffix(" 00:00:00")

    def restrict_two_digit_years(self, last_day: float) -> DateFormat:
        """Return a copy that rejects two-digit years long after `last_day`, in days since 1970."""
        last_year = _EPOCH_YEAR + int(last_day / _DAYS_PER_YEAR)
        max_year = min(last_year + _TWO_DIGIT_YEAR_MARGIN, self.max_two_digit_year)
        return replace(self, max_two_digit_year=max(_LAST_UNAMBIGUOUS_YEAR, max_year))


def format_time(seconds: float) -> str:
    """Format `seconds` since midnight to the microsecond.

    >>> format_time(3600 * 14.5), format_time(0.25)
    ('14:30:00', '00:00:00.25')
    """
    total_minutes, microseconds = divmod(round(seconds * SECOND), MINUTE)
    hours, minutes = divmod(total_minutes, 60)
    return f"{hours:02}:{minutes:02}:{microseconds / SECOND:09.6f}".rstrip("0").rstrip(".")


def round_timestamp_in_gap(low: float, high: float, value_type: str) -> float:
    """Choose a threshold between two dates or times that prints briefly and exactly.

    Args:
        low: The lower end of the gap, in days for dates and in seconds for times.
        high: The upper end, which is excluded.
        value_type: "date" or "time".

    Returns:
        The midpoint, rounded to the coarsest unit that keeps it in the middle half of the gap; or
        `low` if no unit does.
    """
    scale = MICROSECONDS_PER_UNIT[value_type]
    start = round(low * scale)
    end = round(high * scale)
    for unit in (DAY, HOUR, MINUTE, SECOND, MILLISECOND, 1):
        midpoint = (start + end + unit) // (2 * unit) * unit
        is_central = abs(2 * midpoint - start - end) <= (end - start) / 2
        if is_central and low <= midpoint / scale < high:
            return midpoint / scale
    return low


def convert_timestamps(
    name: str, column: Column, stored_format: DateFormat | None
) -> tuple[DateFormat, FloatArray]:
    """Convert a column with a datetime dtype to days since 1970.

    Args:
        name: The column's name, for error messages.
        column: The timestamps.
        stored_format: The format from training, or None to infer one.

    Returns:
        The format, and the days, of shape (row_count,) and NaN for a null.

    Raises:
        InputError: If only one of `column` and `stored_format` has a time zone, or a timestamp is
            out of range.
    """
    timestamps = pd.DatetimeIndex(column)
    is_missing = timestamps.isna()
    has_zone = timestamps.tz is not None
    if stored_format and not stored_format.is_zone_compatible(has_zone) and not is_missing.all():
        raise stored_format.make_zone_error(FactorizedColumn.from_column(name, column), 0)
    try:
        microseconds = timestamps.as_unit("us").to_numpy("datetime64[us]").view(np.int64)
    except (pd.errors.OutOfBoundsDatetime, OverflowError) as error:
        raise InputError(f"column {name!r} has a date that is out of range: {error}") from None
    days = np.where(is_missing, np.nan, microseconds / DAY)
    return stored_format or DateFormat(zone=_get_zone_name(timestamps.tz)), days


def _get_zone_name(zone: datetime.tzinfo | None) -> str:
    """Return the IANA name of `zone`, or else its fixed offset; or "" for None."""
    if zone is None:
        return ""
    iana_name = getattr(zone, "key", None) or getattr(zone, "zone", None)  # zoneinfo, then pytz
    if iana_name:
        return iana_name
    offset = zone.utcoffset(None)
    return "UTC" if offset is None else str(datetime.timezone(offset))
