"""Model-based reinforcement learning of a policy that is a short decision list."""

import math
import threading
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from msgspec.structs import replace

from xcskit._jit import get_time_excluding_compilation
from xcskit._utils.concurrency import defer_interrupts
from xcskit._utils.model_types import ModelType
from xcskit._utils.text import format_names
from xcskit._utils.typing import Array, BoolArray, FloatArray, RandomState
from xcskit._utils.validation import make_generator, warn_input
from xcskit.exceptions import InputError
from xcskit.rl.budget import Budget, StopTraining
from xcskit.rl.decision_list.aliasing import AliasingDetector
from xcskit.rl.decision_list.array_validation import validate_layout
from xcskit.rl.decision_list.config import DecisionListConfig
from xcskit.rl.decision_list.inputs import make_policy_rule_set, resolve_input_names
from xcskit.rl.decision_list.model_based.planner import ModelBasedPlanner
from xcskit.rl.decision_list.protocols import NO_POLICY_ID, Planner
from xcskit.rl.decision_list.tabular_planner import TabularPlanner
from xcskit.rl.environment import SEED_COUNT, EnvironmentBinding, get_time_limit
from xcskit.rl.observations import convert_observations
from xcskit.rl.rollout import MAX_CHOICES, Action, ActionMask, EnvironmentAdapter, Expert
from xcskit.rl.transition_log import LoggedTransition, iter_logged_episodes
from xcskit.rules.rule_set import RuleSet

_PROGRESS_INTERVAL_SECONDS = 0.1
_DEFAULT_DISCOUNT = 0.995
_MAX_DISCOUNT = 0.9999  # at 1, the Bellman equation may have no solution
_DEFAULT_EXPLORATION = 0.25
# With a timeout, the first search starts no later than this fraction of it.
_MAX_WARMUP_TIME_FRACTION = 0.5
_ALIASING_MESSAGE = (
    "Some episodes reached the time limit, and the outcome of an action depends on earlier "
    "observations: distinct states share an observation. A decision list has no memory; add the "
    "missing state to the observation, or use `system='dgp'`, which has memory."
)


@dataclass(frozen=True)
class DecisionListState:
    """A snapshot of a `DecisionListLearner`. `rules` is None if they were not computed."""

    config: DecisionListConfig
    rules: RuleSet | None
    arrays: dict[str, Array]

    def restore_learner(self, environment: EnvironmentBinding) -> DecisionListLearner:
        """Rebuild the learner. Raise InputError if the state does not fit the spaces."""
        _validate_config(self.config, environment.observation_spec.size)
        learner = DecisionListLearner(environment, self.config)
        learner.load_state(self)
        return learner


