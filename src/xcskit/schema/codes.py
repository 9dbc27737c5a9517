"""Detection of codes that are written as numbers, and that conversion to floats would merge."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from decimal import Decimal

import numpy as np

from xcskit.schema.factorize import FactorizedColumn

_MAX_CODE_COUNT = 600
_MIN_ROWS_PER_CODE = 3  # on average
_MAX_TYPO_FRACTION = 0.02  # of the rows of the other literal
_MIN_CONCATENATED_PAIR_COUNT = 3
_CODE = re.compile(r"(?P<integer>[0-9]{1,18})(\.(?P<fraction>[0-9]{1,6}))?")

type _Collision = tuple[int, int]  # indices into `values` of a literal, and of a longer equal one


def find_colliding_codes(column: FactorizedColumn) -> list[str]:
    """Return two codes of `column` that are equal as numbers, such as 1.1 and 1.10; or none.

    Equal literals are numbers, and not codes, if few values of the column repeat, if one literal is
    rare beside the other, or if they come from concatenated files with different padding.
    """
    if len(column.values) > min(_MAX_CODE_COUNT, len(column.codes) / _MIN_ROWS_PER_CODE):
        return []
    counts = column.count_values()
    collisions = [
        (short, long)
        for short, long in _iter_collisions(column.values)
        if min(counts[[short, long]]) > max(1, _MAX_TYPO_FRACTION * max(counts[[short, long]]))
    ]
    if not collisions or _is_concatenation(column, collisions):
        return []
    return [column.values[index] for index in collisions[0]]


def could_be_codes(distinct_cells: Collection[str], row_count: int) -> bool:
    """Return whether a column must remain text for `find_colliding_codes`, from its first rows.

    That is so if its fractions repeat or are padded unevenly, or if it has leading zeros.
    """
    matches = [match for match in map(_CODE.fullmatch, distinct_cells) if match]
    if any(match["integer"] != str(int(match["integer"])) for match in matches):
        return True
    fractions = [match["fraction"] for match in matches if match["fraction"]]
    has_padding = any(len(fraction) > 1 and fraction.endswith("0") for fraction in fractions)
    has_uneven_padding = has_padding and len(set(map(len, fractions))) > 1
    has_repeats = bool(fractions) and len(distinct_cells) <= row_count / _MIN_ROWS_PER_CODE
    return has_uneven_padding or has_repeats


def _iter_collisions(values: list[object]) -> Iterator[_Collision]:
    """Yield the literals that differ only in zero padding. 3 and 3.0 differ only in their dtype."""
    matches_by_number = defaultdict(list)
    for index, value in enumerate(values):
        if isinstance(value, str) and (match := _CODE.fullmatch(value)):
            matches_by_number[Decimal(value)].append((index, match))
    for matches in matches_by_number.values():
        for short_index, short in matches:
            for long_index, long in matches:
                has_leading_zeros = len(long["integer"]) > len(short["integer"])
                has_trailing_zeros = 0 < len(short["fraction"] or "") < len(long["fraction"] or "")
                if has_leading_zeros or has_trailing_zeros:
                    yield short_index, long_index


def _is_concatenation(column: FactorizedColumn, collisions: list[_Collision]) -> bool:
    """Return whether several numbers all change their padding at the same row."""
    if len(collisions) < _MIN_CONCATENATED_PAIR_COUNT:
        return False
    short_rows, long_rows = (
        np.flatnonzero(np.isin(column.codes, indices)) for indices in zip(*collisions)
    )
    return bool(short_rows[-1] < long_rows[0] or long_rows[-1] < short_rows[0])
