import pytest

from xcskit._utils.text import format_names, format_unknown_name, quote_if_ambiguous


def test_format_names_truncates_a_long_name():
    assert format_names(["x" * 100]) == repr("x" * 40)


@pytest.mark.parametrize(
    ("choices", "suffix"),
    [([], "; there are none"), (["a", "b"], "; choose from 'a', 'b'"), (range(30), "'19', ...")],
)
def test_format_unknown_name_lists_the_choices_if_none_is_close(choices, suffix):
    assert format_unknown_name("column", "income", choices).endswith(suffix)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("New York", "New York"), ("", "''"), ("a,b", "'a,b'"), ("a\n", r"'a\n'")],
)
def test_quote_if_ambiguous_quotes_only_where_needed(name, expected):
    assert quote_if_ambiguous(name) == expected
