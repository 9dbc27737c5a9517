"""The grammar of a number in a cell: its sign, unit, digit grouping and decimal separator."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import Literal, NamedTuple

from xcskit.schema.factorize import MISSING_MARKERS
from xcskit.schema.text import strip_text_marker

# "" is unknown: 2.500 is read as 2.5, and 2,500 is ambiguous.
# "?" is unknown, with evidence that a point may group thousands: both are ambiguous.
type DecimalSeparator = Literal[".", ",", "", "?"]

DEFINITE_SEPARATORS = (".", ",")
BOOLEAN_LITERALS = {"true": True, "yes": True, "false": False, "no": False}
CURRENCY_SYMBOLS = "$€£¥₹₩₽₺₪₫₱₦₴฿"

# Before a number, any other word is part of a name or a code, as in "SKU 123".
_CURRENCY_CODES = (
    "AED|ARS|AUD|BRL|CAD|CHF|CLP|CNY|COP|CZK|DKK|EGP|EUR|GBP|HKD|HUF|IDR|ILS|INR|JPY|KES|KRW|MXN|"
    "MYR|NGN|NOK|NZD|PKR|PLN|RMB|RON|RUB|SAR|SEK|SGD|THB|TRY|TWD|UAH|USD|VND|ZAR"
)
_PREFIXED_SYMBOL = rf"(?-i:[A-Z]{{0,3}})[{CURRENCY_SYMBOLS}]"  # such as $, R$ and US$
_MAX_NUMBER_LENGTH = 5000
_THOUSANDS_GROUP_LENGTH = 3
_MISSING_NUMBER = re.compile(
    r"[?.]|[-\u2013\u2014]+|n\.?[/ ]?a\.?|na[nt]|null|none|missing|unknown|#[a-z/0]+[!?]?",
    re.IGNORECASE,
)
_NUMBER = re.compile(
    rf"""
    (?P<parenthesis>\()?  # a negative amount in accounting
    (?P<sign>[-+])? \s? (?P<currency> {_PREFIXED_SYMBOL} | (?-i:{_CURRENCY_CODES}) )? \s?
    (?P<inner_sign>[-+])? (?P<inner_parenthesis>\()?
    (?P<digits> [.,]? [0-9] (?:[0-9.,'\u2019 ]*[0-9])? [.,]? )
    (?: (?<=[.,]) -{{1,2}} )?+  # no cents, as in 10,-
    (?P<exponent> e[-+]?[0-9]{{1,3}} )?
    (?(inner_parenthesis)\))
    \s? (?P<unit> % | {_PREFIXED_SYMBOL} | °?[^\W\d_]{{1,8}} (?:/[^\W\d_]{{1,8}})? )?
    (?P<trailing_sign>-)?
    (?(parenthesis)\))
    """,
    re.IGNORECASE | re.VERBOSE,
)
_SIGN_GROUPS = ("parenthesis", "sign", "inner_sign", "inner_parenthesis", "trailing_sign")
_DELETE_GROUP_SEPARATORS = str.maketrans("", "", ".,'\u2019 ")


def _compile_digit_pattern(decimal_separator: str, group_separator: str) -> re.Pattern[str]:
    return re.compile(
        rf"""
        (?P<integer>
            \d*
            | [1-9]\d{{0,2}} (?P<group>[{group_separator}'\u2019 ]) \d{{3}} (?:(?P=group)\d{{3}})*
            | [1-9]\d? (?:,\d\d)+ ,\d{{3}}  # Indian grouping, as in 1,23,456
        )
        (?: [{decimal_separator}] (?P<fraction>\d*) )?
        """,
        re.VERBOSE,
    )


_POINT_DIGITS = _compile_digit_pattern(decimal_separator=".", group_separator=",")
_COMMA_DIGITS = _compile_digit_pattern(decimal_separator=",", group_separator=".")


class ParsedNumber(NamedTuple):
    """A cell's exact value under each decimal separator.

    Attributes:
        point_value: The value with a decimal point, or None if the digits do not allow one.
        comma_value: The same for a decimal comma.
        unit: The unit or currency, such as "%", "$" or "kg"; or "".
        digits: The digits as they were written, with their separators.
    """

    point_value: Decimal | None
    comma_value: Decimal | None
    unit: str
    digits: str

    @property
    def is_ambiguous(self) -> bool:
        """Whether the value depends on the decimal separator, as that of 1,200 does."""
        if self.point_value is None or self.comma_value is None:
            return False
        return self.point_value != self.comma_value

    def get_value(self, decimal_separator: DecimalSeparator) -> Decimal | None:
        """Return the value, or None if it is ambiguous under `decimal_separator`."""
        if not self.is_ambiguous:
            return self.comma_value if self.point_value is None else self.point_value
        if decimal_separator == "." or (decimal_separator == "" and "." in self.digits):
            return self.point_value
        return self.comma_value if decimal_separator == "," else None


def parse_number(text: str) -> ParsedNumber | None:
    """Parse the text of a cell. Return None if it is not a number.

    >>> parse_number("($1,200.50)").get_value("")
    Decimal('-1200.50')
    >>> [parse_number("1,200").get_value(separator) for separator in (".", ",", "")]
    [Decimal('1200'), Decimal('1.200'), None]
    """
    if not text.isascii():
        text = _convert_to_ascii_forms(text)
    text = strip_text_marker(text)
    if text.casefold().lstrip("+-") in ("inf", "infinity") and len(text) <= len("-infinity"):
        infinity = Decimal("-inf" if text.startswith("-") else "inf")
        return ParsedNumber(infinity, infinity, unit="", digits="")

    match = _NUMBER.fullmatch(text) if len(text) <= _MAX_NUMBER_LENGTH else None
    if match is None:
        return None
    signs = [sign for sign in match.group(*_SIGN_GROUPS) if sign]
    if len(signs) > 1:
        return None
    sign = "" if signs in ([], ["+"]) else "-"
    digits = match["digits"]
    exponent = match["exponent"] or ""
    point_value = _parse_digits(_POINT_DIGITS, sign, digits, exponent)
    comma_value = _parse_digits(_COMMA_DIGITS, sign, digits, exponent)
    if point_value is None and comma_value is None:
        return None
    return ParsedNumber(point_value, comma_value, match["unit"] or match["currency"] or "", digits)


def is_number(text: str) -> bool:
    """Return whether `text` is a number with no word as its unit: "30 days" could be a name."""
    number = parse_number(text)
    return number is not None and not is_word_unit(number.unit)


def is_word_unit(unit: str) -> bool:
    """Return whether `unit` is a word, such as "kg" or "EUR", and not a symbol, such as "R$"."""
    return any(map(str.isalpha, unit)) and unit[-1] not in CURRENCY_SYMBOLS


def is_missing_marker(text: str) -> bool:
    """Return whether `text` means a missing value among numbers or dates, as "?" and "-" do."""
    return text in MISSING_MARKERS or bool(_MISSING_NUMBER.fullmatch(text))


def infer_decimal_separator(numbers: Iterable[ParsedNumber | None]) -> DecimalSeparator:
    """Infer the decimal separator of a column from its `numbers`, ignoring each None.

    Returns:
        "." or "," if the numbers allow only that one, "?" if the evidence conflicts, and "" if
        there is no evidence.
    """
    parsed_numbers = [number for number in numbers if number is not None]
    point_only = [number.digits for number in parsed_numbers if number.comma_value is None]
    comma_only = [number.digits for number in parsed_numbers if number.point_value is None]
    ambiguous = [number.digits for number in parsed_numbers if number.is_ambiguous]
    if point_only:
        return "?" if comma_only else "."

    has_trailing_zero = any(digits.endswith("0") for digits in ambiguous)
    if not comma_only:
        # Beside an integer such as 409, the number 2.500 may be 2500.
        is_conflicting = has_trailing_zero and any(
            number.digits.isdigit() for number in parsed_numbers
        )
        return "?" if is_conflicting else ""

    # A program that pads 2.5 to 2,500 does not write 3,5 beside it.
    has_uneven_padding = has_trailing_zero and any(
        len(digits.rpartition(",")[2]) != _THOUSANDS_GROUP_LENGTH for digits in comma_only
    )
    ambiguous_count = sum("," in digits for digits in ambiguous)
    could_be_typo = len(comma_only) == 1 and ambiguous_count > 1
    return "?" if ambiguous_count and (has_uneven_padding or could_be_typo) else ","


def choose_decimal_separator(
    observed: DecimalSeparator, fallback: DecimalSeparator
) -> DecimalSeparator:
    """Return the first definite separator of the two; otherwise "?" if either is "?"."""
    return observed if observed in DEFINITE_SEPARATORS else fallback or observed


def _convert_to_ascii_forms(text: str) -> str:
    """Replace full-width characters, Unicode spaces and the minus sign with their ASCII forms."""
    characters = (
        unicodedata.normalize("NFKC", character)
        if character.isspace() or "\uff00" < character < "\uff5f"
        else character
        for character in text
    )
    return "".join(characters).replace("\N{MINUS SIGN}", "-")


def _parse_digits(
    pattern: re.Pattern[str], sign: str, digits: str, exponent: str
) -> Decimal | None:
    """Return the value of `digits` under the separators of `pattern`, or None if it has none."""
    match = pattern.fullmatch(digits)
    if match is None:
        return None
    integer_part = match["integer"].translate(_DELETE_GROUP_SEPARATORS)
    fraction = match["fraction"] or ""
    return Decimal(f"{sign}0{integer_part}.{fraction}{exponent}")
