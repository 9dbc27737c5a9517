import numpy as np
import pytest
from support.tabular import make_data, make_table

from xcskit.exceptions import InputError
from xcskit.tabular._training_data import MAX_OUTPUTS, compute_mean_and_scale, winsorize_targets

TABLE = make_table(x=[1.0, 2.0, 3.0])


def test_two_classes_have_one_output():
    assert make_data(TABLE, [0, 1, 1]).loss.targets.tolist() == [[0, 1, 1]]


def test_three_classes_are_one_hot_encoded():
    assert make_data(TABLE, [2, 0, 1]).loss.targets.tolist() == [[0, 1, 0], [0, 0, 1], [1, 0, 0]]


def test_numeric_targets_are_standardized():
    data = make_data(TABLE, [10.0, 20.0, 30.0])
    assert data.loss.targets[0] == pytest.approx(np.sqrt(1.5) * np.array([-1, 0, 1]))


def test_loss_weights_have_mean_one():
    data = make_data(TABLE, [0, 1, 1], weights=np.array([2.0, 2.0, 8.0]))
    assert data.loss.weights.tolist() == [0.5, 0.5, 2]


def test_too_many_outputs_are_rejected():
    with pytest.raises(InputError, match="at most 200 classes or targets; got 201"):
        make_data(TABLE, [0, 1, MAX_OUTPUTS])


def test_mean_and_scale_do_not_overflow():
    means, scales = compute_mean_and_scale(np.array([[1e308], [1.6e308]]))
    assert means == pytest.approx([1.3e308])
    assert scales == pytest.approx([0.3e308])


def test_scale_of_a_constant_column_is_one():
    assert compute_mean_and_scale(np.full((7, 1), 0.1))[1].tolist() == [1]


def test_winsorize_targets_clips_only_extreme_values():
    targets = np.append(np.arange(100.0), 1e6)[:, None]
    clipped, is_outlier = winsorize_targets(targets)
    assert np.flatnonzero(is_outlier).tolist() == [100]
    assert clipped[:, 0].tolist() == [*range(100), 98 + 3 * (98 - 2)]


def test_winsorize_targets_keeps_the_rare_values_of_a_nearly_constant_target():
    targets = np.append(np.zeros(100), 1.0)[:, None]
    assert not winsorize_targets(targets)[1].any()
