import unicodedata

import pytest

from xcskit.schema.text import fold_name, fold_text, normalize_text, quote_value, strip_text_marker


def test_normalize_text_composes_accents():
    assert normalize_text(unicodedata.normalize("NFD", "crème")) == "cr\u00e8me"


def test_normalize_text_collapses_whitespace():
    assert normalize_text(" New \u00a0York\n") == "New York"


def test_fold_text_ignores_case_width_and_typographic_quotes():
    assert fold_text("\uff2f\u2019NEIL") == "o'neil"


def test_fold_name_treats_underscores_as_spaces():
    assert fold_name("Blood_Type") == "blood type"


@pytest.mark.parametrize(
    ("text", "expected"), [("'0110", "0110"), ('="0110"', "0110"), ("5'", "5'"), ("=1", "=1")]
)
def test_strip_text_marker_removes_only_spreadsheet_quoting(text, expected):
    assert strip_text_marker(text) == expected


def test_quote_value_truncates_a_long_value():
    assert quote_value("a" * 1000) == repr("a" * 40)
