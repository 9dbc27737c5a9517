"""Splits one line of a rule set's text into tokens, and reads names and numbers from them."""

import ast
import math
import re
import warnings
from decimal import Decimal, DecimalException
from enum import StrEnum, auto
from typing import NamedTuple

from xcskit._utils.text import format_names
from xcskit.exceptions import InputError

# A name that equals one of these, in any letter case, must be quoted.
KEYWORDS = frozenset({
    "if", "then", "and", "or", "not", "in", "is", "missing", "known", "always", "otherwise",
    "shape", "of", "at", "for", "to", "from", "kept", "against", "terms", "term", "rules", "rule",
})  # fmt: skip

_MAX_NUMBER_LENGTH = 400  # characters; the largest float has 309 digits
_TIME = r"\d+:\d\d(?::\d\d(?:\.\d+)?)?"
_ROW_COUNT = r"\d{1,3}(?:,\d{3})+(?=\ rows)"  # the only number that has thousands separators
_TOKEN_PATTERN = re.compile(
    rf"""\s*(?:
        (?P<date>\d{{4}}-\d\d-\d\d(?:[ T]{_TIME}(?:[-+]\d\d:\d\d)?)?)
      | (?P<time>{_TIME})
      | (?P<number>(?:{_ROW_COUNT}|\d+)(?:\.\d+)?(?:e[-+]?\d+)?)
      | (?P<word>[^\W\d](?:[\w.]*\w)?)
      | (?P<string>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")
      | (?P<symbol><=|>=|!=|==|\S)
    )""",
    re.VERBOSE,
)


class TokenType(StrEnum):
    """The groups of the token pattern, and the end of the line."""

    DATE = auto()
    TIME = auto()
    NUMBER = auto()
    WORD = auto()
    STRING = auto()
    SYMBOL = auto()
    END = auto()


class Token(NamedTuple):
    token_type: TokenType
    text: str


_END_TOKEN = Token(TokenType.END, "")


class TokenStream:
    """The tokens of one line. The `read_` methods raise InputError on an unexpected token.

    A phrase is a sequence of tokens separated by spaces, such as "held - out effect". It is
    written in lower case, and matches in any letter case.

    Attributes:
        position: Index of the next token. A parser may set it to backtrack.
    """

    def __init__(self, line: str) -> None:
        self._tokens = [
            Token(TokenType(str(match.lastgroup)), match[0].strip())
            for match in _TOKEN_PATTERN.finditer(line)
        ]
        self.position = 0

    @property
    def remaining_count(self) -> int:
        """Number of tokens that have not been consumed."""
        return len(self._tokens) - self.position

    def peek_token(self, offset: int = 0) -> Token:
        """Return the token `offset` positions after the next one, or an END token."""
        index = self.position + offset
        return self._tokens[index] if index < len(self._tokens) else _END_TOKEN

    def is_name_next(self) -> bool:
        """Return whether the next token is a quoted string, or a word that is not a keyword."""
        token_type, text = self.peek_token()
        if token_type is TokenType.WORD:
            return text.casefold() not in KEYWORDS
        return token_type is TokenType.STRING

    def is_value_followed_by(self, symbol: str) -> bool:
        """Return whether `symbol` follows the next token, which may have a minus sign."""
        if self.peek_token(1).text == symbol:
            return True
        return self.peek_token().text == "-" and self.peek_token(2).text == symbol

    def skip_phrase(self, *phrases: str) -> bool:
        """Consume the first of `phrases` that comes next, and return whether there was one."""
        for phrase in phrases:
            words = phrase.split()
            next_words = [self.peek_token(offset).text.casefold() for offset in range(len(words))]
            if next_words == words:
                self.position += len(words)
                return True
        return False

    def require_phrase(self, phrase: str) -> None:
        """Consume `phrase`, or raise InputError if it does not come next."""
        if not self.skip_phrase(phrase):
            raise self.make_syntax_error(repr(phrase))

    def make_syntax_error(self, expected: str) -> InputError:
        """Return an error that contrasts the description `expected` with the next token."""
        text = self.peek_token().text
        actual = format_names([text]) if text else "the end of the line"
        return InputError(f"expected {expected}; got {actual}")

    def read_token(self) -> Token:
        """Consume and return the next token, of any type."""
        token = self.peek_token()
        if token is not _END_TOKEN:
            self.position += 1
        return token

    def read_name(self) -> str:
        """Read the name of a column, an output or a category, which may be a number."""
        prefix = "-" if self.skip_phrase("-") else ""
        if not (self.is_name_next() or self.peek_token().token_type is TokenType.NUMBER):
            raise self.make_syntax_error("a name, in quotes if it has spaces or is a keyword")
        token_type, text = self.read_token()
        return _decode_string(text) if token_type is TokenType.STRING else prefix + text

    def read_name_set(self) -> tuple[str, ...]:
        """Read one or more names in braces, such as "{Leeds, 'New York'}"."""
        self.require_phrase("{")
        names = [self.read_name()]
        while self.skip_phrase(","):
            names.append(self.read_name())
        self.require_phrase("}")
        return tuple(names)

    def read_sign(self) -> float:
        """Read an optional sign, and return -1.0 or 1.0."""
        if self.skip_phrase("-"):
            return -1.0
        self.skip_phrase("+")
        return 1.0

    def read_number(self) -> float:
        """Read a finite number with an optional sign. A percentage is returned as a fraction."""
        sign = self.read_sign()
        if self.peek_token().token_type is not TokenType.NUMBER:
            raise self.make_syntax_error("a number")
        text = self.read_token().text
        magnitude = _parse_magnitude(text, is_percentage=self.skip_phrase("%"))
        if not math.isfinite(magnitude):
            raise InputError(
                f"a number must be in the range of a float; got {format_names([text])}"
            )
        return sign * magnitude


def _decode_string(literal: str) -> str:
    """Return the value of a quoted string with Python's escape sequences."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Python warns of escapes such as \d
            return str(ast.literal_eval(literal))
    except SyntaxError:
        raise InputError(
            f"a quoted name has an invalid escape sequence: {format_names([literal[1:-1]])}"
        ) from None


def _parse_magnitude(text: str, is_percentage: bool) -> float:
    """Return the value of a NUMBER token, or infinity if its exponent is out of range."""
    try:
        # Decimal divides by 100 exactly, so that 28.1% is the float nearest to 0.281.
        value = Decimal(text.replace(",", "")[:_MAX_NUMBER_LENGTH])
        return float(value.scaleb(-2) if is_percentage else value)
    except DecimalException:
        return math.inf
