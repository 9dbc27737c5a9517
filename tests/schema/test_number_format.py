from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xcskit.schema.number_format import (
    choose_decimal_separator,
    infer_decimal_separator,
    is_missing_marker,
    is_number,
    parse_number,
)


@pytest.mark.parametrize(
    ("text", "value", "unit"),
    [
        ("+1.5e3", "1500", ""),
        ("(4)", "-4", ""),
        ("5-", "-5", ""),
        ("$-3", "-3", "$"),
        ("\N{MINUS SIGN}\uff16", "-6", ""),
        ("1,23,456", "123456", ""),
        ("1.234,5 €", "1234.5", "€"),
        ("12 km/h", "12", "km/h"),
        ("'0110", "110", ""),
        ("-Infinity", "-inf", ""),
    ],
)
def test_parse_number_reads_the_value_and_unit(text, value, unit):
    number = parse_number(text)
    assert number.get_value("") == Decimal(value)
    assert number.unit == unit


@pytest.mark.parametrize("text", ["", "red", "1.2.3", "(-4)", "--4", "1 2", "(4", "1" * 5001])
def test_parse_number_returns_none_for_other_text(text):
    assert parse_number(text) is None


@pytest.mark.parametrize(
    ("text", "separator", "expected"),
    [
        ("2.500", "", 2.5),
        ("2.500", ".", 2.5),
        ("2.500", ",", 2500),
        ("2.500", "?", None),
        ("2,500", "", None),
        ("2,5", ".", 2.5),
    ],
)
def test_get_value_uses_the_separator_only_if_ambiguous(text, separator, expected):
    assert parse_number(text).get_value(separator) == expected


@given(st.decimals(-(10**12), 10**12, places=2), st.sampled_from([",.", ".,", " ,", "'."]))
def test_parse_number_inverts_formatting_in_any_locale(amount, separators):
    text = f"{amount:,}".translate(str.maketrans(",.", separators))
    assert parse_number(text).get_value("") == amount


@given(st.text("0123456789.,' -+()e%$k", max_size=12))
def test_parse_number_returns_none_or_a_finite_value(text):
    number = parse_number(text)
    assert number is None or number.get_value(".").is_finite()


@pytest.mark.parametrize(
    ("text", "expected"), [("3", True), ("$3", True), ("3%", True), ("3m", False), ("2nd", False)]
)
def test_is_number_rejects_alphabetic_units(text, expected):
    assert is_number(text) is expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [("", True), ("?", True), ("--", True), ("N.A.", True), ("#DIV/0!", True), ("nil", False)],
)
def test_is_missing_marker_accepts_placeholders_and_spreadsheet_errors(text, expected):
    assert is_missing_marker(text) is expected


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["1", "word"], ""),
        (["1,234", "5"], ""),
        (["1.5", "1,234"], "."),
        (["1,5", "1.234"], ","),
        (["1,5", "2,25", "1,234", "2,567"], ","),
        (["1.5", "1,5"], "?"),
        (["2.500", "409"], "?"),
        (["3,5", "2,25", "2,500"], "?"),
        (["3,5", "1,234", "2,567"], "?"),
    ],
)
def test_infer_decimal_separator_weighs_the_evidence(texts, expected):
    assert infer_decimal_separator(map(parse_number, texts)) == expected


@pytest.mark.parametrize(
    ("observed", "fallback", "expected"),
    [(",", ".", ","), ("?", ".", "."), ("", ",", ","), ("?", "", "?"), ("", "?", "?")],
)
def test_choose_decimal_separator_prefers_a_definite_one(observed, fallback, expected):
    assert choose_decimal_separator(observed, fallback) == expected
