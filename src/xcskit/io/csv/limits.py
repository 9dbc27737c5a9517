"""The limits on the width of a delimited file, and on the length of its cells."""

import re
from collections.abc import Iterable, Sequence

from xcskit.exceptions import InputError
from xcskit.io.csv.sniffer import CANDIDATE_SEPARATORS
from xcskit.io.csv.tokenizer import WHITESPACE

MAX_COLUMNS = 100_000
MAX_CELL_LENGTH = 10_000_000

_QUOTED_TEXT = re.compile(r'"[^"]*"')


def require_column_limit(column_count: int, name: str) -> None:
    """Raise InputError if the table `name` has more than `MAX_COLUMNS` columns."""
    if column_count > MAX_COLUMNS:
        raise InputError(
            f"a table may have at most {MAX_COLUMNS:,} columns; {name} has {column_count:,}"
        )


def estimate_column_count(lines: Sequence[str], separator: str | None) -> int:
    """Return a lower bound on the width of `lines`, far faster than by splitting them into cells.

    Args:
        lines: The first lines of a file.
        separator: The cell separator, or None for the first candidate that occurs in `lines`.
    """
    unquoted_lines = [_QUOTED_TEXT.sub("x", line) for line in lines if line.strip()]
    present_separators = (
        candidate
        for candidate in CANDIDATE_SEPARATORS
        if any(candidate in line for line in unquoted_lines)
    )
    separator = separator or next(present_separators, WHITESPACE)
    if separator == WHITESPACE:
        return min((len(line.split()) for line in unquoted_lines), default=0)
    return min((line.rstrip(separator).count(separator) + 1 for line in unquoted_lines), default=0)


def require_cell_limit(cells: Iterable[object], name: str) -> None:
    """Raise InputError if one of the `cells` of the table `name` exceeds `MAX_CELL_LENGTH`."""
    max_length = max((len(cell) for cell in cells if isinstance(cell, str)), default=0)
    if max_length > MAX_CELL_LENGTH:
        raise InputError(
            f"a cell may have at most {MAX_CELL_LENGTH:,} characters; one in {name} has "
            f"{max_length:,}"
        )
