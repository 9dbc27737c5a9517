import numpy as np
import pytest

from xcskit._jit import entry_point, get_python_function
from xcskit.lcs.config import Task
from xcskit.lcs.predictions.linear import LeastSquares, Linear, choose_linear_prediction

X = np.array([0.5])
ACTION = np.array([0.25])


@entry_point
def fit_compiled(predictions, inputs, actions, payoffs):
    predictions.reset(0)
    for row in range(len(inputs)):
        predictions.begin_update(inputs[row], actions[row])
        predictions.update(0, inputs[row], actions[row], payoffs[row], 0.2)


def fit_ridge(features, targets):
    gram_matrix = features.T @ features + np.eye(features.shape[1]) / 1000
    return np.linalg.solve(gram_matrix, features.T @ targets)


def fit_nlms(features, targets):
    weights = np.zeros((features.shape[1], targets.shape[1]))
    for row, target in zip(features, targets):
        weights += 0.2 * np.outer(row, target - row @ weights) / (row @ row)
    return weights


def make_trained_predictions(part):
    predictions = part.build(Task(1, action_dim=1), 2)
    get_python_function(fit_compiled)(predictions, [X], [ACTION], [[1.0]])
    return predictions


@pytest.mark.parametrize(
    "fit",
    [
        pytest.param(fit_compiled, marks=pytest.mark.requires_jit, id="compiled"),
        pytest.param(get_python_function(fit_compiled), id="python"),
    ],
)
@pytest.mark.parametrize(
    ("part", "fit_reference"), [(LeastSquares(), fit_ridge), (Linear(), fit_nlms)]
)
@pytest.mark.parametrize("input_count", [1, 2, 9])
def test_prediction_agrees_with_the_reference_algorithm(fit, part, fit_reference, input_count):
    generator = np.random.default_rng(0)
    inputs = generator.random((40, input_count))
    actions = generator.random((40, 1))
    payoffs = generator.random((40, 2))
    predictions = part.build(Task(input_count, action_dim=1, outputs=2), 1)
    fit(predictions, inputs, actions, payoffs)
    features = np.column_stack([np.ones(40), inputs, actions])
    actual = [predictions.predict(0, inputs[0], actions[0], output) for output in range(2)]
    assert actual == pytest.approx(features[0] @ fit_reference(features, payoffs))


def test_update_returns_the_error_before_the_correction():
    predictions = Linear(initial=0.25, offset=5).build(Task(1, action_dim=1), 1)
    predictions.reset(0)
    predictions.begin_update(X, ACTION)
    assert predictions.update(0, X, ACTION, [1.0], 0.2) == pytest.approx(0.75)


@pytest.mark.parametrize(("reset_children", "expected"), [(False, 0.2), (True, 0)])
def test_offspring_inherits_the_weights_unless_reset(reset_children, expected):
    predictions = make_trained_predictions(Linear(reset_children=reset_children))
    predictions.inherit(1, 0, 0)
    assert predictions.predict(1, X, ACTION, 0) == pytest.approx(expected)


def test_least_squares_offspring_inherits_the_weights_but_not_the_covariance():
    predictions = make_trained_predictions(LeastSquares(initial_variance=7))
    predictions.inherit(1, 0, 0)
    assert predictions.describe(1) == predictions.describe(0)
    assert np.array_equal(predictions.covariances[1, :, :3], 7 * np.eye(3))


def test_describe_names_inputs_and_actions():
    predictions = Linear(offset=2).build(Task(1, action_dim=1), 1)
    predictions.weights.values[0, 0, :3] = [0.5, -3, 4]
    assert predictions.describe(0) == "1 - 3*x0 + 4*a0"


@pytest.mark.parametrize(("input_count", "expected"), [(30, LeastSquares()), (31, Linear())])
def test_least_squares_is_chosen_only_for_few_inputs(input_count, expected):
    assert choose_linear_prediction(input_count) == expected
