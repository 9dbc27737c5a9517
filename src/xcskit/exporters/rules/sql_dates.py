"""Converts dates to days since 1970, and times to seconds, in SQL.

A value is read from its text, since databases differ in their date types and functions. All of
them write a DATE, a TIME or a TIMESTAMP in ISO 8601.
"""

import itertools
import re
from collections.abc import Iterator

from xcskit.exporters.rules.base import Branch
from xcskit.exporters.rules.conversion import FOLDED_WHITESPACE, make_conversion_error
from xcskit.exporters.rules.sql_column import SqlColumn
from xcskit.exporters.rules.sql_dialect import (
    format_case,
    format_double,
    format_replacements,
    quote_string,
)
from xcskit.schema.datetime import DAY, HOUR, ISO_FORMAT, MINUTE, SECOND

_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_WEEKDAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
# The widths of each field. A month's name has been replaced by two digits.
_FIELD_WIDTHS = {"%Y": (4,), "%y": (2,), "%m": (2, 1), "%d": (2, 1), "%b": (2,), "%B": (2,)}
_ISO_DATE_LENGTH = 10
_OFFSET_LENGTH = len("+01:00")
_MAX_TEXT_LENGTH = 99
_FIRST_YEAR_OF_1900S = 69  # as `strptime` reads two digits
_DAYS_FROM_YEAR_ZERO = 719_469  # from 29 February of the year 0 to 1970


def convert_time(column: SqlColumn) -> str:
    """Add the steps that convert a `column` of times, and return the name of the last."""
    text = format_replacements(_format_lowercase_text(column), [(" ", "")])
    microseconds = _convert_time_of_day(column, column.add_text_step(text))
    return column.add_step(f"({microseconds}) / {format_double(SECOND)}")


def convert_date(column: SqlColumn) -> str:
    """Add the steps that convert a `column` of dates, and return the name of the last.

    Raises:
        InputError: If the feature's format has a field other than a year, a month and a day.
    """
    text = _convert_to_iso_date(column)
    if column.feature.date_format.zone == "":
        clock = _format_substring(text, _ISO_DATE_LENGTH + 1)
        offset = "0"
    else:
        text = column.add_step(_normalize_offset(column, text))
        clock_length = f"LENGTH({text}) - {_ISO_DATE_LENGTH + _OFFSET_LENGTH}"
        clock = _format_substring(text, _ISO_DATE_LENGTH + 1, clock_length)
        offset = _format_offset(text)
    clock = format_case([(f"LENGTH({clock}) > 0", clock)], "'0:00'")
    time_of_day = _convert_time_of_day(column, clock)
    microseconds = f"({_format_days(column, text)}) * {DAY} + ({time_of_day}) - {offset}"
    return column.add_step(f"({microseconds}) / {format_double(DAY)}")


def _format_substring(text: str, start: int | str, length: int | str = _MAX_TEXT_LENGTH) -> str:
    return f"SUBSTRING({text}, {start}, {length})"


def _format_field(text: str, start: int | str, length: int) -> str:
    return f"CAST({_format_substring(text, start, length)} AS DOUBLE)"


def _format_text_error(column: SqlColumn, problem: str) -> str:
    return column.dialect.text_cast.format(column.format_error(problem))


def _format_lowercase_text(column: SqlColumn) -> str:
    spaces = column.list_seen_characters([*FOLDED_WHITESPACE, "\N{NARROW NO-BREAK SPACE}"])
    replacements = [*dict.fromkeys([*spaces, ", "], " ").items(), ("  ", " "), (".m.", "m")]
    return format_replacements(f"LOWER({column.text})", replacements)


def _convert_to_iso_date(column: SqlColumn) -> str:
    """Add steps that give a text such as 2024-12-318:30pm+01: a date, and the rest unspaced."""
    stored_format = column.feature.date_format.format
    replacements = []
    if column.feature.date_format.has_weekday:
        for length in (None, 3):
            replacements += [(name[:length], "") for name in _WEEKDAY_NAMES]
    if "%b" in stored_format.lower():
        for length in (None, 3):
            for number, name in enumerate(_MONTH_NAMES, 1):
                replacements.append((name[:length], f"{number:02}"))
    replacements += [("utc", "z"), ("gmt", "z"), ("z+", "+"), ("z-", "-"), ("t", " ")]
    numeric_text = column.add_text_step(_format_lowercase_text(column), replacements)
    text = f"(TRIM({numeric_text}) || ' ')"

    # As in `predict`, ISO 8601 is always accepted, and a month may stand among its dates.
    other_format = "%Y-%m" if stored_format == ISO_FORMAT else stored_format.replace(",", "")
    branches = [
        branch
        for date_format in ("%Y-%m-%d", other_format)
        for branch in _iter_layout_branches(column, text, date_format)
    ]
    iso_text = format_case(branches, _format_text_error(column, "invalid date"))
    return column.add_step(format_replacements(iso_text, [(" ", "")]))


