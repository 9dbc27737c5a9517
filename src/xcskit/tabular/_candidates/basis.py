"""Basis functions, and the set of candidates from which the terms are selected.

A term is a weighted sum of basis functions that have the same `TermKey`: a rule with its slopes,
or the shape function of one feature.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from xcskit._utils.typing import BoolArray, FloatArray, IntArray
from xcskit.tabular._binning import BinnedSample
from xcskit.tabular._candidates.local_search import BinnedDataset, GainParams, refine_condition
from xcskit.tabular._conditions import (
    CODE_COUNT,
    MISSING_BIN,
    BinPredicate,
    Condition,
    make_value_mask,
    to_dense_condition,
    to_sparse_condition,
)
from xcskit.tabular._constraints import FeatureConstraints

MAX_CANDIDATES = 2600

type TermKey = int | Condition  # the feature of a shape function, or the condition of a rule


class Ramp(NamedTuple):
    """A function of a numeric column that rises from 0 at `low` to 1 at `high`, and is flat beyond.

    A missing value is replaced by the column's median.
    """

    column: int
    low: float
    high: float


class BasisFunction(NamedTuple):
    """The indicator of `condition`, multiplied by `ramp` if there is one."""

    condition: Condition = ()
    ramp: Ramp | None = None


class ConditionEvaluator:
    """Matches, checks and refines conditions on some rows and columns of a binned sample.

    Its conditions and ramps refer to a column by its index in `columns`.

    Args:
        binned: The sample.
        rows: Indices of rows of the sample.
        columns: Indices of columns of the sample.
        constraints: The user's constraints.
        max_predicates: The maximum number of columns of a valid function, including its ramp.

    Attributes:
        numeric_values: The values of each column that may have ramps, with the median imputed.
        directions: The monotonic constraint of each column: 1, -1 or 0.
    """

    def __init__(
        self,
        binned: BinnedSample,
        rows: IntArray,
        columns: IntArray,
        constraints: FeatureConstraints,
        max_predicates: int,
    ) -> None:
        self.columns: list[int] = columns.tolist()
        self.row_count = len(rows)
        self.min_support = binned.min_support
        self.mappers = [binned.mappers[column] for column in self.columns]
        self.directions = [constraints.directions.get(mapper.feature, 0) for mapper in self.mappers]
        self.numeric_values = {
            index: _impute_median(binned.numeric_values[column][rows])
            for index, column in enumerate(self.columns)
            if column in binned.numeric_values
        }
        self._dataset = BinnedDataset.from_codes(
            binned.codes[np.ix_(columns, rows)].T,
            binned.bin_counts[columns],
            binned.is_ordered[columns],
        )
        self._constraints = constraints
        self._max_predicates = max_predicates
        self._match_cache: dict[BinPredicate, BoolArray] = {}

    @property
    def codes(self) -> IntArray:
        """Shape (column_count, row_count)."""
        return self._dataset.codes_by_column

    def compute_match_mask(self, condition: Condition) -> BoolArray:
        """Return whether each row passes every predicate of `condition`."""
        match_mask = np.ones(self.row_count, bool)
        for predicate in condition:
            if predicate not in self._match_cache:
                column, excluded = predicate
                self._match_cache[predicate] = ~_unpack_mask(excluded)[self.codes[column]]
            match_mask &= self._match_cache[predicate]
        return match_mask

    def normalize_condition(self, condition: Condition) -> Condition:
        """Make each numeric bound exclude missing values, and drop empty predicates.

        A bound then cannot owe its support to rows whose value is missing.
        """
        predicates = []
        for column, excluded in condition:
            mapper = self.mappers[column]
            if mapper.is_ordered:
                all_values = make_value_mask(mapper.bin_count)
                excluded &= all_values | 1 << MISSING_BIN
                if 0 < excluded & all_values < all_values:
                    excluded |= 1 << MISSING_BIN
            if excluded:
                predicates.append((column, excluded))
        return tuple(predicates)

    def refine_condition(
        self, condition: Condition, residuals: FloatArray, hessians: FloatArray, params: GainParams
    ) -> Condition:
        """Return the normalized result of a local search that starts from `condition`.

        Args:
            condition: The initial condition.
            residuals: Shape (row_count,).
            hessians: Shape (row_count,).
            params: The parameters of the score that the search maximizes.
        """
        masks = to_dense_condition(condition, len(self.columns))
        refine_condition(self._dataset, masks, residuals, hessians, params)
        return self.normalize_condition(to_sparse_condition(masks))

    def has_supported_bounds(self, condition: Condition) -> bool:
        """Return whether each bound excludes `min_support` rows that pass the other predicates."""
        for index, (column, excluded) in enumerate(condition):
            passes_others = self.compute_match_mask(condition[:index] + condition[index + 1 :])
            counts = np.bincount(self.codes[column][passes_others], minlength=CODE_COUNT)
            is_excluded = _unpack_mask(excluded)
            bin_count = self.mappers[column].bin_count
            included_codes = np.flatnonzero(~is_excluded[:bin_count])
            if self.mappers[column].is_ordered and 0 < len(included_codes) < bin_count:
                sides = (counts[: included_codes[0]], counts[included_codes[-1] + 1 : bin_count])
                support = min(side.sum() for side in sides if len(side))
            else:
                support = counts[is_excluded].sum()
            if support < self.min_support:
                return False
        return True

    def compute_required_sign(self, basis_function: BasisFunction) -> int | None:
        """Return the sign that the constraints require of the function's coefficient.

        Returns:
            1 or -1; 0 if either sign is allowed; or None if the function itself is not.
        """
        condition, ramp = basis_function
        columns = [column for column, _ in condition]
        used_columns = [*columns, ramp.column] if ramp else columns
        features = {self.mappers[column].feature for column in used_columns}
        if len(set(used_columns)) > self._max_predicates or self._constraints.is_forbidden(
            features
        ):
            return None
        if ramp and not condition:
            return self.directions[ramp.column]
        if ramp:  # a slope within a rule cannot be kept monotonic
            return None if any(self.directions[column] for column in used_columns) else 0
        signs = set[int]()
        for column, excluded in condition:
            bin_count = self.mappers[column].bin_count
            if make_value_mask(bin_count) & ~excluded:
                has_lower_bound = excluded & 1
                has_upper_bound = excluded >> (bin_count - 1) & 1
                signs.add(self.directions[column] * has_lower_bound)
                signs.add(-self.directions[column] * has_upper_bound)
        return None if {1, -1} <= signs else sum(signs)


class CandidateSet:
    """A growing set of at most `MAX_CANDIDATES` valid basis functions.

    Attributes:
        evaluator: The rows and the columns on which the functions are evaluated.
        basis_functions: The candidates, in order of addition.
        term_keys: The term to which each candidate would belong.
    """

    def __init__(self, evaluator: ConditionEvaluator) -> None:
        self.evaluator = evaluator
        self.basis_functions: list[BasisFunction] = []
        self.term_keys: list[TermKey] = []
        self._values = np.empty((MAX_CANDIDATES, evaluator.row_count), np.float32)
        self._required_signs = np.zeros(MAX_CANDIDATES, int)
        self._examined: set[BasisFunction] = set()

    def __len__(self) -> int:
        return len(self.basis_functions)

    @property
    def values(self) -> FloatArray:
        """Shape (candidate_count, row_count), as float32."""
        return self._values[: len(self)]

    @property
    def required_signs(self) -> IntArray:
        """The sign that each candidate's coefficient must have, or 0 if either is allowed."""
        return self._required_signs[: len(self)]

    def add_functions(
        self, basis_functions: Iterable[BasisFunction], max_count: int = MAX_CANDIDATES
    ) -> None:
        """Add the first `max_count` of `basis_functions` that are new, valid and supported."""
        max_length = min(len(self) + max_count, MAX_CANDIDATES)
        for condition, ramp in basis_functions:
            if len(self) >= max_length:
                break
            basis_function = BasisFunction(self.evaluator.normalize_condition(condition), ramp)
            is_constant = basis_function == BasisFunction()
            if not (is_constant or basis_function in self._examined):
                self._examined.add(basis_function)
                self._add_if_valid(basis_function)

    def add_conditions(
        self, conditions: Iterable[Condition], max_count: int = MAX_CANDIDATES
    ) -> None:
        """Add the indicators of `conditions`, as `add_functions` does."""
        self.add_functions(map(BasisFunction, conditions), max_count)

    def list_indicators(self) -> list[int]:
        """Return the indices of the candidates that have no ramp."""
        return [index for index, (_, ramp) in enumerate(self.basis_functions) if not ramp]

    def compute_complexity(self, index: int) -> int:
        """Return the complexity of a term that consists of candidate `index` alone."""
        term_key = self.term_keys[index]
        is_slope = self.basis_functions[index].ramp is not None
        if isinstance(term_key, int):
            return 2
        return 1 + len(term_key) + 2 * is_slope  # its coefficient, its predicates and two knots

    def _add_if_valid(self, basis_function: BasisFunction) -> None:
        evaluator = self.evaluator
        sign = evaluator.compute_required_sign(basis_function)
        if sign is None:
            return
        condition, ramp = basis_function
        match_mask = evaluator.compute_match_mask(condition)
        match_count = np.count_nonzero(match_mask)
        support = min(match_count, evaluator.row_count - match_count)
        if condition and support < evaluator.min_support:
            return
        if ramp:
            # Halving each operand avoids overflow.
            offsets = evaluator.numeric_values[ramp.column] / 2 - ramp.low / 2
            ramp_values = (offsets / (ramp.high / 2 - ramp.low / 2)).clip(0, 1)
            self._values[len(self)] = match_mask * ramp_values
        else:
            self._values[len(self)] = match_mask
        self._required_signs[len(self)] = sign
        self.term_keys.append(self._get_term_key(basis_function))
        self.basis_functions.append(basis_function)

    def _get_term_key(self, basis_function: BasisFunction) -> TermKey:
        """Return the key of the term that contains `basis_function`.

        It is the feature index for part of a shape function: an unconditional ramp, or a single
        predicate on categories or missingness. Otherwise it is the condition.
        """
        condition, ramp = basis_function
        mappers = self.evaluator.mappers
        if ramp:
            return condition or mappers[ramp.column].feature
        if len(condition) == 1:
            column, excluded = condition[0]
            all_values = make_value_mask(mappers[column].bin_count)
            if not mappers[column].is_ordered or excluded & all_values in (0, all_values):
                return mappers[column].feature
        return condition


def _unpack_mask(mask: int) -> BoolArray:
    """Return whether each code is in `mask`, shape (CODE_COUNT,)."""
    return mask >> np.arange(CODE_COUNT) & 1 == 1


def _impute_median(values: FloatArray) -> FloatArray:
    present = values[~np.isnan(values)]
    return np.where(np.isnan(values), np.median(present) if len(present) else 0.0, values)
