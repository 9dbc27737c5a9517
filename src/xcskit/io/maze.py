"""Parser of maze files, which have one character per cell."""

from collections.abc import Iterable

from xcskit.exceptions import InputError
from xcskit.io.text import Source, open_text

MAX_CELLS = 250_000

# The symbols of each type of cell in a parsed maze.
EMPTY = "."
OBSTACLES = "OQ"
FOODS = "FG"

_CELL_SYMBOLS = EMPTY + OBSTACLES + FOODS
_NORMALIZE_SYMBOLS = str.maketrans("*#T", ".OO", " \t,;")
_MAX_CHARACTERS_PER_CELL = 8  # with its separators


def read_maze(source: Source) -> list[str]:
    """Read the maze file `source`, as `parse_maze` describes."""
    with open_text(source) as file:
        text = file.read(_MAX_CHARACTERS_PER_CELL * MAX_CELLS + 1)
    return parse_maze(text.splitlines(), str(source))


def parse_maze(lines: Iterable[str], name: str) -> list[str]:
    """Parse a maze, skipping titles, blank lines and separators between cells.

    Args:
        lines: The lines of the maze.
        name: The maze's name, for error messages.

    Returns:
        Rows of equal length, in the symbols `EMPTY`, `OBSTACLES` and `FOODS`.

    Raises:
        InputError: If a symbol is invalid, rows differ in length, the maze is too large, or it has
            no empty cell or no food.

    >>> parse_maze(["# # #", "* f #"], "example")
    ['OOO', '.FO']
    """
    rows: list[str] = []
    for line_number, line in enumerate(lines, 1):
        row = line.upper().translate(_NORMALIZE_SYMBOLS)
        invalid_symbols = [symbol for symbol in row if symbol not in _CELL_SYMBOLS]
        is_title = not rows and 2 * len(invalid_symbols) > len(row)
        if not row or is_title:
            continue
        location = f"{name}, line {line_number}"
        if invalid_symbols:
            raise InputError(
                f"{location}: {invalid_symbols[0]!r} is not a cell symbol; use . or * for an empty "
                "cell, O, Q, T or # for an obstacle, and F or G for food"
            )
        if rows and len(row) != len(rows[0]):
            raise InputError(
                f"{location} has {len(row)} cells, but the first row has {len(rows[0])}"
            )
        rows.append(row)
        if len(rows) * len(row) > MAX_CELLS:
            raise InputError(f"{name} has more than the limit of {MAX_CELLS:,} cells")

    symbols = set("".join(rows))
    if EMPTY not in symbols or symbols.isdisjoint(FOODS):
        raise InputError(f"{name} needs an empty cell (. or *) and food (F or G)")
    return rows