class DecisionListLearner:
    """The `PolicyLearner` that collects episodes for a `Planner`, and acts by its decision list.

    Every random choice derives from the seed and the counters, so training resumes exactly.

    Attributes:
        config: The settings.
        planner: Tabular if observations and actions are both discrete, and otherwise model-based.
        computes_rules_on_save: Whether `copy_state` computes rules that are out of date, which may
            take seconds. Otherwise the restored learner computes them on first use.
    """

    model_type = ModelType.DECISION_LIST_AGENT
    system = None

    def __init__(self, environment: EnvironmentBinding, config: DecisionListConfig) -> None:
        self.lock = threading.RLock()
        self.adapter = _make_adapter(environment)
        self.config = config
        self.planner: Planner
        if self.adapter.observation_spec.is_discrete and self.adapter.action_spec.is_discrete:
            self.planner = TabularPlanner(self.adapter, config)
        else:
            self.planner = ModelBasedPlanner(self.adapter, config)

        self.computes_rules_on_save = True

        self._environment = environment
        self._cached_rules: RuleSet | None = None
        self._search_timeout = math.inf  # the seconds that training left for computing the rules
        self._choice_indices: dict[tuple[float, ...], int] = {
            tuple(choice): index for index, choice in enumerate(self.adapter.choices.tolist())
        }

    @classmethod
    def from_arguments(
        cls,
        environment: EnvironmentBinding,
        random_state: RandomState,
        names: Sequence[str] | None,
        discount: float | None,
        exploration: float | None,
    ) -> Self:
        """Create a learner from the arguments of `Agent`, where None selects the default."""
        config = DecisionListConfig(
            input_names=resolve_input_names(names, environment.observation_spec),
            seed=int(make_generator(random_state).integers(2**63)),
            discount=_DEFAULT_DISCOUNT if discount is None else min(float(discount), _MAX_DISCOUNT),
            exploration=_DEFAULT_EXPLORATION if exploration is None else float(exploration),
        )
        return cls(environment, config)

    def get_rules(self) -> RuleSet:
        """Return the decision list, computing it if the data has changed since the last call.

        Raises:
            InputError: If no episode has been recorded.
        """
        with self.lock:
            if self._cached_rules is None:
                if not self.planner.step_count:
                    raise InputError("the agent has no rules yet; call train() first")
                deadline = get_time_excluding_compilation() + self._search_timeout
                rules = self.planner.compute_rules(deadline)
                self._cached_rules = make_policy_rule_set(
                    rules, self.adapter, self.config.input_names
                )
            return self._cached_rules

    def on_attach(self) -> None:
        self.config.time_limit = get_time_limit(self._environment.require_env())
        # The integer type of the actions may differ from that of the previous environment.
        dtype = self._environment.action_spec.dtype
        self.adapter.action_spec = replace(self.adapter.action_spec, dtype=dtype)

    def run_exploration(self, max_episodes: float, budget: Budget, expert: Expert | None) -> None:
        episode_limit = budget.counters.episodes + max_episodes
        last_report_time = time.monotonic()
        env = self._environment.require_env()
        max_episode_steps = self._environment.get_max_episode_steps()
        while budget.counters.episodes < episode_limit and budget.remaining_steps > 0:
            if budget.elapsed_time_fraction > _MAX_WARMUP_TIME_FRACTION:
                self.planner.finish_warmup(budget.deadline)
            rng = np.random.default_rng([self.config.seed, budget.counters.episodes])
            seed = int(rng.integers(SEED_COUNT))
            plan = self.planner.plan_episode(rng, expert is not None, budget.deadline)
            max_steps = min(plan.max_steps, max_episode_steps, budget.remaining_steps)
            episode = self.adapter.run_episode(
                env, plan.policy, seed, max_steps, budget.count_step, expert
            )

            is_exhausted = budget.remaining_steps <= 0
            is_truncated_by_budget = is_exhausted and not episode.is_terminated
            with defer_interrupts():
                self.planner.record_episode(
                    episode, NO_POLICY_ID if is_truncated_by_budget else plan.policy_id
                )
                self._cached_rules = None
                self._search_timeout = budget.remaining_seconds
                budget.counters.episodes += 1
                budget.counters.exploring_steps += len(episode.rewards)

            is_last = is_exhausted or budget.counters.episodes == episode_limit
            is_report_due = time.monotonic() > last_report_time + _PROGRESS_INTERVAL_SECONDS
            if is_last or is_report_due or self._search_timeout <= 0:
                budget.report_progress()
                last_report_time = time.monotonic()

    def add_transitions(self, transitions: Iterable[LoggedTransition]) -> None:
        """Record a log of transitions. If any is invalid, raise InputError and record none."""
        episodes = list(iter_logged_episodes(transitions, self.adapter))
        with self.lock, defer_interrupts():
            for episode in episodes:
                self.planner.record_episode(episode, NO_POLICY_ID)
                self._cached_rules = None
                self._search_timeout = math.inf

    def run_greedy_episodes(
        self, episode_count: int, rng: np.random.Generator, budget: Budget
    ) -> tuple[FloatArray, FloatArray]:
        rules = self.get_rules()
        env = self._environment.require_env()
        max_episode_steps = self._environment.get_max_episode_steps()

        def select_action(observation: FloatArray, mask: BoolArray | None) -> Action:
            return self._select_action(rules, observation, mask)

        detector = AliasingDetector()
        returns = np.zeros(episode_count)
        lengths = np.zeros(episode_count)
        for index, seed in enumerate(rng.integers(SEED_COUNT, size=episode_count).tolist()):
            if budget.remaining_steps <= 0:
                break
            max_steps = min(max_episode_steps, budget.remaining_steps)
            episode = self.adapter.run_episode(
                env, select_action, seed, max_steps, budget.count_step
            )
            returns[index] = episode.total_reward
            lengths[index] = len(episode.rewards)
            if isinstance(self.planner, TabularPlanner):
                detector.record_episode(episode)
        if budget.remaining_steps <= 0:
            raise StopTraining
        if detector.has_truncated_episode and detector.is_aliased():
            warn_input(_ALIASING_MESSAGE)
        return returns, lengths

    def count_rules(self) -> int:
        return len(self.get_rules())

    def predict(self, observations: object) -> Array:
        observation_spec = self._environment.observation_spec
        action_spec = self._environment.action_spec
        rows = convert_observations(observations, observation_spec, self.config.input_names)
        actions = self.get_rules().scores(dict(enumerate(rows.T)), len(rows))
        return action_spec.cast_values(actions).reshape(len(rows), *action_spec.shape)

    def act(self, observation: object, action_mask: ActionMask | None) -> int | Array:
        observation_spec = self._environment.observation_spec
        row = observation_spec.to_row(observation, input_names=self.config.input_names)
        mask = self.adapter.convert_mask(action_mask)
        return self.adapter.decode_action(self._select_action(self.get_rules(), row, mask))

    def reset(self) -> None:
        """Do nothing, because a decision list has no memory."""

    def copy_state(self) -> DecisionListState:
        should_compute = self.computes_rules_on_save and self.planner.step_count > 0
        rules = self.get_rules() if should_compute else self._cached_rules
        return DecisionListState(replace(self.config), rules, self.planner.dump_arrays())

    def load_state(self, state: DecisionListState) -> None:
        """Load the arrays and rules of `state`. Raise InputError if they are invalid."""
        validate_layout(state.arrays, self.planner.dump_arrays())
        self.planner.load_arrays(state.arrays)
        if state.rules is not None:
            self._cached_rules = self._restore_rules(state.rules)

    def _select_action(
        self, rules: RuleSet, observation: FloatArray, mask: BoolArray | None
    ) -> Action:
        """Return the first matching rule's action that `mask` allows, or else the first allowed."""
        for action in rules.actions_for(observation.tolist()):
            choice_index = self._choice_indices.get(tuple(action))
            if choice_index is None:  # the action is continuous
                return np.array(action)
            if mask is None or mask[choice_index]:
                return choice_index
        return np.argmax(np.asarray(mask))

    def _restore_rules(self, stored: RuleSet) -> RuleSet:
        """Return loaded rules with the ranges of the agent's spaces, which they must fit."""
        rules = make_policy_rule_set(stored.rules, self.adapter, self.config.input_names)
        if not stored.first_match or any(
            getattr(stored, field) != getattr(rules, field)
            for field in ("features", "outputs", "limits")
        ):
            input_names = format_names(feature.name for feature in stored.features)
            raise InputError(
                "the inputs and outputs of the rules must match the agent's spaces; "
                f"got the inputs {input_names} and the outputs {format_names(stored.outputs)}"
            )
        return rules


def _make_adapter(environment: EnvironmentBinding) -> EnvironmentAdapter:
    """Return an adapter that treats a small Box of integer actions as discrete."""
    action_spec = environment.action_spec
    low, high = action_spec.get_bounds()
    if action_spec.is_integer and math.prod((high - low + 1).tolist()) <= MAX_CHOICES:
        action_spec = replace(action_spec, is_discrete=True)
    return EnvironmentAdapter(environment.observation_spec, action_spec)


def _validate_config(config: DecisionListConfig, input_count: int) -> None:
    """Check loaded settings against the ranges that `from_arguments` guarantees."""
    if len(config.input_names) != input_count:
        raise InputError(
            f"input_names must have {input_count} entries; got {len(config.input_names)}"
        )
    if config.seed < 0:
        raise InputError(f"seed must be >= 0; got {config.seed}")
    if config.time_limit < 0:
        raise InputError(f"time_limit must be >= 0; got {config.time_limit}")
    if not 0 <= config.discount < 1:
        raise InputError(f"discount must be in [0, 1); got {config.discount}")
    if not 0 <= config.exploration <= 1:
        raise InputError(f"exploration must be in [0, 1]; got {config.exploration}")
