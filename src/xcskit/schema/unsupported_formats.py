"""Detection of amounts and dates that no parser reads, and that would otherwise be categories.

As categories they would lose their order, and would be excluded as identifiers if all distinct.
"""

import re
from collections import Counter

from xcskit.schema.factorize import FactorizedColumn
from xcskit.schema.number_format import CURRENCY_SYMBOLS, is_missing_marker, parse_number

# A column has too many values for categories if it has the minimum, and reaches either maximum.
_MIN_DISTINCT_COUNT = 10
_MAX_CATEGORY_COUNT = 100
_MAX_DISTINCT_FRACTION = 0.2  # of the rows

_SAMPLE_SIZE = 200
_MAX_CELL_LENGTH = 70
_MIN_MATCHING_FRACTION = 0.8
_MAX_AFFIX_COUNT = 8  # more, as in street addresses, are not units

_YEAR = r"(?:1[89]|20)\d\d"
_WORD = r"[^\W\d_]+\.?"
_MONTH = (
    r"(?:(?:jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec)\.?"
    r"|january|february|march|april|june|july|august|september|october|november|december)"
)
_DAY = r"[0-3]?\d"
_DATE = re.compile(
    rf"""
    (?: {_WORD} ,? [ ] )?  # a weekday
    (?: {_YEAR} [-/.年년] [ ]? (?:[01]?\d|{_MONTH}) (?: [-/.月월] [ ]? {_DAY} [.日일]? | [月월] )
      | {_YEAR} [_: ] [01]\d [_: ] [0-3]\d
      | {_DAY} [-/._ ] [ ]? {_DAY} [-/._ ] [ ]? {_YEAR} \.?
      | {_DAY} / {_DAY} / \d\d | [01]\d / \d\d | {_DAY} {_MONTH} {_YEAR}
      | {_DAY} (?:st|nd|rd|th|er|\.)? [- /] (?:{_WORD} [- /]){{1,3}} {_YEAR}
      | {_DAY} (?:st|nd|rd|th)? [- /] {_MONTH} (?: ,? [- /] \d\d (?:\d\d)? )?
      | {_MONTH} [- /]? '? \d{{1,4}} (?:st|nd|rd|th)? (?: ,? [- /] {_YEAR} )?
      | {_YEAR} [- ]? (?: [qwm] \d\d? | {_MONTH} ) | q[1-4] [- /]? {_YEAR}
      | {_YEAR} [01]\d [0-3]\d (?=[T ]\d)
      | \d\d? [:h] [0-5]\d (?::[0-5]\d)?
    )
    (?: [T ,:_+Z] .* )?  # a time and a zone
    """,
    re.IGNORECASE | re.VERBOSE,
)
_AMOUNT = re.compile(r"(?P<prefix>\D{0,8}?)(?P<digits>\d(?:[\d.,' ]*\d)?)(?P<suffix>\D{0,14}[23]?)")
_AMOUNT_SYMBOLS = frozenset(CURRENCY_SYMBOLS + "%°<>≤≥~¢")
_MAGNITUDE_OR_UNIT = re.compile(r"[kKMB]|bn|mn|[kmc]?[gml]|[KMGT]B|m?s|min|h| \D+[23]?")
_CURRENCY_PREFIX = re.compile(
    r"[-+(]?(R |(Rs|Rp|RM|kr|Fr|Ksh|Dhs?)\.? ?|(usd|eur|gbp|chf|inr) ?)[-+(]?", re.IGNORECASE
)
_COMPOUND_AMOUNT = re.compile(
    rf"""
    \d+ ' [ ]? [\d.]+ (?:"|'')?  # feet and inches
    | (?: \d+ [ ]? (?:d|h|hrs?|m|min|s|sec|ft|in|lbs?|oz) [ ]? ){{2,4}}
    | PT (?: [\d.]+ [HMS] ){{1,3}}  # an ISO 8601 duration
    | \d+ [ ] \d+ / \d+
    | -? [\d.,]+ [ ]? ± [ ]? [\d.,]+
    | [{CURRENCY_SYMBOLS}] [\d.,]+ [kKM]? [ ]? - [ ]? [{CURRENCY_SYMBOLS}]? [\d.,]+ [kKM]?
    """,
    re.VERBOSE,
)


def reject_unsupported_format(column: FactorizedColumn, alternative: str) -> None:
    """Raise InputError if a `column` that no parser accepts has many distinct amounts or dates.

    Args:
        column: A training column of text.
        alternative: The end of the error message, for a column that does hold categories.
    """
    max_category_count = min(_MAX_CATEGORY_COUNT, _MAX_DISTINCT_FRACTION * len(column.codes))
    if len(column.values) < max(_MIN_DISTINCT_COUNT, max_category_count):
        return
    texts = {
        index: text
        for index, text in enumerate(map(str, column.values[:_SAMPLE_SIZE]))
        if not is_missing_marker(text)
    }
    min_match_count = _MIN_MATCHING_FRACTION * len(texts)
    short_texts = {index: text for index, text in texts.items() if len(text) <= _MAX_CELL_LENGTH}

    date_indices = [index for index, text in short_texts.items() if _DATE.fullmatch(text)]
    if len(date_indices) > min_match_count:
        hint = f"write dates as 2024-12-31 14:30+01:00 and times as 14:30; or {alternative}"
        raise column.make_parse_error(date_indices[0], "unsupported date format", hint)

    affixes = {index: _get_amount_affix(text) for index, text in short_texts.items()}
    affix_counts = Counter(affix for affix in affixes.values() if affix is not None)
    common_affixes = dict(affix_counts.most_common(_MAX_AFFIX_COUNT))
    unit_indices = [index for index, affix in affixes.items() if affix and affix in common_affixes]
    if unit_indices and sum(common_affixes.values()) > min_match_count:
        hint = f"write numbers as -1234.5, with at most one unit in the column; or {alternative}"
        raise column.make_parse_error(unit_indices[0], "unsupported number format", hint)


def _get_amount_affix(text: str) -> str | None:
    """Return the text around the digits of an amount, or None if `text` may be a name or a code."""
    if _COMPOUND_AMOUNT.fullmatch(text):
        return re.sub(r"[\d.,]", "", text)
    match = _AMOUNT.fullmatch(text)
    if match is None or parse_number(match["digits"]) is None:
        return None
    prefix, digits, suffix = match.group("prefix", "digits", "suffix")
    affix = prefix + suffix
    if not affix or not _AMOUNT_SYMBOLS.isdisjoint(affix):
        return affix
    has_fraction = not digits.isdigit()
    if any(map(str.isalpha, prefix)):  # "Dr 12,50" is an amount, but "E11.9" and "Lot 7" are not
        is_amount = _CURRENCY_PREFIX.fullmatch(prefix) or (has_fraction and " " in prefix)
        return affix if is_amount else None
    return affix if has_fraction or _MAGNITUDE_OR_UNIT.fullmatch(suffix) else None
