"""The planner for discrete observations and actions.

It counts transitions, explores by optimism in the resulting MDP, and compresses that MDP's optimal
policy into a decision list.
"""

import math
from collections import Counter

import numpy as np

from xcskit._utils.typing import Array, BoolArray, FloatArray
from xcskit._utils.validation import require_within
from xcskit.exceptions import InputError
from xcskit.rl.decision_list.array_validation import validate_indices
from xcskit.rl.decision_list.config import DecisionListConfig
from xcskit.rl.decision_list.policy_compression import compress_policy
from xcskit.rl.decision_list.protocols import NO_POLICY_ID, EpisodePlan
from xcskit.rl.decision_list.rule_induction import convert_to_terms
from xcskit.rl.decision_list.tabular_mdp import TERMINAL_STATE, TabularMDP, TransitionStatistics
from xcskit.rl.rollout import EnvironmentAdapter, Episode, PolicyFunction
from xcskit.rules.terms import Rule

MAX_STATE_ACTION_PAIRS = 20_000_000

# The MDP is solved again once the step count has grown by this factor plus this many steps.
_REPLANNING_GROWTH = 1.06
_MIN_REPLANNING_STEPS = 50
# The values go stale within a long episode, so its length is limited to this many steps plus a
# twentieth of the step count.
_BASE_EPISODE_STEPS = 200
_EPISODE_STEPS_DIVISOR = 20

_EXPERT_EPISODE_PROBABILITY = 0.5
_MAX_EPSILON = 0.4  # the probability of the least tried action when `exploration` is 1


