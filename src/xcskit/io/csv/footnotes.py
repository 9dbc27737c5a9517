"""Detection of the notes below a table, such as "Source: annual survey"."""

import itertools
import re
from collections.abc import Sequence

from xcskit.io.csv.sample import Row, is_data_cell, split_rows

_SEARCHED_LINE_COUNT = 60
_SEARCHED_LENGTH = 50_000
_MIN_COLUMNS_FOR_SENTENCE = 3  # in a narrower table, a record may well have only its first cell
_NOTE_PREFIX = re.compile(r"[*†‡#©]|```|\(\d+(\) | rows?\b)|[^\W\d_][\w ()]{0,30}:( |$)")


def find_footnotes(last_block: str, separator: str, column_count: int) -> list[int]:
    """Return the indices of the lines of `last_block`, the end of a file, that are footnotes.

    Footnotes are text in the first column only, and no record follows them.
    """
    line_count = last_block.count("\n")
    lines = last_block[-_SEARCHED_LENGTH:].split("\n")[:-1]
    if len(last_block) > _SEARCHED_LENGTH:
        del lines[0]  # it is incomplete
    # A line with an unpaired quote may end a cell that has line breaks.
    reversed_lines = itertools.takewhile(
        lambda line: line.count('"') % 2 == 0, reversed(lines[-_SEARCHED_LINE_COUNT:])
    )
    tail = list(reversed_lines)[::-1]
    if not any(tail):
        return []
    rows = [row for row in split_rows("\n".join(tail) + "\n", separator) if any(row.cells)]

    start = len(rows)
    while start and _could_be_footnote(rows[start - 1], column_count):
        start -= 1
    for index in range(start, len(rows)):
        if _starts_footnotes(rows[index], rows[:index], column_count):
            return [line_count - len(tail) + row.line - 1 for row in rows[index:]]
    return []


def _could_be_footnote(row: Row, column_count: int) -> bool:
    first_cell, *other_cells = row.cells
    if not first_cell or is_data_cell(first_cell):
        return False
    if not any(other_cells):
        return True
    # The text of a note may contain the separator.
    return len(row.cells) != column_count and bool(_NOTE_PREFIX.match(first_cell))


def _starts_footnotes(row: Row, rows_above: Sequence[Row], column_count: int) -> bool:
    """Return whether `row` differs from the records above: by a prefix, a gap or its length."""
    text = row.cells[0]
    cells_above = [row_above.cells[0] for row_above in rows_above]
    if column_count == 1 and not all(map(is_data_cell, cells_above[1:] or [""])):
        return False
    if _NOTE_PREFIX.match(text):
        return not any(map(_NOTE_PREFIX.match, cells_above))
    word_count = len(text.split())
    if word_count == 1 or not rows_above or column_count == 1:
        return False
    if row.line > rows_above[-1].line + 1:
        return text not in cells_above
    could_be_record = len(row.cells) == column_count < _MIN_COLUMNS_FOR_SENTENCE
    return not could_be_record and word_count > 1 + max(len(cell.split()) for cell in cells_above)
