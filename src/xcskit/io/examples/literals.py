"""Parsers of the cells of a table of examples: bit strings, hexadecimal, Booleans and numbers.

Each `parse_` function raises InputError for invalid text.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from xcskit.exceptions import InputError
from xcskit.schema.number_format import BOOLEAN_LITERALS, DecimalSeparator, is_number, parse_number
from xcskit.schema.text import quote_value

MIN_MATCH_FRACTION = 0.9  # a column has a type if more than this fraction of its cells match it
TEXT_FORMAT_HINT = "format the column as text before typing or importing it"

BITS_PER_HEX_DIGIT = 4
BITS_PER_BYTE = 8

_BIT_STRING = re.compile(r"[01]+")
_BINARY_LITERAL = re.compile(r"[0#]b(?P<digits>[01]+)")
_BIT_STRING_AS_NUMBER = re.compile(  # how a spreadsheet saves one: 1.011E+11, 101.0 or 1,011
    r"[01]([.,][01]+)?E\+?\d+|[01,]+\.0+|[01]{1,3}(,[01]{3})+", re.IGNORECASE
)
_NUMERIC_BIT = re.compile(r"[01](\.0+)?(e\+?0+)?", re.IGNORECASE)
_HEXADECIMAL = re.compile(r"(?P<prefix>0x|#x)?(?P<digits>[0-9a-f]+)", re.IGNORECASE)
_SEPARATED_BYTES = re.compile(r"(0x)?[0-9a-f]{2}([ :-](0x)?[0-9a-f]{2})+", re.IGNORECASE)
_BYTE_SEPARATOR = re.compile(r"[ :-](0x)?", re.IGNORECASE)
_MIN_FRAME_DIGITS = 6  # shorter text that starts with a letter may be a code, such as a1
_LIST_SEPARATOR = re.compile(r"[\s;]+")
_MIN_STRINGS_FOR_LOST_ZEROS = 16  # so many strings are unlikely to all start with 1 by chance


def is_bit(text: str) -> bool:
    """Return whether `text` is 0 or 1, possibly as a float, or is a Boolean literal."""
    return bool(_NUMERIC_BIT.fullmatch(text)) or text.casefold() in BOOLEAN_LITERALS


def is_bit_string(text: str) -> bool:
    """Return whether `text` is one or more of the digits 0 and 1, optionally after 0b."""
    return bool(_BIT_STRING.fullmatch(text)) or is_binary_literal(text)


def is_binary_literal(text: str) -> bool:
    """Return whether `text` is a bit string with the prefix 0b, or with SMT-LIB's #b."""
    return bool(_BINARY_LITERAL.fullmatch(text))


def is_bit_string_like(text: str) -> bool:
    """Return whether `text` is a bit string, or one that a spreadsheet has saved as a number."""
    return is_bit_string(text) or bool(_BIT_STRING_AS_NUMBER.fullmatch(text))


def is_number_list(text: str) -> bool:
    """Return whether `text` is numbers separated by spaces or semicolons, optionally in []."""
    return all(map(is_number, _split_list(text)))


def is_integer(text: str, decimal_separator: DecimalSeparator) -> bool:
    """Return whether `text` is an integer in any notation but a percentage, such as $1 670."""
    number = parse_number(text)
    if number is None or number.unit == "%":
        return False
    value = number.get_value(decimal_separator)
    return value is not None and value.is_finite() and value == value.to_integral_value()


def are_hexadecimal(texts: Sequence[str]) -> bool:
    """Return whether most `texts` start with 0x, or mix digits and letters in words or frames.

    Words have one length, and frames have whole bytes.
    Binary literals such as 0b01 are not hexadecimal.
    """
    matches = [match for match in map(_match_hexadecimal, texts) if match]
    min_match_count = MIN_MATCH_FRACTION * len(texts)
    if len(matches) <= min_match_count or sum(map(is_binary_literal, texts)) > min_match_count:
        return False
    if sum(bool(match["prefix"]) for match in matches) > len(matches) / 2:
        return True
    digit_strings = [match["digits"] for match in matches]
    length_counts = Counter(map(len, digit_strings))
    has_one_length = max(length_counts.values()) > min_match_count
    has_even_length = sum(len(digits) % 2 == 0 for digits in digit_strings) > min_match_count
    are_frames = has_even_length and max(length_counts) >= _MIN_FRAME_DIGITS
    has_digits = any(
        digits[0].isdigit() or (len(digits) >= _MIN_FRAME_DIGITS and not digits.isalpha())
        for digits in digit_strings
    )
    number_count = sum(digits.isdigit() or is_number(digits) for digits in digit_strings)
    has_letters = len(matches) - number_count > len(matches) / 4
    return (has_one_length or are_frames) and has_digits and has_letters


def has_hexadecimal_prefix(text: str) -> bool:
    """Return whether `text` is one hexadecimal number that starts with 0x or #x."""
    match = _HEXADECIMAL.fullmatch(text)
    return bool(match and match["prefix"])


