"""Ridge-penalized linear models, fitted by a damped Newton's method.

A *design* matrix has shape (coefficient_count, row_count). Each of its rows holds the values of
one basis function, which adds to one output. `outputs` has the index of that output for each.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from xcskit._utils.typing import FloatArray, IntArray
from xcskit.tabular._loss import Loss

_INTERCEPT_RIDGE = 1e-4
_MAX_ITERATIONS = 100
_MAX_UNCHECKED_STEP = 2.0  # a smaller final step is taken without evaluating the loss
_MAX_DAMPED_STEP = 10.0  # the largest change of a coefficient after a rejected step
_DAMPING_FACTOR = 10

type Chunk = tuple[Loss, FloatArray]  # the loss and the design matrix of some of the rows


class QuadraticModel(NamedTuple):
    """The second-order expansion of a loss with respect to the coefficients."""

    loss_value: float
    negative_gradient: FloatArray
    hessian: FloatArray


class NewtonSolution(NamedTuple):
    """The fitted coefficients, with the penalized loss and its Hessian."""

    coefficients: FloatArray
    loss_value: float
    hessian: FloatArray


def make_ridges(intercept_count: int, basis_count: int, ridge: float | FloatArray) -> FloatArray:
    """Return the penalties of the intercepts, which are negligible, and of the basis functions."""
    return np.append(np.full(intercept_count, _INTERCEPT_RIDGE), np.full(basis_count, ridge))


def compute_scores(
    design: FloatArray, outputs: IntArray, coefficients: FloatArray, output_count: int
) -> FloatArray:
    """Return the scores of a linear model, shape (output_count, row_count).

    Args:
        design: Shape (coefficient_count, row_count).
        outputs: Shape (coefficient_count,). The index of the output that each coefficient adds to.
        coefficients: Shape (coefficient_count,).
        output_count: The number of outputs.
    """
    coordinates = (outputs, np.arange(len(outputs)))
    matrix = sparse.csr_array((coefficients, coordinates), (output_count, len(outputs)))
    return np.asarray(matrix @ design)


def expand_loss(
    loss: Loss, design: FloatArray, outputs: IntArray, coefficients: FloatArray
) -> QuadraticModel:
    """Return the value and the derivatives of the unpenalized `loss` at `coefficients`."""
    scores = compute_scores(design, outputs, coefficients, loss.output_count)
    predictions = loss.apply_inverse_link(scores)
    residuals, row_hessians = loss.compute_derivatives(predictions)
    # A row's softmax Hessian is diag(p) - p p^T. The loop adds only the first part.
    is_softmax = loss.is_classifier and loss.output_count > 1
    if is_softmax:
        row_hessians = predictions * loss.weights
    negative_gradient = np.zeros(len(outputs))
    hessian = np.zeros((len(outputs), len(outputs)))
    for output in range(loss.output_count):
        indices = np.flatnonzero(outputs == output)
        weighted_design = design[indices] * np.sqrt(row_hessians[output])
        negative_gradient[indices] = design[indices] @ residuals[output]
        hessian[np.ix_(indices, indices)] = weighted_design @ weighted_design.T
    if is_softmax:
        factor = (predictions * np.sqrt(loss.weights)).astype(np.float32)[outputs]
        factor *= design
        hessian -= factor @ factor.T
        hessian += np.diag(1e-5 * np.square(factor).sum(axis=1))  # exceeds the float32 rounding
    return QuadraticModel(loss.evaluate(scores), negative_gradient, hessian)


def minimize_loss(
    iter_chunks: Callable[[], Iterable[Chunk]],
    outputs: IntArray,
    initial_coefficients: FloatArray,
    ridges: FloatArray,
    tolerance: float,
    prior_mean: FloatArray | float = 0.0,
) -> NewtonSolution:
    """Minimize the loss plus `ridges @ (coefficients - prior_mean)**2 / 2`.

    After a step that does not reduce the loss, the next is damped (Levenberg, 1944; Marquardt,
    1963). A rare class needs this: its Hessian is so small that a full step overshoots.

    Args:
        iter_chunks: Called for each pass over the rows, so that they need not all be in memory.
        outputs: Shape (coefficient_count,).
        initial_coefficients: Shape (coefficient_count,).
        ridges: Shape (coefficient_count,).
        tolerance: The iteration ends when a step would gain fewer nats than this.
        prior_mean: The coefficients of zero penalty.
    """

    def expand_objective(coefficients: FloatArray) -> QuadraticModel:
        models = [expand_loss(*chunk, outputs, coefficients) for chunk in iter_chunks()]
        loss_value, negative_gradient, hessian = map(sum, zip(*models))
        offsets = coefficients - prior_mean
        return QuadraticModel(
            loss_value + float(ridges @ offsets**2) / 2,
            negative_gradient - ridges * offsets,
            hessian + np.diag(ridges + 1e-9 * np.diagonal(hessian)),  # never singular
        )

    coefficients = initial_coefficients
    model = expand_objective(coefficients)
    damping = 0.0
    for _ in range(_MAX_ITERATIONS):
        step: FloatArray = np.linalg.solve(model.hessian, model.negative_gradient)
        expected_gain = float(step @ model.negative_gradient) / 2
        has_converged = expected_gain < tolerance
        if has_converged and abs(step).max() < _MAX_UNCHECKED_STEP:
            final_loss = model.loss_value - expected_gain
            return NewtonSolution(coefficients + step, final_loss, model.hessian)
        if damping:
            damped_hessian = model.hessian + damping * np.eye(len(step))
            step = np.linalg.solve(damped_hessian, model.negative_gradient)
        next_model = expand_objective(coefficients + step)
        if next_model.loss_value < model.loss_value:
            coefficients = coefficients + step
            model = next_model
            damping /= _DAMPING_FACTOR
        elif step @ model.negative_gradient < 1e-9 * tolerance:
            break  # the remaining gain is below the rounding error
        else:
            min_damping = float(abs(model.negative_gradient).max()) / _MAX_DAMPED_STEP
            damping = max(_DAMPING_FACTOR * damping, min_damping)
        if has_converged:
            break
    return NewtonSolution(coefficients, model.loss_value, model.hessian)
