"""The planner for continuous observations or actions: policy search in a learned dynamics model.

Each planning round fits a model to all transitions and searches it for candidate policies. Real
episodes then alternate between evaluating those candidates and exploring. If the model stays
inaccurate, the planner switches permanently to model-free tuning.
"""

import itertools
import math

import numpy as np
from threadpoolctl import threadpool_limits

from xcskit._jit import get_time_excluding_compilation
from xcskit._utils.concurrency import defer_interrupts
from xcskit._utils.typing import Array, BoolArray, FloatArray
from xcskit._utils.validation import require_within
from xcskit.exceptions import InputError
from xcskit.rl.decision_list.array_validation import validate_indices
from xcskit.rl.decision_list.config import DecisionListConfig
from xcskit.rl.decision_list.model_based.candidate_search import (
    find_candidates,
    find_exploration_policies,
)
from xcskit.rl.decision_list.model_based.ranking import Ranking, rank_policies
from xcskit.rl.decision_list.model_based.rollout_evaluator import RolloutEvaluator
from xcskit.rl.decision_list.model_free import MEAN_POLICY_ID, ModelFreeTuner
from xcskit.rl.decision_list.policy import (
    MAX_RULES,
    PolicyScaler,
    convert_to_terms,
    make_policy_function,
)
from xcskit.rl.decision_list.protocols import NO_POLICY_ID, EpisodePlan
from xcskit.rl.decision_list.replay_buffer import ReplayBuffer
from xcskit.rl.rollout import Action, EnvironmentAdapter, Episode, PolicyFunction
from xcskit.rules.terms import Rule

_WARMUP_STEPS = 2500  # before the first planning round
_REPLANNING_GROWTH = 1.45  # of the step count between rounds
_MIN_MODEL_STEPS = 25_000  # until then, even an inaccurate model is kept
_MAX_MODEL_STEPS = 100_000  # after that, even an accurate model is abandoned
_MAX_MODEL_ERROR = 0.25  # see `Ranking.model_error`
_SELECTION_SAMPLE_FACTOR = 24  # for choosing among candidates that have no real episodes
_MODEL_TIME_FRACTION = 0.5  # of the time before a deadline; the search gets the rest
_NOT_TUNING = -1  # stored in place of the first episode of model-free tuning

_MIN_EXPLORATION_STEP_LIMIT = 500  # per episode; it grows to a tenth of the step count
_EXPLORATION_STEP_LIMIT_DIVISOR = 10
_POLICY_SWITCH_INTERVAL = 200  # steps for which one policy explores
_MAX_RANDOM_RULES = 3
_EXPERT_EPISODE_PROBABILITY = 0.7
_STORED_POLICY_PROBABILITY = 0.7  # of exploring with a stored policy instead of a random one
_EPSILONS = (0.05, 0.3)  # probabilities of a random action; each exploration episode draws one


