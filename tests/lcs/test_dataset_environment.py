import numpy as np

from xcskit.lcs.dataset_environment import DatasetEnvironment
from xcskit.lcs.protocols import TERMINATED


def test_each_epoch_visits_every_row_once_in_a_new_order():
    environment = DatasetEnvironment.from_arrays(np.arange(7.0)[:, None], np.zeros(7))
    x = np.zeros(1)
    visited_rows = []
    for seed in range(14):
        environment.reset(seed)
        environment.observe(x)
        visited_rows.append(x[0])
    assert sorted(visited_rows[:7]) == list(range(7))
    assert sorted(visited_rows[7:]) == list(range(7))
    assert visited_rows[:7] != visited_rows[7:]


def test_reward_is_the_targets_of_the_observed_row():
    inputs = np.arange(10.0).reshape(5, 2)
    environment = DatasetEnvironment.from_arrays(inputs, -inputs)
    x = np.zeros(2)
    reward = np.zeros(2)
    environment.reset(3)
    assert environment.observe(x) == 2
    assert environment.step(np.zeros(2), reward) == TERMINATED
    environment.rescale(reward)
    assert reward.tolist() == (-x).tolist()
