import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss
from support.tabular import draw_noise, make_sample

from xcskit.tabular._distillation.stacking import MIN_HARD_LABEL_WEIGHT, stack_models

SIGNAL, NOISE, UNRELATED = draw_noise((3, 400))
TARGETS = SIGNAL + 0.5 * NOISE
FOLDS = np.arange(400) % 2


def repeat_for_folds(scores):
    return np.tile(scores, (3, 1, 1))


def stack_signal(targets=TARGETS):
    return stack_models(make_sample(targets), [repeat_for_folds(SIGNAL)])


def test_informative_model_gets_the_weight():
    scores = [repeat_for_folds(SIGNAL), repeat_for_folds(UNRELATED)]
    assert stack_models(make_sample(TARGETS), scores).weights == pytest.approx([1, 0], abs=0.1)


def test_memorizing_the_training_rows_gains_nothing():
    scores = np.array([[np.where(fold == FOLDS, UNRELATED, TARGETS)] for fold in range(3)])
    assert stack_models(make_sample(TARGETS), [scores]).gain < 1


def test_regression_statistics_describe_the_residual_noise():
    model = stack_signal()
    assert model.noise_variance.item() == pytest.approx(0.25, rel=0.15)
    assert model.explained_deviance == pytest.approx(0.8, abs=0.05)


def test_classification_gain_is_the_reduction_in_log_loss():
    labels = TARGETS > 0
    model = stack_signal(labels)
    null_loss = log_loss(labels, np.full(400, labels.mean()), normalize=False)
    model_loss = log_loss(labels, expit(model.compute_out_of_fold_scores()[0]), normalize=False)
    assert model.gain == pytest.approx(null_loss - model_loss)


def test_gain_is_measured_on_the_chosen_rows():
    scores = [repeat_for_folds(np.where(FOLDS == 0, UNRELATED, SIGNAL))]
    assert stack_models(make_sample(TARGETS), scores, np.flatnonzero(FOLDS == 0)).gain < 1


@pytest.mark.parametrize(
    ("targets", "expected"), [(UNRELATED, MIN_HARD_LABEL_WEIGHT), (SIGNAL, 0.7)]
)
def test_hard_label_weight_rises_with_the_explained_deviance(targets, expected):
    assert stack_signal(targets).hard_label_weight == pytest.approx(expected, abs=0.01)


def test_distillation_targets_use_only_unmasked_labels():
    model = stack_signal()
    predictions = model.compute_out_of_fold_scores()[0]
    label_mask = FOLDS == 0
    mixture = predictions + model.hard_label_weight * (TARGETS - predictions)
    targets = model.make_distillation_loss([0, 1], label_mask).targets[0]
    assert targets == pytest.approx(np.where(label_mask, mixture, predictions))
