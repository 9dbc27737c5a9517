"""Models of when an episode terminates, and of the extra reward that termination brings.

Both take the centered next state: its elements scaled to [-1, 1], followed by a 1.
"""

import numpy as np
lazy from sklearn.linear_model import LogisticRegression  # slow to import

from xcskit._utils.typing import BoolArray, FloatArray

_MAX_INTERACTION_STATE_SIZE = 12  # a larger state gets squares, but no cross products
# The training rows are this many steps up to each termination, and a sample of the other steps.
_STEPS_NEAR_TERMINATION = 6
_MAX_SAMPLED_ROWS = 4000
_TERMINAL_CLASS_WEIGHT = 3.0
_TERMINATION_RIDGE = 1e-3
_GRADIENT_TOLERANCE = 1e-8  # the classes are often separable, so the loss is flat near its minimum

_REWARD_RIDGE = 0.1
_INTERCEPT_RIDGE = 1e-9


def fit_termination_model(centered_states: FloatArray, is_terminal: BoolArray) -> FloatArray:
    """Fit a logistic regression for termination, on quadratic features of the next state.

    Args:
        centered_states: Shape (step_count, state_size + 1), in chronological order.
        is_terminal: Shape (step_count,). Whether each step terminated its episode.

    Returns:
        The upper triangular matrix W for which `x @ W @ x` is the log-odds at centered state x.
    """
    size = centered_states.shape[1]
    weights = np.zeros((size, size))
    is_selected = _select_training_rows(is_terminal)
    labels = is_terminal[is_selected]
    if labels.all() or not labels.any():
        weights[-1, -1] = 1.0 if labels.any() else -1.0
        return weights

    states = centered_states[is_selected]
    rows, columns = np.triu_indices(size)
    if size - 1 > _MAX_INTERACTION_STATE_SIZE:
        is_univariate = (rows == columns) | (columns == size - 1)
        rows = rows[is_univariate]
        columns = columns[is_univariate]
    features = states[:, rows] * states[:, columns]
    weights[rows, columns] = _fit_logistic_regression(features, labels)
    return weights


def fit_terminal_reward(centered_states: FloatArray, extra_rewards: FloatArray) -> FloatArray:
    """Return the ridge regression weights of `extra_rewards` on the terminal `centered_states`."""
    state_size = centered_states.shape[1] - 1
    ridge = np.diag([_REWARD_RIDGE] * state_size + [_INTERCEPT_RIDGE])
    gram_matrix = centered_states.T @ centered_states
    return np.linalg.solve(gram_matrix + ridge, centered_states.T @ extra_rewards)


def _select_training_rows(is_terminal: BoolArray) -> BoolArray:
    window = np.ones(_STEPS_NEAR_TERMINATION)
    is_near_termination = np.convolve(is_terminal, window)[len(window) - 1 :] > 0
    stride = len(is_terminal) // _MAX_SAMPLED_ROWS + 1
    return is_near_termination | (np.arange(len(is_terminal)) % stride == 0)


def _fit_logistic_regression(features: FloatArray, labels: BoolArray) -> FloatArray:
    """Return the coefficients that minimize the class-weighted, L2-regularized log loss."""
    classifier = LogisticRegression(
        alpha=_TERMINATION_RIDGE,
        fit_intercept=False,  # the last feature is the constant 1
        class_weight={True: _TERMINAL_CLASS_WEIGHT, False: 1},
        solver="newton-cholesky",
        tol=_GRADIENT_TOLERANCE,
    )
    return classifier.fit(features, labels).coef_[0]
