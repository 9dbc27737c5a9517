"""Rules and their components, evaluated on columns. Features are referred to by index."""

import functools
import itertools
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Self, overload

import msgspec
import numpy as np
import pandas as pd
from msgspec.structs import replace

from xcskit._utils.typing import BoolArray, FloatArray
from xcskit.exceptions import InputError

Index = Annotated[int, msgspec.Meta(ge=0)]
# By feature index: a pandas.Categorical for text, and otherwise floats with NaN for missing values.
type Columns = Mapping[int, Any]
type Weights = tuple[tuple[Index, float], ...]  # pairs of a feature index and its weight


class _FrozenStruct(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The field names of a subclass are keys in model files."""


class LinearFunction(_FrozenStruct, frozen=True):
    """An affine function: `intercept` plus a weighted sum of numeric features."""

    intercept: float = 0.0
    weights: Weights = ()

    @overload
    def evaluate(self, values: Sequence[float]) -> float: ...
    @overload
    def evaluate(self, values: Columns) -> FloatArray | float: ...
    def evaluate(self, values: Columns | Sequence[float]) -> FloatArray | float:
        """Return the value on `values`, which is one row or a set of columns.

        A function without weights returns a scalar in either case.
        """
        return _compute_weighted_sum(self.weights, values) + self.intercept


class Predicate(_FrozenStruct, frozen=True):
    """A test of one feature, or of a weighted sum of features.

    With no bounds and no categories, it matches every value that is not missing.

    Attributes:
        feature: Index of the tested feature. With `weights`, it must be one of their features.
        lower_bound: Exclusive lower bound, or None.
        upper_bound: Inclusive upper bound, or None.
        categories: The values that match, in place of bounds. Numbers are stored as text.
        is_negated: Whether `categories` lists the values that do not match.
        matches_missing: Whether a missing value matches.
        weights: If not empty, the bounds apply to this weighted sum: an oblique split.
    """

    feature: Index
    lower_bound: float | None = None
    upper_bound: float | None = None
    categories: tuple[str, ...] | None = None
    is_negated: bool = False
    matches_missing: bool = False
    weights: Weights = ()

    def __post_init__(self) -> None:
        if self.feature not in self.features:
            raise InputError(
                f"a predicate's feature must be one of its weighted features {self.features}; "
                f"got {self.feature}"
            )

    @property
    def features(self) -> list[int]:
        """Indices of the features that the predicate reads."""
        return [feature_index for feature_index, _ in self.weights] or [self.feature]

    def matches(self, columns: Columns) -> BoolArray:
        """Return whether each row of `columns` matches, shape (row_count,)."""
        if self.weights:
            values = _compute_weighted_sum(self.weights, columns)
        else:
            values = columns[self.feature]
        if isinstance(values, pd.Categorical):
            return self._match_categorical(values)
        if self.categories is not None:
            is_member = np.isin(values, [float(category) for category in self.categories])
            return np.where(np.isnan(values), self.matches_missing, is_member != self.is_negated)
        return self._match_bounds(values)

    def matches_row(self, row: Sequence[float]) -> bool:
        """Return whether one numeric `row`, with no missing values, matches.

        An agent calls this at every step, where it is faster than `matches`.
        """
        value = _compute_weighted_sum(self.weights, row) if self.weights else row[self.feature]
        if self.categories is not None:
            return (value in _parse_numeric_categories(self.categories)) != self.is_negated
        is_above_lower_bound = self.lower_bound is None or value > self.lower_bound
        return is_above_lower_bound and (self.upper_bound is None or value <= self.upper_bound)

    def _match_categorical(self, values: pd.Categorical) -> BoolArray:
        """Test each distinct category once, and look the rows up by their codes."""
        if self.categories is None:
            category_matches = np.ones(len(values.categories), bool)
        else:
            category_matches = values.categories.isin(self.categories) != self.is_negated
        # The code of a missing value is -1, which selects the appended entry.
        return np.append(category_matches, self.matches_missing)[values.codes]

    def _match_bounds(self, values: FloatArray) -> BoolArray:
        # NaN fails every comparison, including that with infinity.
        is_match = values <= (np.inf if self.upper_bound is None else self.upper_bound)
        if self.lower_bound is not None:
            is_match &= values > self.lower_bound
        if self.matches_missing:
            is_match |= np.isnan(values)
        return is_match


class ShapeFunction(_FrozenStruct, frozen=True):
    """The contribution of one feature, as in a generalised additive model.

    Exactly one of `knots` and `category_groups` is set.

    Attributes:
        feature: Index of the feature.
        coefficients: The value at each knot, or for each category group.
        knots: Strictly increasing. The function is linear between them and constant beyond them.
        category_groups: Categories that have the same value. Any other category has the value 0.
        missing_coefficient: The value where the feature is missing.
    """

    feature: Index
    coefficients: tuple[float, ...]
    knots: tuple[float, ...] = ()
    category_groups: tuple[tuple[str, ...], ...] = ()
    missing_coefficient: float = 0.0

    def __post_init__(self) -> None:
        lengths = {len(self.knots), len(self.category_groups)}
        if not self.coefficients or lengths != {0, len(self.coefficients)}:
            raise InputError(
                "a shape function must have either knots or category groups, with one coefficient "
                f"for each; got {len(self.knots)} knots, {len(self.category_groups)} groups and "
                f"{len(self.coefficients)} coefficients"
            )
        for knot, next_knot in itertools.pairwise(self.knots):
            if not knot < next_knot:
                raise InputError(
                    "the knots of a shape function must be strictly increasing; "
                    f"got {knot} before {next_knot}"
                )

    def evaluate(self, columns: Columns) -> FloatArray:
        """Return the value on each row of `columns`, shape (row_count,)."""
        column = columns[self.feature]
        return self._interpolate_knots(column) if self.knots else self._map_categories(column)

    def scale_coefficients(self, factor: float) -> Self:
        """Return this function multiplied by `factor`."""
        return replace(
            self,
            coefficients=tuple(factor * coefficient for coefficient in self.coefficients),
            missing_coefficient=factor * self.missing_coefficient,
        )

    def _interpolate_knots(self, column: FloatArray) -> FloatArray:
        # Interpolating coefficients that are scaled to [-1, 1] keeps the slopes from overflowing.
        scale = max(map(abs, self.coefficients)) or 1.0
        values = scale * np.interp(column, self.knots, np.divide(self.coefficients, scale))
        return np.where(np.isnan(column), self.missing_coefficient, values)

    def _map_categories(self, column: pd.Categorical) -> FloatArray:
        coefficient_by_category = {
            category: coefficient
            for group, coefficient in zip(self.category_groups, self.coefficients)
            for category in group
        }
        values = [coefficient_by_category.get(category, 0.0) for category in column.categories]
        # The code of a missing value is -1, which selects the appended entry.
        return np.append(values, self.missing_coefficient)[column.codes]


class Rule(_FrozenStruct, frozen=True):
    """A term of an additive model, or an entry of a decision list.

    Attributes:
        predicates: The rule matches a row if all of these do.
        output: Index of the output to which a term adds.
        coefficient: The constant that a term adds where it matches.
        shapes: The shape functions that a term adds where it matches.
        action: In a decision list, the value of each output. A term has none.
        support: Number of training rows that match.
        accuracy: The fraction of those rows that are in the rule's class, or for regression the
            model's mean absolute error on them. It is None if an edit has invalidated it.
        influence: Standard deviation of the term's contribution.
        holdout_effect: The estimate and the standard error, on rows that were not used to select
            the term, of how much higher the outcome is where the predicates match (or if there are
            none, where it exceeds its mean) than elsewhere, adjusted for the other terms.
    """

    predicates: tuple[Predicate, ...] = ()
    output: Index = 0
    coefficient: float = 0.0
    shapes: tuple[ShapeFunction, ...] = ()
    action: tuple[LinearFunction, ...] = ()
    support: int = 0
    accuracy: float | None = 0.0
    influence: float = 0.0
    holdout_effect: tuple[float, float] | None = None

    @property
    def features(self) -> set[int]:
        """Indices of the features that the predicates, the action and the shapes read."""
        predicate_features = (
            index for predicate in self.predicates for index in predicate.features
        )
        action_features = (index for function in self.action for index, _ in function.weights)
        shape_features = (shape.feature for shape in self.shapes)
        return {*predicate_features, *action_features, *shape_features}

    @property
    def has_effect(self) -> bool:
        """Whether any coefficient of the term is not 0."""
        has_nonzero_shape = any(
            any(shape.coefficients) or shape.missing_coefficient for shape in self.shapes
        )
        return bool(self.coefficient) or has_nonzero_shape

    def matches(self, columns: Columns, row_count: int) -> BoolArray:
        """Return whether each row of `columns` matches, shape (row_count,)."""
        is_match = np.ones(row_count, bool)
        for predicate in self.predicates:
            is_match &= predicate.matches(columns)
        return is_match

    def evaluate(self, columns: Columns, row_count: int) -> FloatArray:
        """Return the term's contribution to each row of `columns`, shape (row_count,)."""
        contributions = sum(shape.evaluate(columns) for shape in self.shapes) + self.coefficient
        if isinstance(contributions, np.ndarray) and not self.predicates:
            return contributions
        return contributions * self.matches(columns, row_count)


def _compute_weighted_sum(weights: Weights, values: Columns | Sequence[float]) -> Any:
    """Return a float for one row of `values`, and an array for columns."""
    # `sum` compensates for rounding errors in floats, unlike NumPy and exported code.
    total = 0.0
    for feature_index, weight in weights:
        total = total + weight * values[feature_index]
    return total


@functools.lru_cache(maxsize=4096)
def _parse_numeric_categories(categories: tuple[str, ...]) -> frozenset[float]:
    return frozenset(map(float, categories))
