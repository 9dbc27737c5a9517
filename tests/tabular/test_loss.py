import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.metrics import log_loss

from xcskit.tabular._loss import MIN_NOISE_VARIANCE, Loss

RNG = np.random.default_rng(0)
WEIGHTS = RNG.random(12) + 0.5
SCORES = RNG.normal(size=(3, 12))
LABELS = np.arange(12) % 3
REGRESSION = Loss(RNG.normal(size=(2, 12)), WEIGHTS, False, np.array([[0.5], [2.0]]))
BINARY = Loss(np.array([LABELS == 1], float), WEIGHTS, True)
MULTICLASS = Loss(np.eye(3)[:, LABELS], WEIGHTS, True)
parametrize_losses = pytest.mark.parametrize(
    "loss", [REGRESSION, BINARY, MULTICLASS], ids=["regression", "binary", "multiclass"]
)


def test_binary_loss_equals_log_loss():
    expected = log_loss(LABELS == 1, expit(SCORES[0]), sample_weight=WEIGHTS, normalize=False)
    assert BINARY.evaluate(SCORES[:1]) == pytest.approx(expected)


def test_multiclass_loss_equals_log_loss():
    probabilities = softmax(SCORES.T, axis=1)
    expected = log_loss(LABELS, probabilities, sample_weight=WEIGHTS, normalize=False)
    assert MULTICLASS.evaluate(SCORES) == pytest.approx(expected)


@parametrize_losses
def test_derivatives_equal_finite_differences(loss):
    scores = SCORES[: loss.output_count]
    step = np.zeros_like(scores)
    step[-1, 4] = 1e-3
    below, middle, above = (loss.evaluate(scores + sign * step) for sign in (-1, 0, 1))
    residuals, hessians = loss.compute_derivatives(loss.apply_inverse_link(scores))
    assert residuals[-1, 4] == pytest.approx((below - above) / 2e-3, rel=1e-4)
    assert hessians[-1, 4] == pytest.approx((below - 2 * middle + above) / 1e-6, rel=1e-4)


@parametrize_losses
def test_intercept_predicts_the_weighted_mean(loss):
    predictions = loss.apply_inverse_link(loss.compute_intercept()[:, None])
    assert predictions[:, 0] == pytest.approx(np.average(loss.targets, axis=1, weights=WEIGHTS))


def test_intercept_is_finite_for_an_absent_class():
    loss = BINARY.select_rows(LABELS != 1)
    assert loss.compute_intercept() == pytest.approx([np.log(1e-6)])


@pytest.mark.parametrize("loss", [BINARY, MULTICLASS])
def test_inverse_link_does_not_overflow(loss):
    with np.errstate(all="raise"):
        probabilities = loss.apply_inverse_link(1e9 * SCORES[: loss.output_count])
    assert (probabilities > 0).all()


def test_estimate_noise_defaults_to_the_variance_of_the_targets():
    expected = np.cov(REGRESSION.targets, aweights=WEIGHTS, bias=True).diagonal()
    noise_variance = REGRESSION.estimate_noise().noise_variance
    assert noise_variance[:, 0] == pytest.approx(expected + MIN_NOISE_VARIANCE)


def test_estimate_noise_leaves_a_classification_loss_unchanged():
    assert BINARY.estimate_noise(SCORES[:1]) is BINARY
