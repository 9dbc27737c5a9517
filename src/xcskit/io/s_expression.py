"""Parser and writer of the S-expressions of SMT-LIB and SyGuS files."""

import re

from xcskit.exceptions import InputError
from xcskit.io.text import Source, get_source_name, open_text

type Expression = str | tuple[Expression, ...]  # an atom or a list

MAX_CHARACTERS = 20_000_000
MAX_DEPTH = 60

_MAX_FORMATTED_ITEMS = 9
_MAX_FORMATTED_LENGTH = 70
_SIMPLE_ATOM = re.compile(r"\d+|#[xb]\w+|(?!\d)[\w~!$%^&*+=<>.?/@-]+", re.ASCII)
_TOKEN = re.compile(
    r"""
    ;[^\n]*         # a comment
    | [()]
    | "[^"]*"       # a string literal
    | \|[^|]*\|     # a quoted symbol
    | [^\s();"|]+   # any other atom
    | \S            # an unmatched quote or bar
    """,
    re.VERBOSE,
)


def read_expressions(source: Source) -> tuple[Expression, ...]:
    """Read the file `source`, as `parse_expressions` describes. An error names the file."""
    name = get_source_name(source)
    with open_text(source) as file:
        text = file.read(MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{name} has more than the limit of {MAX_CHARACTERS:,} characters")
    try:
        return parse_expressions(text)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def parse_expressions(text: str) -> tuple[Expression, ...]:
    """Return the top-level expressions of `text`, with lists as tuples and atoms as strings.

    Raises:
        InputError: If a parenthesis or a quote is unmatched, or lists are nested too deeply.

    >>> parse_expressions("(f |a b| (g)) ; a comment")
    (('f', 'a b', ('g',)),)
    """
    stack: list[list[Expression]] = [[]]  # the top level, and then each open list
    for token in _TOKEN.findall(text):
        if token == "(":
            if len(stack) > MAX_DEPTH:
                raise InputError(f"parentheses are nested past the limit of {MAX_DEPTH} levels")
            stack.append([])
        elif token == ")" and len(stack) > 1:
            closed_list = tuple(stack.pop())
            stack[-1].append(closed_list)
        elif token in (")", '"', "|"):
            raise InputError(f"a {token} is not matched")
        elif not token.startswith(";"):
            stack[-1].append(token.strip("|"))
    if len(stack) > 1:
        raise InputError(f"a parenthesis is not closed in {format_expression(tuple(stack[1]))}")
    return tuple(stack[0])


def format_expression(expression: Expression) -> str:
    """Format `expression` for a message, truncating long lists and long text."""
    if isinstance(expression, str):
        text = expression
    else:
        items = map(format_expression, expression[:_MAX_FORMATTED_ITEMS])
        text = f"({' '.join(items)})"
    if len(text) <= _MAX_FORMATTED_LENGTH:
        return text
    return text[: _MAX_FORMATTED_LENGTH - len("...")] + "..."


def serialize_expression(expression: Expression) -> str:
    """Return the complete text of `expression`, with bars around each symbol that needs them."""
    if isinstance(expression, str):
        return expression if _SIMPLE_ATOM.fullmatch(expression) else f"|{expression}|"
    return f"({' '.join(map(serialize_expression, expression))})"


def format_bit_vector(value: int, width: int) -> str:
    """Return the literal of an unsigned `value`, in hexadecimal if `width` allows it."""
    return f"#x{value:0{width // 4}x}" if width % 4 == 0 else f"#b{value:0{width}b}"
