"""Reservoir sampling: a bounded, uniform sample of the rows that `partial_fit` has received."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from xcskit._utils.typing import Array, FloatArray
from xcskit.schema.feature import ColumnValues, Feature
from xcskit.schema.table import TypedTable

_MAX_ROWS = 40_000
_MAX_CELLS = 4_000_000


@dataclass(frozen=True)
class Reservoir:
    """Each row draws a random priority, and the rows with the lowest priorities are kept.

    Attributes:
        seed: Seeds the priorities, together with `seen_row_count`.
        seen_row_count: Number of rows received, including those that were discarded.
        is_incremental: Whether the latest rows came from `partial_fit`. Only then is it saved.
        priorities: Shape (row_count,).
        targets: The encoded targets of the kept rows.
        weights: Their sample weights.
        table: The kept rows, in order of arrival.
    """

    seed: int
    seen_row_count: int = 0
    is_incremental: bool = False
    priorities: FloatArray = field(default_factory=lambda: np.zeros(0))
    targets: Array = field(default_factory=lambda: np.zeros(0))
    weights: FloatArray = field(default_factory=lambda: np.zeros(0))
    table: TypedTable = field(default_factory=lambda: TypedTable((), ()))

    def add_rows(
        self, table: TypedTable, targets: Array, weights: FloatArray, *, is_incremental: bool
    ) -> Reservoir:
        """Return the reservoir after it has received `table`, `targets` and `weights`.

        The result has the feature types of `table`. They must be those of the earlier rows, except
        for a column that was empty so far.
        """
        priorities = np.random.default_rng([self.seed, self.seen_row_count]).random(len(targets))
        seen_row_count = self.seen_row_count + len(targets)
        if self.seen_row_count:
            priorities = np.concatenate([self.priorities, priorities])
            targets = np.concatenate([self.targets, targets])
            weights = np.concatenate([self.weights, weights])
            columns = map(
                _concatenate_columns, table.features, self.table.columns, table.columns, strict=True
            )
            table = TypedTable(table.features, tuple(columns))
        capacity = min(_MAX_ROWS, _MAX_CELLS // len(table.columns) + 1)
        kept_rows = np.sort(np.argsort(priorities)[:capacity])
        return Reservoir(
            self.seed,
            seen_row_count,
            is_incremental,
            priorities[kept_rows],
            targets[kept_rows],
            weights[kept_rows],
            table.select_rows(kept_rows),
        )


def to_categorical(values: ArrayLike) -> ColumnValues:
    """Convert strings and missing values, with the categories in order of appearance."""
    codes, categories = pd.factorize(np.asarray(values, object))
    dtype = pd.CategoricalDtype(pd.Index(categories, dtype="object"))
    return pd.Categorical.from_codes(codes, dtype=dtype)


def _concatenate_columns(
    feature: Feature, old_values: ColumnValues, new_values: ColumnValues
) -> ColumnValues:
    values = np.concatenate([np.asarray(old_values), np.asarray(new_values)])
    return to_categorical(values) if feature.value_type == "text" else values.astype(float)
