"""The fields of a rule set, which the formatter, the parser and the rule models work on."""

from collections.abc import Iterator

import msgspec

from xcskit.rules.terms import Columns, Rule
from xcskit.schema.feature import Feature

CHUNK_ROW_COUNT = 32_768  # a chunk's columns stay in the CPU cache while every rule reads them

type Limits = tuple[tuple[float, float], ...]  # the minimum and the maximum of each output
type IntegerRanges = tuple[tuple[int, int], ...]  # inclusive bounds, for each input or output


class RuleSetData(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Unvalidated fields, whose names are keys in model files. `RuleSet` documents them."""

    features: tuple[Feature, ...]
    outputs: tuple[str, ...]
    is_classifier: bool
    base: tuple[float, ...]
    rules: tuple[Rule, ...]
    has_feature_names: bool = False
    first_label: int = 0
    target: str = "y"
    base_rate: float | None = None
    limits: Limits = ()
    first_match: bool = False
    is_exact: bool = False
    input_ranges: IntegerRanges = ()
    input_keys: tuple[str, ...] = ()
    action_ranges: IntegerRanges = ()
    has_checksum: bool = False


def is_binary_classifier(data: RuleSetData) -> bool:
    """Return whether `data` has two classes, of which only the second has a score."""
    return data.is_classifier and len(data.outputs) == 2


def list_used_features(data: RuleSetData) -> list[int]:
    """Return the sorted indices of the features that any rule of `data` reads."""
    return sorted({feature_index for rule in data.rules for feature_index in rule.features})


def iter_chunks(
    data: RuleSetData, columns: Columns, row_count: int
) -> Iterator[tuple[slice, Columns, int]]:
    """Split the `row_count` rows of `columns` into chunks.

    Yields:
        A chunk's slice of the rows, a contiguous copy of the columns that the rules of `data`
        read, and its number of rows.
    """
    feature_indices = list_used_features(data)
    for start in range(0, row_count, CHUNK_ROW_COUNT):
        stop = min(start + CHUNK_ROW_COUNT, row_count)
        chunk = {index: columns[index][start:stop].copy() for index in feature_indices}
        yield slice(start, stop), chunk, stop - start
