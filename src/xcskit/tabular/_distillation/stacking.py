"""Stacking (Wolpert, 1992): a weighted sum of models, fitted to their out-of-fold scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from xcskit._utils.constants import MIN_MAGNITUDE
from xcskit._utils.typing import BoolArray, FloatArray, IntArray
from xcskit.tabular._loss import Loss
from xcskit.tabular._sampling import Sample

MIN_HARD_LABEL_WEIGHT = 0.1
_MAX_EXTRA_HARD_LABEL_WEIGHT = 0.6
_WEIGHT_SPREAD_PENALTY = 6.0  # shrinks the models' weights towards their mean
_MAX_MODEL_WEIGHT = 2


@dataclass(frozen=True)
class StackedModel:
    """The result of `stack_models`.

    Attributes:
        sample: The loss and the folds.
        model_scores: For each model, shape (fold_count + 1, output_count, row_count).
        weights: The weight of each model's deviation from the intercept.
        intercept: Shape (output_count, 1).
        noise_variance: As in `Loss`, of the out-of-fold predictions.
        gain: The reduction in out-of-fold loss from that of the intercept, in nats. It is divided
            by the design effect of repeated subjects.
        explained_deviance: The fraction of the intercept's loss that is removed, in [0, 1].
    """

    sample: Sample
    model_scores: tuple[FloatArray, ...]
    weights: FloatArray
    intercept: FloatArray
    noise_variance: FloatArray | float
    gain: float
    explained_deviance: float

    @property
    def hard_label_weight(self) -> float:
        """The weight of the true labels in the distillation targets; lower if they are noisy."""
        return MIN_HARD_LABEL_WEIGHT + _MAX_EXTRA_HARD_LABEL_WEIGHT * self.explained_deviance**6

    def compute_out_of_fold_scores(self) -> FloatArray:
        """Return the scores of the search rows, each from the models that did not train on it."""
        rows = np.flatnonzero(self.sample.is_search_row)
        deviations = _select_out_of_fold(self.model_scores, self.sample, rows) - self.intercept
        return self.intercept + np.tensordot(self.weights, deviations, 1)

    def make_distillation_loss(
        self, fold_indices: Sequence[int], label_mask: BoolArray | bool = True
    ) -> Loss:
        """Return a loss whose targets mix the stacked predictions with the true labels.

        Args:
            fold_indices: The folds whose models are averaged. A repeated one has more weight.
            label_mask: Shape (row_count,). A row that is False gets only the prediction.
        """
        loss = self.sample.loss
        mean_scores = np.array([scores[fold_indices].mean(axis=0) for scores in self.model_scores])
        scores = self.intercept + np.tensordot(self.weights, mean_scores - self.intercept, 1)
        soft_targets = loss.apply_inverse_link(scores)
        label_weight = self.hard_label_weight * label_mask
        targets = soft_targets + label_weight * (loss.targets - soft_targets)
        return replace(loss, targets=targets, noise_variance=self.noise_variance)


def stack_models(
    sample: Sample, model_scores: Sequence[FloatArray], rows: IntArray | None = None
) -> StackedModel:
    """Fit the weights of the models that minimize the out-of-fold loss.

    Args:
        sample: The loss and the folds.
        model_scores: For each model, shape (fold_count + 1, output_count, row_count).
        rows: The rows on which the weights are fitted and the gain is measured. By default, all
            the search rows.
    """
    search_rows = np.flatnonzero(sample.is_search_row)
    if rows is None:
        rows = search_rows
    intercept = sample.loss.select_rows(search_rows).compute_intercept()[:, None]
    deviations = _select_out_of_fold(model_scores, sample, rows) - intercept
    loss = sample.loss.select_rows(rows).estimate_noise(intercept + deviations.mean(axis=0))
    weights = _fit_model_weights(loss, intercept, deviations)
    scores = intercept + np.tensordot(weights, deviations, 1)
    noise_variance = loss.estimate_noise(scores).noise_variance
    if loss.is_classifier:
        null_loss = loss.evaluate(intercept + np.zeros_like(scores))
        gain = null_loss - loss.evaluate(scores)
        explained_deviance = gain / (null_loss + 1e-9)
    else:
        null_variance = loss.estimate_noise(intercept).noise_variance
        gain = float(loss.weights.sum() * np.log(null_variance / noise_variance).sum() / 2)
        explained_deviance = 1 - float(np.mean(noise_variance / null_variance))
    if sample.subject_ids is not None:
        gain /= _estimate_design_effect(loss, scores, intercept, sample.subject_ids[rows])
    return StackedModel(
        sample,
        tuple(model_scores),
        weights,
        intercept,
        noise_variance,
        gain,
        max(explained_deviance, 0),
    )


def _estimate_design_effect(
    loss: Loss, scores: FloatArray, intercept: FloatArray, subject_ids: IntArray
) -> float:
    """Return the factor by which dependence within subjects inflates a gain (Rao and Scott, 1981).

    It is the ratio of the cluster-robust variance of the loss's gradient to the ordinary one.
    """
    residuals, _ = loss.compute_derivatives(loss.apply_inverse_link(scores))
    gradients = (residuals * (scores - intercept)).sum(axis=0)
    subject_gradients = np.bincount(subject_ids, gradients)
    ratio = subject_gradients @ subject_gradients / (gradients @ gradients + MIN_MAGNITUDE)
    return max(float(ratio), 1.0)


def _select_out_of_fold(
    model_scores: Sequence[FloatArray], sample: Sample, rows: IntArray
) -> FloatArray:
    """Return each row's scores from its fold's models; shape (models, outputs, rows)."""
    return np.array([scores[sample.folds[rows], :, rows].T for scores in model_scores])


def _fit_model_weights(loss: Loss, intercept: FloatArray, deviations: FloatArray) -> FloatArray:
    def compute_objective(weights: FloatArray) -> tuple[float, FloatArray]:
        scores = intercept + np.tensordot(weights, deviations, 1)
        residuals, _ = loss.compute_derivatives(loss.apply_inverse_link(scores))
        spread = weights - weights.mean()
        gradient = 2 * _WEIGHT_SPREAD_PENALTY * spread - np.tensordot(deviations, residuals)
        return loss.evaluate(scores) + float(_WEIGHT_SPREAD_PENALTY * spread @ spread), gradient

    model_count = len(deviations)
    equal_weights = np.full(model_count, 1 / model_count)
    bounds = [(0, _MAX_MODEL_WEIGHT)] * model_count
    return minimize(compute_objective, equal_weights, jac=True, bounds=bounds).x
