import pytest

from xcskit.exceptions import InputError
from xcskit.rules.lexer import Token, TokenStream, TokenType


@pytest.mark.parametrize(
    ("text", "token_type"),
    [
        ("2024-06-01", TokenType.DATE),
        ("2024-06-01 12:00:00.5+01:00", TokenType.DATE),
        ("9:30", TokenType.TIME),
        ("1.5e-07", TokenType.NUMBER),
        ("blood.type", TokenType.WORD),
        (r"'it\'s'", TokenType.STRING),
        ("<=", TokenType.SYMBOL),
    ],
)
def test_text_is_one_token_of_the_expected_type(text, token_type):
    assert TokenStream(f"  {text} ").read_token() == Token(token_type, text)


def test_read_token_stays_at_the_end_of_the_line():
    tokens = TokenStream("")
    assert tokens.read_token().token_type is TokenType.END
    assert tokens.remaining_count == 0


def test_skip_phrase_consumes_the_first_matching_phrase_in_any_case():
    tokens = TokenStream("NOT In {a}")
    assert tokens.skip_phrase("in", "not in")
    assert tokens.peek_token().text == "{"


def test_skip_phrase_consumes_nothing_after_a_partial_match():
    tokens = TokenStream("is known")
    assert not tokens.skip_phrase("is missing")
    assert tokens.position == 0


@pytest.mark.parametrize(
    ("text", "message"), [("from", "got 'from'"), ("", "got the end of the line")]
)
def test_require_phrase_names_the_expected_and_the_actual_token(text, message):
    with pytest.raises(InputError, match=f"expected 'to'; {message}"):
        TokenStream(text).require_phrase("to")


@pytest.mark.parametrize(("text", "expected"), [("1 <", True), ("-1 <", True), ("1 + <", False)])
def test_is_value_followed_by_allows_a_minus_sign(text, expected):
    assert TokenStream(text).is_value_followed_by("<") is expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [("+2", 2), ("-1e3", -1000), ("28.1%", 0.281), ("1,200 rows", 1200), ("1,200", 1)],
)
def test_read_number(text, expected):
    assert TokenStream(text).read_number() == expected


@pytest.mark.parametrize("text", ["1e999", "1e999999999%", "1e" + "9" * 30])
def test_read_number_rejects_a_value_outside_the_float_range(text):
    with pytest.raises(InputError, match="range of a float; got '1e99"):
        TokenStream(text).read_number()


def test_read_number_rejects_a_word():
    with pytest.raises(InputError, match="expected a number; got 'two'"):
        TokenStream("two").read_number()


def test_read_name_set_accepts_words_strings_and_numbers():
    assert TokenStream(r"{a, 'b c', -1, '\d'}").read_name_set() == ("a", "b c", "-1", r"\d")


def test_read_name_rejects_an_unquoted_keyword():
    with pytest.raises(InputError, match=r"expected a name.*got 'Then'"):
        TokenStream("Then").read_name()


def test_read_name_rejects_an_invalid_escape_sequence():
    with pytest.raises(InputError, match="invalid escape sequence"):
        TokenStream(r"'\N'").read_name()