class TabularPlanner:
    """The `Planner` that keeps a table of transition counts. States are numbered as they occur."""

    def __init__(self, adapter: EnvironmentAdapter, config: DecisionListConfig) -> None:
        self.step_count = 0
        self._adapter = adapter
        self._config = config
        self._action_count = len(adapter.choices)
        self._state_indices: dict[tuple[float, ...], int] = {}
        # By (state, action, next state): the count, the sum of rewards, and that of their squares.
        self._transition_sums: dict[tuple[int, ...], list[float]] = {}
        self._action_counts: Counter[tuple[int, int]] = Counter()  # by (state, action)
        self._start_counts: Counter[int] = Counter()
        self._expert_actions: dict[int, int] = {}  # by state
        self._optimistic_q_values: FloatArray = np.zeros((0, self._action_count))
        self._last_planning_step = 0

    def plan_episode(
        self, rng: np.random.Generator, has_expert: bool, deadline: float
    ) -> EpisodePlan:
        """Implement `Planner.plan_episode`. Solving the MDP is fast, so `deadline` is ignored."""
        if self.step_count > _REPLANNING_GROWTH * self._last_planning_step + _MIN_REPLANNING_STEPS:
            self._optimistic_q_values = self.build_mdp().compute_optimistic_q_values()
            self._last_planning_step = self.step_count
        max_steps = _BASE_EPISODE_STEPS + self.step_count // _EPISODE_STEPS_DIVISOR
        if has_expert and rng.random() < _EXPERT_EPISODE_PROBABILITY:
            return EpisodePlan(lambda observation, mask: None, NO_POLICY_ID, max_steps)
        return EpisodePlan(self._make_exploration_policy(rng), NO_POLICY_ID, max_steps)

    def finish_warmup(self, deadline: float) -> None:
        """Do nothing, because this planner has no warm-up."""

    def record_episode(self, episode: Episode, policy_id: int) -> None:
        """Count the transitions of `episode`. Raise InputError if the table would be too large."""
        max_state_count = len(self._state_indices) + len(episode.observations)
        if max_state_count * self._action_count > MAX_STATE_ACTION_PAIRS:
            raise InputError(
                f"the default agent supports {MAX_STATE_ACTION_PAIRS:,} state-action pairs, but "
                f"has reached {max_state_count:,} states with {self._action_count:,} actions; set "
                "`system` to a preset, such as 'xcs'"
            )
        observations = episode.observations[:-1] if episode.is_terminated else episode.observations
        states = [
            self._state_indices.setdefault(tuple(observation), len(self._state_indices))
            for observation in observations.tolist()
        ]
        self._start_counts[states[0]] += 1
        actions = map(int, episode.actions[:, 0])
        next_states = [*states[1:], TERMINAL_STATE]
        rewards = episode.rewards.tolist()
        for state, action, next_state, reward in zip(states, actions, next_states, rewards):
            sums = self._transition_sums.setdefault((state, action, next_state), [0.0, 0.0, 0.0])
            sums[0] += 1
            sums[1] += reward
            sums[2] += reward * reward
            self._action_counts[state, action] += 1
        if episode.expert_actions is not None:
            self._expert_actions.update(zip(states, map(int, episode.expert_actions[:, 0])))
        self.step_count += len(rewards)

    def build_mdp(self) -> TabularMDP:
        """Return the maximum-likelihood MDP of the recorded episodes."""
        state_count = len(self._state_indices)
        statistics = self._get_statistics()
        return TabularMDP(statistics, state_count, self._action_count, self._config.discount)

    def compute_rules(self, deadline: float = math.inf) -> tuple[Rule, ...]:
        states = self._get_states()
        rng = np.random.default_rng(self._config.seed)
        rules = compress_policy(self.build_mdp(), states, self._expert_actions, rng, deadline)
        return convert_to_terms(rules, states, self._adapter.choices)

    def dump_arrays(self) -> dict[str, Array]:
        statistics = self._get_statistics()
        return {
            "states": self._get_states(),
            "transitions": statistics.transitions,
            "transition_sums": statistics.sums,
            "start_counts": statistics.start_counts,
            "expert_actions": np.array(list(self._expert_actions.items()), np.int64).reshape(-1, 2),
            "optimistic_q_values": self._optimistic_q_values.copy(),
            "counters": np.array([self.step_count, self._last_planning_step]),
        }

    def load_arrays(self, arrays: dict[str, Array]) -> None:
        self._validate_arrays(arrays)
        _validate_counts(arrays)
        states = arrays["states"].tolist()
        self._state_indices = {tuple(state): index for index, state in enumerate(states)}
        transitions = map(tuple, arrays["transitions"].tolist())
        self._transition_sums = dict(zip(transitions, arrays["transition_sums"].tolist()))
        for (state, action, _), (count, _, _) in self._transition_sums.items():
            self._action_counts[state, action] += int(count)
        self._start_counts = Counter(dict(arrays["start_counts"].tolist()))
        self._expert_actions = dict(arrays["expert_actions"].tolist())
        self._optimistic_q_values = arrays["optimistic_q_values"]
        self.step_count, self._last_planning_step = arrays["counters"].tolist()

    def _get_states(self) -> FloatArray:
        """Return the observation of each state, shape (state_count, input_count)."""
        return np.array(list(self._state_indices)).reshape(-1, self._adapter.observation_spec.size)

    def _get_statistics(self) -> TransitionStatistics:
        return TransitionStatistics(
            transitions=np.array(list(self._transition_sums), np.int64).reshape(-1, 3),
            sums=np.array(list(self._transition_sums.values())).reshape(-1, 3),
            start_counts=np.array(list(self._start_counts.items()), np.int64).reshape(-1, 2),
        )

    def _make_exploration_policy(self, rng: np.random.Generator) -> PolicyFunction:
        """Return a policy that tries each action once, then follows the optimistic values."""
        epsilon = _MAX_EPSILON * self._config.exploration
        # The tables change only after the episode, so the policy tracks its additions separately.
        new_action_counts: Counter[tuple[int, int]] = Counter()
        new_state_indices: dict[tuple[float, ...], int] = {}  # these indices are negative

        def select_action(observation: FloatArray, mask: BoolArray | None) -> int:
            key = tuple(observation.tolist())
            state = self._state_indices.get(key)
            if state is None:
                state = new_state_indices.setdefault(key, -1 - len(new_state_indices))
            actions = range(self._action_count) if mask is None else np.flatnonzero(mask).tolist()
            counts = [
                self._action_counts[state, action] + new_action_counts[state, action]
                for action in actions
            ]
            min_count = min(counts)
            has_q_values = 0 <= state < len(self._optimistic_q_values)
            if min_count == 0 or not has_q_values or rng.random() < epsilon:
                least_tried = [
                    action for action, count in zip(actions, counts) if count == min_count
                ]
                selected_action = least_tried[int(rng.random() * len(least_tried))]
            else:
                selected_action = max(actions, key=self._optimistic_q_values[state].__getitem__)
            new_action_counts[state, selected_action] += 1
            return selected_action

        return select_action

    def _validate_arrays(self, arrays: dict[str, Array]) -> None:
        state_count = len(arrays["states"])
        self._adapter.observation_spec.to_rows(arrays["states"])
        require_within(len(arrays["optimistic_q_values"]), 0, state_count, "rows of Q-values")
        states, actions, next_states = arrays["transitions"].T
        if len(arrays["transition_sums"]) != len(states):
            raise InputError(
                f"transition_sums must have {len(states)} rows, one per transition; "
                f"got {len(arrays['transition_sums'])}"
            )
        require_within(arrays["transition_sums"][:, 0], 1, math.inf, "transition counts")
        validate_indices(states, state_count, "states of transitions")
        validate_indices(actions, self._action_count, "actions of transitions")
        require_within(next_states, TERMINAL_STATE, state_count - 1, "next states of transitions")

        start_states, start_counts = arrays["start_counts"].T
        validate_indices(start_states, state_count, "start states")
        require_within(start_counts, 1, math.inf, "start counts")

        expert_states, expert_actions = arrays["expert_actions"].T
        validate_indices(expert_states, state_count, "states of expert actions")
        validate_indices(expert_actions, self._action_count, "expert actions")


def _validate_counts(arrays: dict[str, Array]) -> None:
    """Check that the loaded counters agree with the tables, whose rows must be distinct."""
    for name, keys in (
        ("states", arrays["states"]),
        ("transitions", arrays["transitions"]),
        ("start_counts", arrays["start_counts"][:, :1]),
    ):
        if len(np.unique(keys, axis=0)) < len(keys):
            raise InputError(f"the array {name!r} must not have duplicate rows")
    step_count, last_planning_step = arrays["counters"].tolist()
    transition_count = arrays["transition_sums"][:, 0].sum()
    if step_count != transition_count:
        raise InputError(
            f"the step count must be {transition_count:.0f}, the sum of the transition counts; "
            f"got {step_count}"
        )
    require_within(last_planning_step, 0, step_count, "the last planning step")
    episode_count = arrays["start_counts"][:, 1].sum(dtype=float)
    require_within(episode_count, min(step_count, 1), step_count, "the sum of the start counts")
