import pickle

import numpy as np
import pandas as pd
import pytest

from xcskit.exceptions import InputError
from xcskit.tabular.xcsf import Approximator

FRAME = pd.DataFrame(np.random.default_rng(0).random((30, 2)) * [1, 1000], columns=[10, 20])
TARGETS = (5 + FRAME[10] + FRAME[20] / 500).to_numpy()


def fit_approximator(X=FRAME, y=TARGETS, max_trials=150):
    return Approximator(max_trials=max_trials, random_state=0).fit(X, y)


@pytest.fixture(scope="module")
def model():
    return fit_approximator()


def test_linear_function_is_predicted_in_its_units(model):
    assert model.score(FRAME, TARGETS) > 0.9


def test_inputs_are_clipped_to_the_training_range(model):
    corner = FRAME.max().to_numpy()[None]
    assert model.predict(corner * 100) == model.predict(corner)


def test_integer_labels_are_matched_in_any_order(model):
    assert np.array_equal(model.predict(FRAME[[20, 10]]), model.predict(FRAME))


def test_frame_with_other_labels_is_read_by_position(model):
    assert np.array_equal(model.predict(FRAME.set_axis([0, 1], axis=1)), model.predict(FRAME))


def test_pickled_model_gives_the_same_predictions(model):
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(FRAME), model.predict(FRAME))


def test_constant_two_dimensional_target_is_predicted_with_its_shape():
    targets = np.full((30, 1), 7.0)
    assert fit_approximator(y=targets, max_trials=20).predict(FRAME) == pytest.approx(targets)


def test_zero_trials_raise_input_error():
    with pytest.raises(InputError, match="max_trials"):
        fit_approximator(max_trials=0)


def test_missing_input_raises_input_error(model):
    with pytest.raises(InputError, match="contains NaN"):
        model.predict([[np.nan, 1.0]])
