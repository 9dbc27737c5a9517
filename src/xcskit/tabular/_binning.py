"""The binning stage: discretizing features, and converting bins back to the user's units.

A *feature* is a column of the user's table. From here on, a *column* is a binned one. A constant
feature has no column, and a feature of very many categories has several.
"""

import functools
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from xcskit._utils.typing import BoolArray, FloatArray, IntArray
from xcskit.rules.terms import Predicate
from xcskit.schema.feature import ColumnValues, Feature
from xcskit.schema.table import TypedTable
from xcskit.tabular._conditions import MAX_VALUE_BINS, MISSING_BIN, OTHER_BIN
from xcskit.tabular._constraints import FeatureConstraints
from xcskit.tabular._sampling import MAX_TEACHER_ROWS, Sample
from xcskit.tabular._thresholds import compute_thresholds

_BASE_MIN_SUPPORT = 5
_ROWS_PER_EXTRA_SUPPORT = 1000


@dataclass(frozen=True)
class BinMapper:
    """Maps the values of one feature to the bins of one column.

    Attributes:
        feature: The index of the feature.
        thresholds: For an ordered feature. Bin i is the interval (thresholds[i-1], thresholds[i]].
        categories: For a categorical feature, the category of each bin.
        has_no_rare_category: Whether every category of the feature has a bin.
        has_missing: Whether the feature is missing in any training row.
    """

    feature: int
    thresholds: tuple[float, ...] = ()
    categories: tuple[str, ...] = ()
    has_no_rare_category: bool = False
    has_missing: bool = True

    @property
    def is_ordered(self) -> bool:
        return not self.categories

    @property
    def bin_count(self) -> int:
        """The number of value bins, which excludes the two special bins."""
        return len(self.categories) or len(self.thresholds) + 1

    def compute_codes(self, values: ColumnValues) -> IntArray:
        """Return the bin of each of the feature's `values`, as uint8."""
        if self.is_ordered:
            value_codes = np.searchsorted(self.thresholds, values)
            return np.where(np.isnan(values), MISSING_BIN, value_codes).astype(np.uint8)
        indices = pd.Index(self.categories).get_indexer(values.categories)
        category_codes = np.where(indices < 0, OTHER_BIN, indices)
        # pandas codes a missing value as -1, which selects the appended element.
        return np.append(category_codes, MISSING_BIN)[values.codes].astype(np.uint8)

    def to_predicate(self, excluded: int) -> Predicate:
        """Return the predicate on the feature that rejects the bins of the mask `excluded`."""
        included_codes = [code for code in range(self.bin_count) if not excluded >> code & 1]
        matches_missing = self.has_missing and not excluded >> MISSING_BIN & 1
        if not self.is_ordered:
            is_negated = not excluded >> OTHER_BIN & 1
            if self.bin_count == 2 and len(included_codes) == 1 and self.has_no_rare_category:
                is_negated = False  # of two categories, name the one that matches
            included = {self.categories[code] for code in included_codes}
            listed = set(self.categories) - included if is_negated else included
            return Predicate(
                self.feature,
                categories=tuple(sorted(listed)),
                is_negated=is_negated,
                matches_missing=matches_missing,
            )
        if not included_codes:
            return Predicate(self.feature, categories=(), matches_missing=matches_missing)
        edges = (None, *self.thresholds, None)
        return Predicate(
            self.feature,
            lower_bound=edges[included_codes[0]],
            upper_bound=edges[included_codes[-1] + 1],
            matches_missing=matches_missing,
        )


@dataclass(frozen=True)
class BinnedSample:
    """A sample with its features binned.

    Attributes:
        sample: The rows, their loss and their folds.
        mappers: One for each column.
        codes: Shape (column_count, row_count), as uint8.
        numeric_values: The raw values of each column that may have a shape function with knots.
        min_support: The minimum number of rows that a rule matches, and that each bound excludes.
    """

    sample: Sample
    mappers: tuple[BinMapper, ...]
    codes: IntArray
    numeric_values: Mapping[int, FloatArray]
    min_support: int

    @property
    def column_count(self) -> int:
        return len(self.mappers)

    @functools.cached_property
    def bin_counts(self) -> IntArray:
        return np.array([mapper.bin_count for mapper in self.mappers], np.int64)

    @functools.cached_property
    def is_ordered(self) -> BoolArray:
        return np.array([mapper.is_ordered for mapper in self.mappers], bool)


def bin_sample(
    table: TypedTable, sample: Sample, constraints: FeatureConstraints, min_support: int | None
) -> BinnedSample | None:
    """Bin the sampled rows of `table`, in an order that does not depend on that of its features.

    Args:
        table: All the training rows.
        sample: The rows to bin. The targets of its holdout rows are not used.
        constraints: A feature that is forbidden by itself gets no column.
        min_support: The estimator's parameter. A category with fewer rows gets no bin.

    Returns:
        The binned sample, or None if there would be no column.
    """
    features = table.features
    min_support = min_support or compute_default_min_support(len(sample.rows))
    values = {
        index: table.columns[index][sample.rows]
        for index in table.compute_canonical_order()
        if features[index].value_type != "empty" and not constraints.is_forbidden({index})
    }
    ordered_values = {
        index: values[index] for index in values if features[index].value_type != "text"
    }
    targets = sample.loss.targets.T
    thresholds = compute_thresholds(features, ordered_values, targets, sample.is_search_row)

    mappers: list[BinMapper] = []
    for index in values:
        mapper = BinMapper(index, has_missing=bool(pd.isna(table.columns[index]).any()))
        if features[index].value_type == "text":
            mappers += _make_category_mappers(mapper, features[index], values[index], min_support)
        elif index in thresholds:
            mappers.append(replace(mapper, thresholds=thresholds[index]))
    if not mappers:
        return None
    codes = np.array([mapper.compute_codes(values[mapper.feature]) for mapper in mappers])
    numeric_values = {
        column: values[mapper.feature]
        for column, mapper in enumerate(mappers)
        if features[mapper.feature].value_type == "number" and len(mapper.thresholds) > 1
    }
    return BinnedSample(sample, tuple(mappers), codes, numeric_values, min_support)


def compute_default_min_support(row_count: int) -> int:
    """Return the default of `min_support` for a sample of `row_count` rows."""
    base_support = min(max(row_count // 4, 1), _BASE_MIN_SUPPORT)
    return base_support + min(row_count, MAX_TEACHER_ROWS) // _ROWS_PER_EXTRA_SUPPORT


def _make_category_mappers(
    mapper: BinMapper, feature: Feature, values: pd.Categorical, min_support: int
) -> Iterator[BinMapper]:
    """Yield a copy of `mapper` for each batch of the categories that have `min_support` rows."""
    if len(np.unique(values.codes)) < 2:
        return
    counts = values.value_counts()
    frequent = [name for name in feature.categories if counts.get(name, 0) >= min_support]
    has_no_rare_category = len(frequent) == len(counts)
    for categories in itertools.batched(frequent, MAX_VALUE_BINS, strict=False):
        yield replace(mapper, categories=categories, has_no_rare_category=has_no_rare_category)
