"""The weighted loss of additive scores, in nats: squared error, logistic or softmax."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from xcskit._utils.typing import BoolArray, FloatArray, IntArray

# As a fraction of a target's variance. A smaller error does not justify a term.
MIN_NOISE_VARIANCE = 3e-4
_MIN_CLASS_FRACTION = 1e-6
_MAX_LOG_ODDS = 30


@dataclass(frozen=True)
class Loss:
    """The targets of some rows, and the loss of scores against them.

    Rows are the last axis of every array. Two classes have one output, the log-odds of the second.

    Attributes:
        targets: Shape (output_count, row_count). Class probabilities, or standardized numbers.
        weights: Shape (row_count,).
        is_classifier: Whether the loss is cross-entropy, and not squared error.
        noise_variance: For regression, each output's unexplained variance, shape (output_count, 1).
    """

    targets: FloatArray
    weights: FloatArray
    is_classifier: bool
    noise_variance: FloatArray | float = 1.0

    @property
    def output_count(self) -> int:
        return len(self.targets)

    def select_rows(self, rows: slice | IntArray | BoolArray) -> Self:
        """Return the loss on a subset of the rows."""
        return replace(self, targets=self.targets[:, rows], weights=self.weights[rows])

    def compute_intercept(self) -> FloatArray:
        """Return the constant scores of minimum loss, shape (output_count,)."""
        means = self.targets @ self.weights / self.weights.sum()
        if not self.is_classifier:
            return means
        means = means.clip(_MIN_CLASS_FRACTION, 1 - _MIN_CLASS_FRACTION)
        return np.log(means / (1 - means) if self.output_count == 1 else means)

    def apply_inverse_link(self, scores: FloatArray) -> FloatArray:
        """Convert `scores` of shape (..., output_count, row_count) to predicted targets."""
        if not self.is_classifier:
            return scores
        if self.output_count == 1:
            return 1 / (1 + np.exp(-scores.clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS)))
        odds = np.exp(np.maximum(scores - scores.max(axis=-2, keepdims=True), -_MAX_LOG_ODDS))
        return odds / odds.sum(axis=-2, keepdims=True)

    def evaluate(self, scores: FloatArray) -> float:
        """Return the weighted sum of the loss of `scores`, which have the shape of `targets`."""
        if not self.is_classifier:
            losses = (self.targets - scores) ** 2 / (2 * self.noise_variance)
        elif self.output_count == 1:
            losses = np.logaddexp(0, scores) - self.targets * scores
        else:
            shifted_scores = scores - scores.max(axis=0)
            log_normalizer = np.log(np.exp(shifted_scores.clip(-_MAX_LOG_ODDS)).sum(axis=0))
            losses = self.targets * (log_normalizer - shifted_scores)
        return float(losses.sum(axis=0) @ self.weights)

    def compute_derivatives(self, predictions: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Differentiate the loss with respect to each score.

        Args:
            predictions: The result of `apply_inverse_link`.

        Returns:
            The residuals (negative gradients) and the hessians (second derivatives). Both are
            weighted, and have the shape of `targets`.
        """
        if self.is_classifier:
            hessians = predictions * (1 - predictions)
        else:
            hessians = np.ones_like(predictions)
        weights = self.weights / self.noise_variance
        return (self.targets - predictions) * weights, hessians * weights

    def estimate_noise(self, scores: FloatArray | None = None) -> Self:
        """Return a copy whose `noise_variance` is the mean squared error of `scores`.

        By default the scores are the intercept. A classification loss is returned unchanged.
        """
        if self.is_classifier:
            return self
        if scores is None:
            scores = self.compute_intercept()[:, None]
        squared_errors = (self.targets - scores) ** 2 @ self.weights / self.weights.sum()
        return replace(self, noise_variance=squared_errors[:, None] + MIN_NOISE_VARIANCE)
