"""Picking basis functions by orthogonal least squares (Chen, Billings and Luo, 1989).

Under one quadratic model of the loss, it repeatedly picks the candidate of highest gain per unit
of complexity. A candidate's gain allows for the adjustment of all the selected coefficients.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from xcskit._utils.typing import FloatArray, IntArray
from xcskit.tabular._candidates.basis import CandidateSet, TermKey

_MAX_FUNCTIONS_PER_TERM = 4
_ALL_OUTPUTS = slice(None)

type TermId = tuple[TermKey, int]  # a term's key and its output


@dataclass(frozen=True)
class SelectionParams:
    """The limits and the penalties of a selection.

    Attributes:
        complexity_penalty: The nats that each coefficient, predicate or knot must gain.
        soft_max_terms: Beyond this number, each term must gain `min_extra_gain`.
        max_terms: The maximum number of terms.
        min_extra_gain: In nats.
        ridge: The penalty on each coefficient.
    """

    complexity_penalty: float
    soft_max_terms: int
    max_terms: int
    min_extra_gain: float
    ridge: float


class SelectedFunction(NamedTuple):
    """The index of a candidate basis function, and the output to which it adds."""

    candidate: int
    output: int


class CandidateProjection:
    """The components of the candidates that are orthogonal to the selected basis functions.

    Each output has a separate inner product, which is weighted by its hessians.

    Args:
        values: The candidates, as float32 of shape (candidate_count, row_count).
        design: The intercepts and the selected functions, shape (coefficient_count, row_count).
        outputs: The output of each row of `design`.
        residuals: Shape (output_count, row_count).
        hessians: Shape (output_count, row_count).
        ridge: The penalty on each coefficient.

    Attributes:
        correlations: Shape (output_count, candidate_count). The product of the residuals with each
            orthogonal component, which has the sign of the candidate's coefficient.
    """

    def __init__(
        self,
        values: FloatArray,
        design: FloatArray,
        outputs: IntArray,
        residuals: FloatArray,
        hessians: FloatArray,
        ridge: float,
    ) -> None:
        self._values = values
        self._hessians = hessians
        self._ridge = ridge
        self.correlations = (residuals.astype(np.float32) @ values.T).astype(float)
        self._squared_norms = (hessians.astype(np.float32) @ np.square(values).T).astype(float)
        inner_products = (design * hessians[outputs]).astype(np.float32) @ values.T
        # For each output, the candidates' coordinates in an orthonormal basis of its selection.
        self._coordinates: list[FloatArray] = []
        for output in range(len(residuals)):
            output_design = design[outputs == output]
            gram = output_design * hessians[output] @ output_design.T
            cholesky = np.linalg.cholesky(gram + np.diag(ridge + 1e-6 * gram.diagonal()))
            coordinates = np.linalg.solve(cholesky, inner_products[outputs == output])
            residual_coordinates = np.linalg.solve(cholesky, output_design @ residuals[output])
            self.correlations[output] -= residual_coordinates @ coordinates
            self._coordinates.append(coordinates)
        projected_norms = [np.square(coordinates).sum(axis=0) for coordinates in self._coordinates]
        self._orthogonal_norms = self._squared_norms - projected_norms

    def compute_gains(self, outputs: slice = _ALL_OUTPUTS) -> FloatArray:
        """Return the reduction in loss from adding each candidate to each of `outputs`."""
        return self.correlations[outputs] ** 2 / (2 * self._compute_curvatures(outputs))

    def add_function(self, candidate: int, output: int) -> None:
        """Orthogonalize all the candidates of `output` against `candidate` (Gram-Schmidt)."""
        norm = math.sqrt(self._compute_curvatures((output, candidate)))
        coordinates = self._coordinates[output]
        weighted_values = self._values[candidate] * self._hessians[output].astype(np.float32)
        inner_products = self._values @ weighted_values
        new_coordinates = (inner_products - coordinates[:, candidate] @ coordinates) / norm
        self._coordinates[output] = np.vstack([coordinates, new_coordinates])
        self.correlations[output] -= self.correlations[output, candidate] / norm * new_coordinates
        self.correlations[output, candidate] = 0
        self._orthogonal_norms[output] -= new_coordinates**2

    def _compute_curvatures(self, index: slice | tuple[int, int]) -> FloatArray:
        """Return the squared orthogonal norms, regularized against collinearity."""
        orthogonal_norms = self._orthogonal_norms[index].clip(0)
        return orthogonal_norms + 1e-4 * self._squared_norms[index] + self._ridge


class GreedyPicker:
    """Picks candidates in order of gain per unit of complexity.

    Args:
        candidates: The set to pick from.
        projection: Of `candidates` against `selected`. It is updated with each pick.
        selected: The functions that were selected earlier.
        unsupported: Candidates with a bound that excludes too few rows. It is extended in place.
        params: The limits and the penalties.
    """

    def __init__(
        self,
        candidates: CandidateSet,
        projection: CandidateProjection,
        selected: Iterable[SelectedFunction],
        unsupported: set[int],
        params: SelectionParams,
    ) -> None:
        self._candidates = candidates
        self._projection = projection
        self._unsupported = unsupported
        self._params = params
        complexities = [candidates.compute_complexity(index) for index in range(len(candidates))]
        # Both arrays have shape (output_count, candidate_count).
        self._complexities = np.tile(
            np.array(complexities, float), (len(projection.correlations), 1)
        )
        self._is_new_term = np.ones(self._complexities.shape, bool)
        self._candidates_by_term = defaultdict[TermKey, list[int]](list)
        for index, term_key in enumerate(candidates.term_keys):
            self._candidates_by_term[term_key].append(index)
        self._term_sizes = Counter[TermId]()
        for function in selected:
            self._add_to_term(function)

    def iter_best_functions(self) -> Iterator[SelectedFunction]:
        """Pick and yield the best function, for as long as its score exceeds the penalty."""
        candidates = self._candidates
        params = self._params
        best_candidates = np.zeros(len(self._complexities), int)  # for each output
        best_scores = np.zeros(len(self._complexities))
        stale_outputs = _ALL_OUTPUTS
        while len(candidates):
            scores = self._compute_scores(stale_outputs)
            best_candidates[stale_outputs] = scores.argmax(axis=1)
            best_scores[stale_outputs] = scores.max(axis=1)
            output = int(best_scores.argmax())
            if best_scores[output] <= params.complexity_penalty:
                return
            function = SelectedFunction(int(best_candidates[output]), output)
            condition = candidates.basis_functions[function.candidate].condition
            if not candidates.evaluator.has_supported_bounds(condition):
                self._unsupported.add(function.candidate)
                stale_outputs = _ALL_OUTPUTS
                continue
            self._projection.add_function(*function)
            self._add_to_term(function)
            # Reaching a limit changes the scores of every output.
            is_at_limit = len(self._term_sizes) in (params.soft_max_terms, params.max_terms)
            stale_outputs = _ALL_OUTPUTS if is_at_limit else slice(output, output + 1)
            yield function

    def _compute_scores(self, outputs: slice) -> FloatArray:
        """Return each candidate's gain per unit of complexity, or 0 if it may not be picked."""
        params = self._params
        gains = self._projection.compute_gains(outputs)
        correlations = self._projection.correlations[outputs]
        has_allowed_sign = correlations * self._candidates.required_signs >= 0
        scores = gains / self._complexities[outputs] * has_allowed_sign
        scores[:, list(self._unsupported)] = 0
        term_count = len(self._term_sizes)
        if term_count >= params.soft_max_terms:
            min_gain = params.min_extra_gain if term_count < params.max_terms else np.inf
            scores[self._is_new_term[outputs] & (gains < min_gain)] = 0
        return scores

    def _add_to_term(self, function: SelectedFunction) -> None:
        """Record a pick. Each further function of its term has complexity 1, until that is full."""
        term_key = self._candidates.term_keys[function.candidate]
        self._term_sizes[term_key, function.output] += 1
        is_full = self._term_sizes[term_key, function.output] >= _MAX_FUNCTIONS_PER_TERM
        same_term = self._candidates_by_term[term_key]
        self._complexities[function.output, same_term] = np.inf if is_full else 1
        self._is_new_term[function.output, same_term] = False
