"""End-to-end tests of the default agent, whose policy is a decision list."""

import pickle
import subprocess

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from gymnasium import spaces
from support.rl_environments import RecordingWrapper, make_adapter

import xcskit as xk
from xcskit.exceptions import InputError, InputNote
from xcskit.rl.decision_list.model_based import rollout_evaluator
from xcskit.rl.decision_list.model_based.dynamics import ENSEMBLE_SIZE, simulate_policies
from xcskit.rl.decision_list.model_based.dynamics_fit import fit_dynamics_model
from xcskit.rl.decision_list.replay_buffer import Transitions


class ShopEnv(gym.Env):
    """The best action orders the missing stock, and opens on weekdays. Overstocking is masked."""

    observation_space = spaces.Dict(stock=spaces.Discrete(4), day=spaces.Discrete(7, start=1))
    action_space = spaces.MultiDiscrete([4, 2])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = {"stock": self.np_random.integers(4), "day": self.np_random.integers(1, 8)}
        order_mask = np.arange(4) <= 3 - self.state["stock"]
        return self.state, {"action_mask": (order_mask, np.ones(2))}

    def step(self, action):
        order, is_open = action
        assert order + self.state["stock"] <= 3
        reward = order + (is_open == (self.state["day"] < 6))
        return self.state, float(reward), True, False, {}


