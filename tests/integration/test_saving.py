"""A saved model loads, is consistent, and contains no data that its rules do not need."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

import xcskit as xk


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


@pytest.fixture
def personal_data():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "mail": [f"secret{index}@example.org" for index in range(200)],
            "family": [f"secret{index}" for index in rng.integers(5, size=200)],
            "town": ["Ely", "Rye"] * 97 + ["secret"] * 2 + ["Ely"] * 4,
            "pay": rng.integers(1000, size=200) + 987_654_000.0,
        }
    )
    return X, X["town"] == "Rye"


def assert_loaded_model_predicts_equally(model, X, path):
    xk.save(model, path)
    assert np.isfinite(model.predict(X)).all()
    assert np.array_equal(xk.load(path).predict(X), model.predict(X))


def test_file_and_pickle_omit_values_that_no_rule_needs(personal_data, path):
    model = xk.XCSClassifier(random_state=0, max_rules=1).fit(*personal_data)
    xk.save(model, path)
    for content in (path.read_bytes(), pickle.dumps(model)):
        assert b"Rye" in content
        assert b"secret" not in content
        assert b"987654" not in content


def test_partial_fit_stores_no_identifiers(personal_data):
    model = xk.XCSClassifier(random_state=0).partial_fit(*personal_data)
    assert b"example.org" not in pickle.dumps(model)


def test_regressor_with_extreme_magnitudes_round_trips(path):
    X = np.random.default_rng(0).random((100, 1))
    model = xk.XCSFRegressor(random_state=0).fit(X * 1e-300, X[:, 0] * 1e100)
    assert_loaded_model_predicts_equally(model, X * 1e-300, path)


def test_approximator_with_a_numpy_scalar_parameter_round_trips(path):
    X = np.random.default_rng(0).random((100, 1))
    model = xk.Approximator(max_trials=np.int64(200), random_state=0).fit(X, X[:, 0])
    assert_loaded_model_predicts_equally(model, X, path)


def test_agent_with_extreme_rewards_round_trips(path):
    env = gym.wrappers.TransformReward(gym.make("xcskit/Maze-v0"), lambda reward: 1e308)
    agent = xk.Agent(env, "xcs", 0).train(100, score_every=50)
    assert_loaded_model_predicts_equally(agent, np.zeros((1, 16)), path)


def test_model_that_would_not_load_leaves_the_file_unchanged(path):
    model = xk.XCSFRegressor(random_state=0).fit(np.arange(20.0)[:, None], np.arange(20.0))
    model.rules_ = replace(model.rules_, base=(np.inf,))
    path.write_text("previous content")
    with pytest.raises(ValueError, match="would not load"):
        xk.save(model, path)
    assert path.read_text() == "previous content"


def test_only_the_training_thread_may_save_during_training(path):
    agent = xk.Agent(gym.make("xcskit/Multiplexer-v0", bits=11), "xcs", 0)
    with ThreadPoolExecutor(1) as pool:

        def save_from_both_threads(_):
            xk.save(agent, path)
            with pytest.raises(RuntimeError, match="another thread is training"):
                pool.submit(xk.save, agent, path).result()

        agent.train(100, save_from_both_threads)
        pool.submit(xk.save, agent, path).result()
    assert xk.load(path).episodes == 100


def test_saving_during_a_refit_writes_the_previous_model(path):
    X = np.arange(40.0)[:, None]
    model = xk.XCSClassifier(random_state=0).fit(X, np.where(X[:, 0] > 9, "big", "small"))
    model.set_params(verbose=lambda *_: xk.save(model, path))
    model.fit(X, X[:, 0] < 9)
    assert xk.load(path).predict([[30]]).tolist() == ["big"]


def test_save_deletes_the_temporary_file_of_a_killed_process(path, paper_toolbox):
    script = """
import os, sys
from xcskit._utils.atomic_write import write_atomically
os.fsync = os._exit
write_atomically(sys.argv[1], b"x")
"""
    subprocess.run([sys.executable, "-c", script, path], check=False)
    assert len(list(path.parent.glob(".*.tmp"))) == 1
    xk.save(paper_toolbox, path)
    assert list(path.parent.iterdir()) == [path]