class ModelBasedPlanner:
    """The `Planner` that searches for linear decision lists in a dynamics model.

    Attributes:
        buffer: The recorded episodes.
        policies: Every raw policy that planning has produced. A policy's ID is its index here.
        candidate_ids: The policies that real episodes are evaluating.
        exploration_policies: Raw policies that reach outlying states in the model.
        tuner: The model-free tuner, once the model has been abandoned.
    """

    def __init__(self, adapter: EnvironmentAdapter, config: DecisionListConfig) -> None:
        self.buffer = ReplayBuffer(adapter)
        self.policies: list[FloatArray] = []
        self.candidate_ids: list[int] = []
        self.exploration_policies: list[FloatArray] = []
        self.tuner: ModelFreeTuner | None = None
        self._adapter = adapter
        self._config = config
        self._last_planning_step = 0
        # These describe the last round, and matter only near a deadline, so they are not saved.
        self._last_evaluator: RolloutEvaluator | None = None
        self._last_planning_seconds = 0.0

    @property
    def step_count(self) -> int:
        return self.buffer.step_count

    def plan_episode(
        self, rng: np.random.Generator, has_expert: bool, deadline: float
    ) -> EpisodePlan:
        next_planning_step = max(_WARMUP_STEPS, _REPLANNING_GROWTH * self._last_planning_step)
        is_round_due = not self.tuner and self.step_count >= next_planning_step
        if is_round_due and self._has_time_to_plan(deadline):
            self._update_candidates(deadline)
        if self.tuner:
            policy, policy_id = self.tuner.select_policy()
            return EpisodePlan(make_policy_function(policy, self._adapter), policy_id, math.inf)
        if (candidate_id := self._select_candidate()) is not None:
            policy = self.policies[candidate_id]
            return EpisodePlan(make_policy_function(policy, self._adapter), candidate_id, math.inf)
        max_steps = max(
            _MIN_EXPLORATION_STEP_LIMIT, self.step_count // _EXPLORATION_STEP_LIMIT_DIVISOR
        )
        return EpisodePlan(self._make_exploration_policy(rng, has_expert), NO_POLICY_ID, max_steps)

    def finish_warmup(self, deadline: float) -> None:
        if self.step_count and not self.candidate_ids:
            self._update_candidates(deadline)

    def record_episode(self, episode: Episode, policy_id: int) -> None:
        self.buffer.add_episode(episode, policy_id, store_transitions=self.tuner is None)

    def compute_rules(self, deadline: float = math.inf) -> tuple[Rule, ...]:
        policy = self.tuner.get_best_policy() if self.tuner else self._find_best_policy(deadline)
        return convert_to_terms(policy, self._adapter)

    def dump_arrays(self) -> dict[str, Array]:
        """Return the state. "rules" concatenates all policies, and "rule_counts" delimits them."""
        policies = [*self.policies, *self.exploration_policies]
        rule_shape = (1 + self._adapter.action_size, self._adapter.observation_spec.size + 1)
        tuning_episode = self.tuner.first_episode if self.tuner else _NOT_TUNING
        return self.buffer.dump_arrays() | {
            "rules": np.concatenate([np.zeros((0, *rule_shape)), *policies]),
            "rule_counts": np.array([len(policy) for policy in policies], np.int64),
            "candidate_ids": np.array(self.candidate_ids, np.int64),
            "counters": np.array([len(self.policies), self._last_planning_step, tuning_episode]),
        }

    def load_arrays(self, arrays: dict[str, Array]) -> None:
        for name, array in arrays.items():
            if not np.isfinite(array).all():
                raise InputError(f"the array {name!r} must be finite; it has NaN or infinity")
        policy_count, self._last_planning_step, tuning_episode = arrays["counters"].tolist()
        policies = self._split_policies(arrays["rules"], arrays["rule_counts"])
        require_within(policy_count, 0, len(policies), "the number of policies")
        self.policies = policies[:policy_count]
        self.exploration_policies = policies[policy_count:]
        validate_indices(arrays["candidate_ids"], len(self.policies), "candidate_ids")
        self.candidate_ids = arrays["candidate_ids"].tolist()
        self.buffer.load_arrays(arrays)
        buffer = self.buffer
        require_within(buffer.policy_ids, MEAN_POLICY_ID, policy_count - 1, "policy IDs")
        require_within(self._last_planning_step, 0, self.step_count, "the last planning step")
        require_within(tuning_episode, _NOT_TUNING, buffer.episode_count, "the tuning episode")
        if tuning_episode >= 0:
            if not self.candidate_ids or not self.step_count:
                raise InputError(
                    "model-free tuning requires a candidate and transitions; got "
                    f"{len(self.candidate_ids)} candidates and {self.step_count} steps"
                )
            self._start_tuning(tuning_episode)

    def _update_candidates(self, deadline: float) -> None:
        """Run a planning round. The new candidates are joined by the best earlier policy."""
        start_time = get_time_excluding_compilation()
        with threadpool_limits(1, "blas"):
            evaluator = self._fit_model(deadline)
            ranking = self._rank_policies(evaluator)
            is_abandoned = bool(ranking.policies) and self._should_abandon_model(
                ranking.model_error
            )
            candidates = (
                [] if is_abandoned else find_candidates(evaluator, ranking.policies, deadline)
            )
            exploration_policies = find_exploration_policies(evaluator)
        with defer_interrupts():
            new_ids = range(len(self.policies), len(self.policies) + len(candidates))
            self.candidate_ids = [*new_ids, *ranking.policy_ids[:1]]
            self.policies += candidates
            self.exploration_policies = exploration_policies
            self._last_planning_step = self.step_count
            self._last_evaluator = evaluator
            self._last_planning_seconds = get_time_excluding_compilation() - start_time
            if is_abandoned:
                self._start_tuning(self.buffer.episode_count)

    def _find_best_policy(self, deadline: float) -> FloatArray:
        """Return the top-ranked policy, or run a new search if there is none or it is stale."""
        # Far more steps than the last round used can come from a long log of transitions.
        is_out_of_date = self.step_count > 2 * _REPLANNING_GROWTH * self._last_planning_step
        with threadpool_limits(1, "blas"):
            if self._last_evaluator and not self._has_time_to_plan(deadline):
                evaluator = self._last_evaluator
                is_out_of_date = False
            else:
                evaluator = self._fit_model(deadline)
            ranking = self._rank_policies(evaluator)
            if ranking.policies and not is_out_of_date:
                return ranking.policies[0]
            return max(
                find_candidates(evaluator, ranking.policies, deadline),
                key=lambda policy: evaluator.compute_mean_return(
                    policy, 0, _SELECTION_SAMPLE_FACTOR
                ),
            )

    def _has_time_to_plan(self, deadline: float) -> bool:
        """Return whether a round as long as the last one would end before `deadline`."""
        return get_time_excluding_compilation() + self._last_planning_seconds < deadline

    def _fit_model(self, deadline: float) -> RolloutEvaluator:
        """Fit a model to all transitions, leaving time for a search before `deadline`."""
        # The third word makes this stream differ from those of the episodes.
        rng = np.random.default_rng([self._config.seed, self.step_count, 1])
        now = get_time_excluding_compilation()
        model_deadline = now + _MODEL_TIME_FRACTION * (deadline - now)
        return RolloutEvaluator(self.buffer, self._adapter, self._config, rng, model_deadline)

    def _rank_policies(self, evaluator: RolloutEvaluator) -> Ranking:
        return rank_policies(
            self.policies, self.candidate_ids, evaluator, self.buffer, _WARMUP_STEPS
        )

    def _should_abandon_model(self, model_error: float) -> bool:
        """Return whether the step limit for a model with this `model_error` is exceeded.

        An accurate model has a higher limit, and none in a single-step problem.
        """
        if model_error > _MAX_MODEL_ERROR:
            return self.step_count > _MIN_MODEL_STEPS
        return self.step_count > _MAX_MODEL_STEPS and bool(self.buffer.lengths.max() > 1)

    def _start_tuning(self, first_episode: int) -> None:
        best_id = self.candidate_ids[0]
        self.tuner = ModelFreeTuner(
            self.buffer,
            self._adapter,
            initial_policy=self.policies[best_id],
            initial_policy_id=best_id,
            first_episode=first_episode,
            seed=self._config.seed,
        )

    def _select_candidate(self) -> int | None:
        """Return the least evaluated candidate, or None if exploration is below its fraction."""
        episodes = self.buffer.find_recent_episodes(self._last_planning_step)
        policy_ids = self.buffer.policy_ids[episodes]
        lengths = self.buffer.lengths[episodes]
        exploration_steps = lengths[policy_ids == NO_POLICY_ID].sum()
        if not self.candidate_ids or exploration_steps < self._config.exploration * lengths.sum():
            return None
        return min(self.candidate_ids, key=lambda policy_id: (policy_ids == policy_id).sum())

    def _make_exploration_policy(
        self, rng: np.random.Generator, has_expert: bool
    ) -> PolicyFunction:
        """Return an epsilon-greedy policy that switches periodically between decision lists.

        Random decision lists cover the state space far better than random actions do.
        """
        adapter = self._adapter
        scaler = (
            PolicyScaler(adapter, self.buffer.sample_observations()) if self.step_count else None
        )
        best_candidates = [self.policies[policy_id] for policy_id in self.candidate_ids[:1]]
        stored_policies = [*self.exploration_policies, *best_candidates]
        is_expert_episode = has_expert and rng.random() < _EXPERT_EPISODE_PROBABILITY
        epsilon = rng.choice(_EPSILONS)
        steps = itertools.count()
        current_policy: PolicyFunction | None = None

        def select_action(observation: FloatArray, mask: BoolArray | None) -> Action | None:
            nonlocal current_policy
            if scaler and next(steps) % _POLICY_SWITCH_INTERVAL == 0:
                policy = _sample_exploration_policy(scaler, stored_policies, rng)
                current_policy = make_policy_function(policy, adapter)
            if is_expert_episode:
                return adapter.sample_action(rng) if rng.random() < epsilon else None
            if current_policy is None or rng.random() < epsilon:
                return adapter.sample_action(rng)
            return current_policy(observation, None)

        return select_action

    def _split_policies(self, rules: FloatArray, rule_counts: Array) -> list[FloatArray]:
        """Validate the loaded `rules`, and split them into policies."""
        require_within(rule_counts, 1, MAX_RULES, "rule_counts")
        if rule_counts.sum() != len(rules):
            raise InputError(f"rule_counts must sum to {len(rules)}; got {rule_counts.sum()}")
        if self._adapter.action_spec.is_discrete:
            validate_indices(rules[:, 1, -1], len(self._adapter.choices), "actions of policies")
        return [rules[end - count : end] for end, count in zip(np.cumsum(rule_counts), rule_counts)]


def _sample_exploration_policy(
    scaler: PolicyScaler, stored_policies: list[FloatArray], rng: np.random.Generator
) -> FloatArray:
    """Draw a raw policy: either one of `stored_policies`, or a random one."""
    rule_count = int(rng.integers(scaler.min_rules, _MAX_RANDOM_RULES + 1))
    random_policy = scaler.to_raw(scaler.sample_policy(rule_count, rng))
    if stored_policies and rng.random() < _STORED_POLICY_PROBABILITY:
        return stored_policies[rng.integers(len(stored_policies))]
    return random_policy
