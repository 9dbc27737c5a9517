"""Selecting a few terms by a forward and a backward pass, as in MARS (Friedman, 1991).

The forward pass adds batches of basis functions by orthogonal least squares. The backward pass
removes the terms whose removal increases the loss least.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from xcskit._utils.typing import FloatArray, IntArray
from xcskit.tabular._candidates.basis import CandidateSet, Ramp, TermKey
from xcskit.tabular._candidates.generate import (
    MAX_JOINT_OUTPUTS,
    add_refined_conditions,
    add_slopes,
)
from xcskit.tabular._distillation.orthogonal_least_squares import (
    CandidateProjection,
    GreedyPicker,
    SelectedFunction,
    SelectionParams,
    TermId,
)
from xcskit.tabular._loss import Loss
from xcskit.tabular._newton import compute_scores, make_ridges, minimize_loss

_MAX_ROUNDS = 80
_MIN_BATCH_SIZE = 3  # basis functions that are added between two fits
_MAX_NEWTON_STEP = 8  # of one row's score, in the forward pass
_REFIT_DIVISOR = 8  # the backward pass refits after removing an eighth of the basis functions


class TermSelector:
    """Selects basis functions from `candidates`, which it also extends.

    Args:
        candidates: The initial candidates.
        loss: The loss on the rows of `candidates`.
        params: The limits and the penalties.
        slope_ramps: A ramp across each column that may have a slope within a rule.
        on_round: Called at the start of each round of the forward pass.

    Attributes:
        selected: The current selection, which is valid even if `select_terms` is interrupted.
    """

    def __init__(
        self,
        candidates: CandidateSet,
        loss: Loss,
        params: SelectionParams,
        slope_ramps: Sequence[Ramp] = (),
        on_round: Callable[[], object] = lambda: None,
    ) -> None:
        self.selected: list[SelectedFunction] = []
        self._candidates = candidates
        self._loss = loss
        self._params = params
        self._slope_ramps = slope_ramps
        self._on_round = on_round
        self._output_count = loss.output_count
        self._tolerance = 0.3 * max(loss.output_count / 5, 1) ** 1.5  # in nats
        self._unsupported: set[int] = set()  # candidates with a bound that excludes too few rows
        self._coefficients = loss.compute_intercept()  # the intercepts, and then the selected
        self._fit_coefficients()

    def select_terms(self) -> None:
        """Add more terms than the limits allow, and then prune them."""
        soft_max_terms = self._params.soft_max_terms
        max_terms = self._params.max_terms
        self._run_forward_pass(soft_max_terms * 3 // 2 + 2, max_terms + max_terms // 4 + 2)
        self._run_backward_pass()
        term_count = len(self.group_by_term())
        if term_count >= soft_max_terms:  # a few better terms may fit after the pruning
            self._run_forward_pass(soft_max_terms + 3, min(term_count, max_terms) + 3)
            self._run_backward_pass()

    def group_by_term(self) -> dict[TermId, list[int]]:
        """Return the indices in `selected` of the basis functions of each term."""
        terms = defaultdict[TermId, list[int]](list)
        for index, (candidate, output) in enumerate(self.selected):
            terms[self._candidates.term_keys[candidate], output].append(index)
        return terms

    def compute_scores(self) -> FloatArray:
        """Return the scores of the current model, shape (output_count, row_count)."""
        design, outputs = self._make_design()
        return compute_scores(design, outputs, self._coefficients, self._output_count)

    def _make_design(self) -> tuple[FloatArray, IntArray]:
        """Return the design matrix of the intercepts and the selection, and each row's output."""
        values = self._candidates.values[[candidate for candidate, _ in self.selected]]
        design = np.vstack([np.ones((self._output_count, values.shape[1])), values])
        outputs = [*range(self._output_count), *(output for _, output in self.selected)]
        return design, np.array(outputs)

    def _fit_coefficients(self) -> None:
        design, outputs = self._make_design()
        ridges = make_ridges(self._output_count, len(self.selected), self._params.ridge)
        initial = np.pad(self._coefficients, (0, len(ridges) - len(self._coefficients)))
        solution = minimize_loss(
            lambda: [(self._loss, design)], outputs, initial, ridges, self._tolerance
        )
        self._coefficients = solution.coefficients
        self._loss_value = solution.loss_value
        self._inverse_hessian = np.linalg.inv(solution.hessian)

    def _run_forward_pass(self, soft_max_terms: int, max_terms: int) -> None:
        """In each round, extend the candidates, select a batch of them, and refit."""
        params = replace(self._params, soft_max_terms=soft_max_terms, max_terms=max_terms)
        for _ in range(_MAX_ROUNDS):
            self._on_round()
            residuals, hessians = self._compute_derivatives()
            self._extend_candidates(residuals, hessians)
            projection = CandidateProjection(
                self._candidates.values, *self._make_design(), residuals, hessians, params.ridge
            )
            picker = GreedyPicker(
                self._candidates, projection, self.selected, self._unsupported, params
            )
            batch_size = _MIN_BATCH_SIZE + self._output_count + len(self.selected) // 3
            batch = list(itertools.islice(picker.iter_best_functions(), batch_size))
            if not batch:
                return
            self.selected += batch
            previous_loss_value = self._loss_value
            self._fit_coefficients()
            has_converged = previous_loss_value - self._loss_value < self._tolerance
            if has_converged and self._output_count > MAX_JOINT_OUTPUTS:
                return
            if len(batch) < _MIN_BATCH_SIZE and len(self.group_by_term()) >= soft_max_terms:
                return

    def _compute_derivatives(self) -> tuple[FloatArray, FloatArray]:
        predictions = self._loss.apply_inverse_link(self.compute_scores())
        residuals, hessians = self._loss.compute_derivatives(predictions)
        if self._loss.is_classifier:
            # A confident error has a hessian near 0, which would predict an unbounded gain.
            hessians = np.maximum(hessians, abs(residuals) / _MAX_NEWTON_STEP)
        return residuals, hessians

    def _extend_candidates(self, residuals: FloatArray, hessians: FloatArray) -> None:
        candidates = self._candidates
        params = self._params
        indicators = [
            candidate
            for candidate, _ in self.selected
            if not candidates.basis_functions[candidate].ramp
        ]
        indicators += candidates.list_indicators()
        add_refined_conditions(
            candidates, residuals, hessians, params.complexity_penalty, params.ridge
        )
        add_slopes(candidates, indicators, self._slope_ramps, residuals, hessians, params.ridge)

    def _run_backward_pass(self) -> None:
        """Between two refits, the coefficients and the inverse Hessian are only updated."""
        while self.selected:
            removal_count = 0
            while removal_count <= len(self.selected) // _REFIT_DIVISOR:
                removals = self._choose_removals()
                if not removals:
                    break
                self._remove_functions(list(itertools.chain(*removals)))
                removal_count += len(removals)
            if not removal_count:
                return
            self._fit_coefficients()

    def _remove_functions(self, indices: list[int]) -> None:
        """Adjust the other coefficients, as in Optimal Brain Surgeon (Hassibi and Stork, 1993)."""
        removed = [self._output_count + index for index in indices]
        covariances = self._inverse_hessian[:, removed]
        adjustments = np.linalg.solve(covariances[removed], covariances.T).T
        coefficients = self._coefficients - adjustments @ self._coefficients[removed]
        inverse_hessian = self._inverse_hessian - adjustments @ covariances.T
        kept = np.delete(np.arange(len(coefficients)), removed)
        self._coefficients = coefficients[kept]
        self._inverse_hessian = inverse_hessian[np.ix_(kept, kept)]
        self.selected = [
            function for index, function in enumerate(self.selected) if index not in indices
        ]

    def _choose_removals(self) -> list[list[int]]:
        """Return the indices of each function or term to remove next, up to one per output."""
        coefficients = self._coefficients[self._output_count :]
        for index, (candidate, _) in enumerate(self.selected):
            if coefficients[index] * self._candidates.required_signs[candidate] < 0:
                return [[index]]
        terms = self.group_by_term()
        # With many outputs, they barely affect each other, so several can lose a term at once.
        max_removals = math.ceil(self._output_count / MAX_JOINT_OUTPUTS)
        if len(terms) > self._params.max_terms:
            max_removals = min(max_removals, len(terms) - self._params.max_terms)
        removals_by_output: dict[int, list[int]] = {}
        for _, indices in sorted(self._iter_removal_options(terms))[:max_removals]:
            removals_by_output.setdefault(self.selected[indices[0]].output, indices)
        return list(removals_by_output.values())

    def _iter_removal_options(
        self, terms: dict[TermId, list[int]]
    ) -> Iterator[tuple[float, list[int]]]:
        """Yield the priority and the indices of each removable function or term; lowest is first.

        The saliency of some functions is the increase in loss that their removal would cause.
        """
        params = self._params
        coefficients = self._coefficients[self._output_count :]
        inverse_hessian = self._inverse_hessian[self._output_count :, self._output_count :]
        saliencies = coefficients**2 / (2 * inverse_hessian.diagonal().clip(1e-30))
        for (term_key, _), indices in terms.items():
            saliency = saliencies[indices[0]]
            if len(indices) > 1:
                block = inverse_hessian[np.ix_(indices, indices)]
                saliency = coefficients[indices] @ np.linalg.solve(block, coefficients[indices]) / 2
                for index in indices:
                    if saliencies[index] < params.complexity_penalty:
                        yield saliencies[index], [index]
            complexity = _compute_term_complexity(term_key, len(indices))
            exceeds_limit = len(terms) > params.max_terms or (
                len(terms) > params.soft_max_terms and saliency < params.min_extra_gain
            )
            if exceeds_limit or saliency < params.complexity_penalty * complexity:
                yield saliency / math.sqrt(complexity), indices


def _compute_term_complexity(term_key: TermKey, function_count: int) -> int:
    """Count the coefficients, and a shape's feature or a rule's predicates and slopes' knots."""
    if isinstance(term_key, int):
        return function_count + 1
    return function_count + len(term_key) + 2 * (function_count - 1)