def _iter_layout_branches(column: SqlColumn, text: str, date_format: str) -> Iterator[Branch]:
    """Yield a test and a conversion to ISO 8601 for each combination of the fields' widths."""
    tokens = re.findall("%.|.", date_format)
    if any(token.startswith("%") and token not in _FIELD_WIDTHS for token in tokens):
        raise make_conversion_error(column.feature, date_format, "SQL")
    for widths in itertools.product(*(_FIELD_WIDTHS.get(token, (1,)) for token in tokens)):
        pattern = ""
        fields = {"%d": "'01'"}
        for token, width in zip(tokens, widths):
            field = _format_substring(text, len(pattern) + 1, width)
            fields[token] = f"'0' || {field}" if width == 1 else field
            pattern += "_" * width if token in _FIELD_WIDTHS else token
        year = fields.get("%Y") or _format_full_year(fields["%y"])
        month = fields.get("%m") or fields.get("%b") or fields["%B"]
        remainder = _format_substring(text, len(pattern) + 1)
        iso_text = f"{year} || '-' || {month} || '-' || {fields['%d']} || {remainder}"
        yield f"{text} LIKE {quote_string(f'{pattern} %')}", iso_text


def _format_full_year(digits: str) -> str:
    century = format_case([(f"{digits} < '{_FIRST_YEAR_OF_1900S}'", "'20'")], "'19'")
    return f"{century} || {digits}"


def _normalize_offset(column: SqlColumn, text: str) -> str:
    """Return `text` with its time zone in the form +01:00."""

    def format_branch(pattern: str, index: int, insertion: str, suffix: str = "") -> Branch:
        """Match an offset like `pattern`, insert at its `index`, and append `suffix`."""
        prefix_length = f"LENGTH({text}) - {len(pattern) - index}"
        prefix = _format_substring(text, 1, prefix_length)
        remainder = _format_substring(text, f"{prefix_length} + 1")
        is_match = f"{text} LIKE '%:%+{pattern}' OR {text} LIKE '%:%-{pattern}'"
        return is_match, f"{prefix} || '{insertion}' || {remainder} || '{suffix}'"

    branches = [
        (f"{text} LIKE '%z'", format_replacements(text, [("z", "+00:00")])),
        format_branch("__:__", 0, ""),
        format_branch("_:__", 0, "0"),
        format_branch("____", 2, ":"),
        format_branch("__", 0, "", ":00"),
        format_branch("_", 0, "0", ":00"),
    ]
    if column.feature.date_format.zone is None:
        return format_case(branches, f"{text} || '+00:00'")
    return format_case(branches, _format_text_error(column, "missing time zone"))


def _format_offset(text: str) -> str:
    """Return the microseconds of the offset at the end of `text`."""
    hours = _format_field(text, f"LENGTH({text}) - 4", 2)
    minutes = _format_field(text, f"LENGTH({text}) - 1", 2)
    sign = format_case([(f"{text} LIKE '%-__:__'", "-1")], "1")
    return f"{sign} * ({hours} * {HOUR} + {minutes} * {MINUTE})"


def _format_days(column: SqlColumn, text: str) -> str:
    """Return the days since 1970 of the ISO 8601 date at the start of `text`."""
    month = _format_field(text, 6, 2)
    day = _format_field(text, 9, 2)
    # Years start in March, so that a leap day is the last. SQLite may lack FLOOR, but has ROUND.
    is_early = f"{month} < 3"
    year = f"({_format_field(text, 1, 4)} - {format_case([(is_early, '1')], '0')})"
    month_index = f"({month} + {format_case([(is_early, '9')], '-3')})"
    leap_days = " + ".join(
        f"{sign} * ROUND(({year} - {(period - 1) / 2}) / {period})"
        for sign, period in ((1, 4), (-1, 100), (1, 400))
    )
    day_of_year = f"ROUND(30.6 * {month_index}) + {day}"
    days = f"365 * {year} + {leap_days} + {day_of_year} - {_DAYS_FROM_YEAR_ZERO}"
    is_valid = f"{month} BETWEEN 1 AND 12 AND {day} BETWEEN 1 AND 31"
    return format_case([(is_valid, days)], column.format_error("invalid date"))


def _convert_time_of_day(column: SqlColumn, text: str) -> str:
    """Add a step that pads `text` to hhh:mm, and return the expression for its microseconds."""
    error = _format_text_error(column, "invalid time")
    branches = [
        (f"{text} LIKE '%+%' OR {text} LIKE '%-%' OR {text} LIKE '%z'", error),
        *((f"{text} LIKE '{'_' * n}:__%'", f"'{'0' * (3 - n)}' || {text}") for n in (1, 2, 3)),
    ]
    clock = column.add_step(format_case(branches, error))

    hours = _format_field(clock, 1, 3)
    meridiem_shift = format_case(
        [
            (f"{clock} LIKE '%am' AND {hours} >= 12", "-12"),
            (f"{clock} LIKE '%pm' AND {hours} < 12", "12"),
        ],
        "0",
    )
    digits = format_replacements(clock, [("am", ""), ("pm", "")])
    seconds = format_case(
        [
            (f"{digits} LIKE '___:__'", "0"),
            (
                f"{digits} LIKE '___:__:%'",
                column.format_checked_double(_format_substring(digits, 8)),
            ),
        ],
        column.format_error("invalid time"),
    )
    minutes = _format_field(clock, 5, 2)
    minute_part = f"({hours} + {meridiem_shift}) * {HOUR} + {minutes} * {MINUTE}"
    return f"{minute_part} + ROUND({seconds} * {SECOND})"
