import pytest
from hypothesis import given
from hypothesis import strategies as st

from xcskit.exceptions import InputError
from xcskit.io.examples import literals


@pytest.mark.parametrize(
    ("text", "expected"), [("1", True), ("0.00", False), ("1E+00", True), ("No", False)]
)
def test_parse_boolean_reads_numbers_and_words(text, expected):
    assert literals.parse_boolean(text) is expected


@pytest.mark.parametrize("text", ["1.011E+11", "101.0", "1,011"])
def test_bit_string_saved_as_a_number_is_recognized_and_rejected(text):
    assert literals.is_bit_string_like(text)
    with pytest.raises(InputError, match="a spreadsheet has converted a bit string"):
        literals.parse_bit_string(text)


@pytest.mark.parametrize(
    ("parse_cell", "text", "message"),
    [
        (literals.parse_boolean, "2", "expected 0, 1, true, false, yes or no; got '2'"),
        (literals.parse_bit_string, "021", 'set `input_type="int"`'),
        (literals.parse_bit_string, "0x", "expected a bit string of 0 and 1; got '0x'$"),
        (literals.parse_hexadecimal, "0xG", "expected hexadecimal digits; got '0xG'"),
    ],
)
def test_bit_parsers_reject_invalid_text(parse_cell, text, message):
    with pytest.raises(InputError, match=message):
        parse_cell(text)


@given(st.binary(min_size=1, max_size=20))
def test_parse_hexadecimal_gives_eight_bits_per_byte(data):
    assert literals.parse_hexadecimal(data.hex()) == "".join(f"{byte:08b}" for byte in data)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["0x1", "#xff"], True),
        (["00ff", "12c4"], True),
        (["0110", "1234"], False),
        (["face", "feed"], False),
        (["ff", "12c4"], False),
        ([], False),
    ],
)
def test_are_hexadecimal_needs_a_prefix_or_uniform_mixed_digits(texts, expected):
    assert literals.are_hexadecimal(texts) is expected


@pytest.mark.parametrize(
    ("bit_strings", "width", "expected"),
    [
        (["0000", "00010000"], None, ["00000000", "00010000"]),
        (["0001", "00000001"], None, ["0001", "00000001"]),
        (["0001"], 8, ["00000001"]),
        (["0001", "00010000"], 0, ["0001", "00010000"]),
    ],
)
def test_pad_hexadecimal_restores_omitted_zeros(bit_strings, width, expected):
    assert literals.pad_hexadecimal(bit_strings, width) == expected


@pytest.mark.parametrize(
    ("numbers", "format_spec", "expected"),
    [
        (range(2, 18), "b", True),
        (range(2, 17), "b", False),
        (range(10), "b", True),
        (range(16, 32), "b", False),
        (range(32), "02b", False),
    ],
)
def test_has_lost_leading_zeros_needs_many_strings_of_mixed_length(numbers, format_spec, expected):
    bit_strings = [format(number, format_spec) for number in numbers]
    assert literals.has_lost_leading_zeros(bit_strings) is expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [("2.0", 2), ("25%", 0.25), ("(1,5)", -1.5), (str(10**40 + 1), 10**40 + 1)],
)
def test_parse_exact_number_returns_an_int_where_possible(text, expected):
    assert repr(literals.parse_exact_number(text, "")) == repr(expected)


@pytest.mark.parametrize(
    ("parse_cell", "text", "message"),
    [
        (literals.parse_exact_number, "odd", "expected a Boolean, a number or a bit string"),
        (literals.parse_exact_number, "1,234", "set `decimal`"),
        (literals.parse_exact_number, "inf", "expected a finite number"),
        (literals.parse_integer, "1.5", "expected an integer; got '1.5'"),
        (literals.parse_integer, "odd", "expected an integer; got 'odd'"),
        (literals.parse_float, "1e999", "too large for a float"),
    ],
)
def test_number_parsers_reject_invalid_text(parse_cell, text, message):
    with pytest.raises(InputError, match=message):
        parse_cell(text, "")


def test_parse_number_list_splits_at_spaces_and_semicolons():
    assert literals.parse_number_list("[1 2,5; 3]", ",") == [1, 2.5, 3]


def test_bit_strings_too_long_for_a_number_are_not_hexadecimal():
    assert not literals.are_hexadecimal(["01" * 4000, "10" * 5000])