def has_lost_leading_zeros(bit_strings: Iterable[str]) -> bool:
    """Return whether many `bit_strings` all start with 1 and differ in length, as numbers do."""
    distinct_strings = set(bit_strings)
    long_strings = [bits for bits in distinct_strings if len(bits) > 1]
    min_count = _MIN_STRINGS_FOR_LOST_ZEROS
    if "0" in distinct_strings:  # further evidence, since it is what remains of 0000
        min_count //= 2
    has_mixed_lengths = len(set(map(len, distinct_strings))) > 1
    has_leading_zero = any(bits.startswith("0") for bits in long_strings)
    return len(long_strings) >= min_count and has_mixed_lengths and not has_leading_zero


def has_omitted_zeros(bit_strings: Sequence[str]) -> bool:
    """Return whether results of `parse_hexadecimal` lack leading zeros, as those of `hex` do.

    They do not if one has a leading zero digit, or if all are whole bytes, as frames are.
    """
    zero_digit = "0" * BITS_PER_HEX_DIGIT
    if any(bits.startswith(zero_digit) and bits != zero_digit for bits in bit_strings):
        return False
    lengths = set(map(len, bit_strings))
    return len(lengths) > 1 and any(length % BITS_PER_BYTE for length in lengths)


def pad_hexadecimal(bit_strings: list[str], width: int | None = None) -> list[str]:
    """Restore the leading zeros that Python's `hex` omits.

    Args:
        bit_strings: Results of `parse_hexadecimal`.
        width: The minimum number of bits. With None, it is that of the longest string if
            `has_omitted_zeros` is true, and otherwise 0.
    """
    if width is None:
        width = max(map(len, bit_strings)) if has_omitted_zeros(bit_strings) else 0
    return [bits.zfill(width) for bits in bit_strings]


def parse_boolean(text: str) -> bool:
    """Return the value of `text`, which must pass `is_bit`."""
    if not is_bit(text):
        raise InputError(f"expected 0, 1, true, false, yes or no; got {quote_value(text)}")
    return BOOLEAN_LITERALS.get(text.casefold(), text.startswith("1"))


def parse_bit_string(text: str) -> str:
    """Return the digits of `text`, which must pass `is_bit_string`."""
    if literal := _BINARY_LITERAL.fullmatch(text):
        return literal["digits"]
    if is_bit_string(text):
        return text
    if _BIT_STRING_AS_NUMBER.fullmatch(text):
        raise InputError(
            f"a spreadsheet has converted a bit string to the number {quote_value(text)}, which "
            f"loses bits; {TEXT_FORMAT_HINT}"
        )
    message = f"expected a bit string of 0 and 1; got {quote_value(text)}"
    if text.isdecimal():
        message += '. If the inputs are integers, set `input_type="int"`'
    raise InputError(message)


def parse_hexadecimal(text: str) -> str:
    """Return a bit string with four bits for each hexadecimal digit, including leading zeros.

    >>> parse_hexadecimal("0x0A")
    '00001010'
    """
    match = _match_hexadecimal(text)
    if match is None:
        raise InputError(f"expected hexadecimal digits; got {quote_value(text)}")
    bit_count = BITS_PER_HEX_DIGIT * len(match["digits"])
    return f"{int(match['digits'], 16):0{bit_count}b}"


def parse_exact_number(text: str, decimal_separator: DecimalSeparator) -> int | float:
    """Return an integer of any size exactly, and any other number as a float.

    25% is 0.25, and a currency symbol is dropped.
    """
    number = parse_number(text)
    if number is None or not is_number(text):
        raise InputError(
            f"expected a Boolean, a number or a bit string; got {quote_value(text)}. Encode words "
            "as 0, 1, 2 and so on, or select another column"
        )
    value = number.get_value(decimal_separator)
    if value is None:
        raise InputError(
            f"the separator in {quote_value(text)} could separate thousands or decimals; "
            "set `decimal` to '.' or ','"
        )
    if not value.is_finite():
        raise InputError(f"expected a finite number; got {quote_value(text)}")
    if number.unit == "%":
        value /= 100
    return int(value) if value == value.to_integral_value() else float(value)


def parse_integer(text: str, decimal_separator: DecimalSeparator) -> int:
    """Like `parse_exact_number`, but accept only an integer."""
    if parse_number(text) is not None:
        value = parse_exact_number(text, decimal_separator)
        if isinstance(value, int):
            return value
    raise InputError(f"expected an integer; got {quote_value(text)}")


def parse_float(text: str, decimal_separator: DecimalSeparator) -> float:
    """Like `parse_exact_number`, but always return a float."""
    try:
        return float(parse_exact_number(text, decimal_separator))
    except OverflowError:
        raise InputError(f"{quote_value(text)} is too large for a float") from None


def parse_number_list(text: str, decimal_separator: DecimalSeparator) -> list[int | float]:
    """Apply `parse_exact_number` to each item of `text`, which must pass `is_number_list`."""
    return [parse_exact_number(item, decimal_separator) for item in _split_list(text)]


def _split_list(text: str) -> list[str]:
    return _LIST_SEPARATOR.split(text.strip("[] "))


def _match_hexadecimal(text: str) -> re.Match[str] | None:
    """Match `_HEXADECIMAL`, after removing the separators of bytes such as 4A 58 B7."""
    if _SEPARATED_BYTES.fullmatch(text):
        text = _BYTE_SEPARATOR.sub("", text)
    return _HEXADECIMAL.fullmatch(text)