class LinearTargetEnv(gym.Env):
    """The best action is (x0 - x1, 3)."""

    observation_space = spaces.Box(0, 100, (2,))
    action_space = spaces.Box(-100, 100, (2,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = self.np_random.uniform(0, 100, 2).astype(np.float32)
        return self.state, {}

    def step(self, action):
        errors = action - [self.state[0] - self.state[1], 3]
        return self.state, -float(errors @ errors) / 100, True, False, {}


class MaskedChoiceEnv(LinearTargetEnv):
    """The reward is the action, 5 to 7. Action 7 is masked unless x0 > 50."""

    action_space = spaces.Discrete(3, start=5)

    def reset(self, **arguments):
        state, _ = super().reset(**arguments)
        return state, {"action_mask": [1, 1, state[0] > 50]}

    def step(self, action):
        assert action < 7 or self.state[0] > 50
        return self.state, float(action), True, False, {}


@pytest.fixture(scope="module")
def cartpole_agent():
    env = RecordingWrapper(gym.make("CartPole-v1"))
    names = ["position", "velocity", "angle", "angular_velocity"]
    agent = xk.Agent(env, random_state=0, names=names).train(steps=5000)
    assert env.step_count == agent.steps == 5000
    return agent


@pytest.fixture(scope="module")
def shop_agent():
    return xk.Agent(ShopEnv(), random_state=0).train(steps=2000)


@pytest.fixture(scope="module")
def linear_agent():
    return xk.Agent(LinearTargetEnv(), random_state=0).train(steps=3000)


def load_exported_policy(agent):
    """Return the function `act` of the Python export."""
    namespace = {}
    exec(xk.export(agent, "python"), namespace)
    return namespace["act"]


def flatten_observations(agent, observations):
    return [agent.environment.observation_spec.to_row(value).tolist() for value in observations]


def run_act(agent, observations, directory):
    return [agent.act(observation) for observation in observations]


def run_python_export(agent, observations, directory):
    return list(map(load_exported_policy(agent), observations))


def run_parsed_text(agent, observations, directory):
    parsed_rules = xk.RuleSet.parse(str(agent.rules_))
    assert str(parsed_rules) == str(agent.rules_)
    return parsed_rules.predict(flatten_observations(agent, observations))


def run_c_export(agent, observations, directory):
    action_size = agent.environment.action_spec.size
    lines = [xk.export(agent, "c"), "#include <stdio.h>", "int main(void) {", "double action[9];"]
    for row in flatten_observations(agent, observations):
        lines.append(f"xk_act((double[]){{{', '.join(map(repr, row))}}}, action);")
        lines.append(f'for (int i = 0; i < {action_size}; i++) printf("%.17g ", action[i]);')
    (directory / "policy.c").write_text("\n".join([*lines, "}"]))
    compiler_command = ["gcc", "-std=c11", "-Wall", "-Werror", "policy.c", "-lm"]
    subprocess.run(compiler_command, cwd=directory, check=True)
    return subprocess.check_output([directory / "a.out"]).split()


def test_cartpole_agent_reaches_the_maximum_return(cartpole_agent):
    score = cartpole_agent.evaluate(5)
    assert score.reward == 500
    assert score.random < 50


def test_cartpole_rules_are_few_and_use_the_input_names(cartpole_agent):
    assert len(cartpole_agent.rules_) <= 3
    assert "angular_velocity" in str(cartpole_agent.rules_)


def test_default_agent_solves_frog_2():
    assert xk.Agent("xcskit/Frog2-v0", random_state=0).train(20_000).evaluate(500).reward > 0.98


def test_default_agent_finds_the_shortest_paths_of_a_maze():
    env = gym.make("xcskit/Maze-v0", layout="woods1")
    assert xk.Agent(env, random_state=0).train(1500).evaluate(2000).steps < 1.73


def test_evaluate_reports_that_a_maze_needs_memory():
    agent = xk.Agent(gym.make("xcskit/Maze-v0", layout="woods101"), random_state=0)
    with pytest.warns(InputNote, match="distinct states share an observation.*'dgp'"):
        agent.train(steps=5000).evaluate(baseline=False)


def test_default_agent_finds_the_shortest_paths_of_the_grid_world():
    assert xk.Agent("xcskit/GridWorld-v0", random_state=0).train(1500).evaluate(500).steps < 20.4


def test_large_batch_agrees_with_a_small_one():
    agent = xk.Agent("xcskit/Frog2-v0", random_state=0).train(500)
    rows = np.random.default_rng(0).random((200_000, 1))
    np.testing.assert_array_equal(agent.predict(rows)[-100:], agent.predict(rows[-100:]))


def test_agent_learns_several_continuous_actions(linear_agent):
    assert linear_agent.predict([[70, 20]])[0] == pytest.approx([50, 3], abs=5)


@pytest.mark.parametrize("key", ["day", "stock"])
def test_rules_name_the_inputs_by_their_keys(shop_agent, key):
    assert key in str(shop_agent.rules_)


def test_predict_matches_mappings_and_frames_by_key(shop_agent):
    observations = [{"stock": 1, "day": 6}, {"day": 2, "stock": 3}]
    assert shop_agent.predict(observations).tolist() == [[2, 0], [0, 1]]
    assert shop_agent.predict(pd.DataFrame(observations)).tolist() == [[2, 0], [0, 1]]


def test_predict_rejects_columns_with_other_names(shop_agent):
    with pytest.raises(InputError, match="each of the inputs 'day', 'stock'"):
        shop_agent.predict(pd.DataFrame({"Weekday": [7], "Shelf": [1]}))


def test_act_rejects_an_unknown_key(shop_agent):
    with pytest.raises(InputError, match="'stok'"):
        shop_agent.act({"stok": 1, "day": 6})


def test_permuted_names_do_not_swap_the_values_of_a_dict():
    agent = xk.Agent(ShopEnv(), random_state=0, names=["stock", "day"]).train(steps=3000)
    observation = {"stock": 1, "day": 7}
    assert agent.act(observation).tolist() == [2, 0]
    assert agent.predict(pd.DataFrame([observation])).tolist() == [[2, 0]]


@pytest.mark.parametrize("run_policy", [run_act, run_python_export, run_parsed_text, run_c_export])
@pytest.mark.parametrize("fixture_name", ["cartpole_agent", "shop_agent", "linear_agent"])
def test_every_form_of_the_policy_agrees_with_predict(fixture_name, run_policy, request, tmp_path):
    agent = request.getfixturevalue(fixture_name)
    observations = [agent.env.reset(seed=seed)[0] for seed in range(60)]
    actions = np.array(run_policy(agent, observations, tmp_path), float)
    assert actions.ravel() == pytest.approx(agent.predict(observations).ravel(), abs=1e-4)


@pytest.mark.parametrize(
    "mask", [([0, 1, 0, 0], [0, 1]), ([1, 1, 1, 1], [1, 1]), ([0, 0, 0, 0], [0, 0])]
)
def test_python_export_applies_a_mask_like_act(shop_agent, mask):
    observation = {"stock": 1, "day": 6}
    expected_action = shop_agent.act(observation, mask).tolist()
    assert load_exported_policy(shop_agent)(observation, mask) == expected_action


def test_agent_learns_the_second_best_action_where_the_best_is_masked():
    agent = xk.Agent(MaskedChoiceEnv(), random_state=0).train(steps=2000)
    for select_action in (agent.act, load_exported_policy(agent)):
        assert select_action([20, 50], [1, 1, 0]) == 6
        assert select_action([80, 50], [1, 1, 1]) == 7


@pytest.mark.parametrize(
    ("make_env", "episode_count"),
    [(lambda: gym.make("FrozenLake-v1"), 300), (LinearTargetEnv, 1400)],
    ids=["tabular", "model_based"],
)
def test_saved_and_pickled_agents_resume_exactly(make_env, episode_count, tmp_path):
    expected_rules = xk.Agent(make_env(), random_state=0).train(2 * episode_count).rules_
    agent = xk.Agent(make_env(), random_state=0).train(episode_count)
    xk.save(agent, tmp_path / "agent")
    assert xk.load(tmp_path / "agent", env=make_env()).train(episode_count).rules_ == expected_rules
    assert pickle.loads(pickle.dumps(agent)).train(episode_count).rules_ == expected_rules


def test_interrupt_loses_only_the_current_episode():
    class InterruptingWrapper(RecordingWrapper):
        def step(self, action):
            result = super().step(action)
            if self.step_count == 501:
                raise KeyboardInterrupt
            return result

    agent = xk.Agent(InterruptingWrapper(gym.make("FrozenLake-v1")), random_state=0)
    with pytest.raises(KeyboardInterrupt):
        agent.train(400)
    assert agent.steps == 500
    expected_rules = xk.Agent("FrozenLake-v1", random_state=0).train(400).rules_
    assert agent.train(400 - agent.episodes).rules_ == expected_rules


def test_timeout_cuts_the_policy_search_short(monkeypatch):
    simulation_count = 0

    def count_simulation(*arguments):
        nonlocal simulation_count
        simulation_count += 1
        return simulate_policies(*arguments)

    # On this clock, each simulation takes one second and nothing else takes any time.
    monkeypatch.setattr(rollout_evaluator, "simulate_policies", count_simulation)
    planning_modules = ("policy_search", "planner", "dynamics_fit")
    model_based_modules = [f"decision_list.model_based.{name}" for name in planning_modules]
    for module in ("base", "budget", "decision_list.learner", *model_based_modules):
        monkeypatch.setattr(
            f"xcskit.rl.{module}.get_time_excluding_compilation", lambda: simulation_count
        )
    agent = xk.Agent(LinearTargetEnv(), random_state=0).train(steps=2600, seconds=10)
    count_with_timeout = simulation_count
    xk.Agent(LinearTargetEnv(), random_state=0).train(steps=2600)
    count_without_timeout = simulation_count - count_with_timeout
    assert 10 <= count_with_timeout < count_without_timeout / 4
    assert len(agent.rules_) > 0


def test_learn_from_finds_the_optimal_policy_without_environment_steps():
    env = gym.make("CliffWalking-v1")
    transitions = []
    state, _ = env.reset(seed=0)
    for action in np.random.default_rng(0).integers(4, size=40_000).tolist():
        next_state, reward, is_terminated, _, _ = env.step(action)
        transitions.append((state, action, reward, next_state, is_terminated))
        state = env.reset()[0] if is_terminated else next_state
    agent = xk.Agent(env, random_state=0).learn_from(transitions)
    assert agent.steps == 0
    assert agent.evaluate(1, baseline=False).reward == -13
    with pytest.raises(InputError, match=r"transition 2 .* outside"):
        agent.learn_from([transitions[0], (99, *transitions[0][1:])])


def test_agent_imitates_an_expert_if_all_rewards_are_zero():
    env = gym.wrappers.TransformReward(gym.make("MountainCar-v0"), lambda reward: 0.0)
    agent = xk.Agent(env, random_state=0).train(steps=1500, expert=lambda x: 2 * int(x[1] > 0))
    assert agent.predict([[-0.5, -0.01], [-0.9, 0.01], [0.1, 0.03]]).tolist() == [0, 2, 2]


def test_simulated_return_is_accurate_and_improves_with_evolution():
    def apply_dynamics(state, action):
        return 0.9 * state + 0.2 * action, -abs(state - 0.5)

    rng = np.random.default_rng(0)
    states = rng.uniform(-2, 2, (4000, 1))
    actions = rng.uniform(-1, 1, (4000, 1))
    next_states, rewards = apply_dynamics(states, actions)
    transitions = Transitions(states, actions, rewards[:, 0], next_states, np.zeros(4000, bool))
    adapter = make_adapter(spaces.Box(-2, 2, (1,)), spaces.Box(-1, 1, (1,)))

    # "If state < 0 then action = 0.8; otherwise action = 0.25."
    policies = np.array([[[[-1, 0], [0, 0.8]], [[0, 0], [0, 0.25]]]])
    horizon = 30
    state = -1.0
    expected_return = 0.0
    for _ in range(horizon):
        state, reward = apply_dynamics(state, 0.8 if state < 0 else 0.25)
        expected_return += reward

    def compute_return_error(evolve):
        model = fit_dynamics_model(transitions, adapter, evolve, rng)
        initial_states = np.full((ENSEMBLE_SIZE, 1), -1.0)
        returns = np.zeros((1, ENSEMBLE_SIZE))
        simulate_policies(model, policies, initial_states, horizon, returns, np.zeros(1))
        return abs(returns.mean() - expected_return)

    error = compute_return_error(evolve=True)
    assert error < 0.6
    assert error < compute_return_error(evolve=False)
