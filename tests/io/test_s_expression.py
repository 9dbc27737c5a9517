import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.input_files import write_file

from xcskit.exceptions import InputError
from xcskit.io import s_expression
from xcskit.io.s_expression import MAX_DEPTH, format_expression, parse_expressions, read_expressions

EXPRESSIONS = st.recursive(
    st.sampled_from(["x", "#b1", '"a )"']),
    lambda items: st.lists(items, max_size=3).map(tuple),
    max_leaves=4,
)


def test_parse_expressions_keeps_delimiters_inside_quotes():
    assert parse_expressions('a ; (comment\n("b ;" |c )|)') == ("a", ('"b ;"', "c )"))


@settings(max_examples=30)
@given(EXPRESSIONS)
def test_parse_expressions_inverts_format_expression(expression):
    assert parse_expressions(format_expression(expression)) == (expression,)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(a))", r"a \) is not matched"),
        ('(a "b)', 'a " is not matched'),
        ("(a) (b c", r"not closed in \(b c\)"),
        ("(" * (MAX_DEPTH + 1), "nested past the limit of 60 levels"),
    ],
)
def test_parse_expressions_rejects_invalid_nesting(text, message):
    with pytest.raises(InputError, match=message):
        parse_expressions(text)


def test_format_expression_truncates_long_text():
    assert format_expression("a" * 71) == "a" * 67 + "..."


def test_read_expressions_reads_a_file(tmp_path):
    assert read_expressions(write_file(tmp_path, "(a)\n(b)")) == (("a",), ("b",))


def test_read_expressions_names_the_file_in_an_error(tmp_path):
    with pytest.raises(InputError, match=r"task\.sl: a parenthesis is not closed"):
        read_expressions(write_file(tmp_path, "(", "task.sl"))


def test_read_expressions_rejects_a_file_over_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(s_expression, "MAX_CHARACTERS", 3)
    with pytest.raises(InputError, match="limit of 3 characters"):
        read_expressions(write_file(tmp_path, "(ab)"))
