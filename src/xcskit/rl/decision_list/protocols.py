"""The interface between the decision-list learner and its tabular and model-based planners."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from xcskit._utils.typing import Array
from xcskit.rl.rollout import Episode, PolicyFunction
from xcskit.rules.terms import Rule

# The ID of an episode that evaluates no policy, because it explored, was logged or was cut short.
NO_POLICY_ID = -1


class EpisodePlan(NamedTuple):
    """How to run the next episode.

    Attributes:
        policy: Selects the actions.
        policy_id: Passed to `Planner.record_episode`, to attribute the return to that policy.
        max_steps: Length at which to truncate the episode.
    """

    policy: PolicyFunction
    policy_id: int
    max_steps: float


class Planner(Protocol):
    """Accumulates episodes, directs exploration, and derives a decision list from the data."""

    @property
    def step_count(self) -> int:
        """Total length of the recorded episodes."""

    def plan_episode(
        self, rng: np.random.Generator, has_expert: bool, deadline: float
    ) -> EpisodePlan:
        """Choose the next episode's policy, after replanning if that is due.

        Args:
            rng: The source of all randomness in this episode.
            has_expert: Whether the policy may return None, to take an expert's action.
            deadline: The value of `get_time_excluding_compilation()` at which a search stops.
        """

    def finish_warmup(self, deadline: float) -> None:
        """Run the first planning round now, if there is data and no round has run."""

    def record_episode(self, episode: Episode, policy_id: int) -> None:
        """Add `episode`, which the policy `policy_id` produced, to the data."""

    def compute_rules(self, deadline: float = math.inf) -> tuple[Rule, ...]:
        """Return the best decision list that is found by `deadline`. Training is unaffected."""

    def dump_arrays(self) -> dict[str, Array]:
        """Return a copy of the state. Only the number of rows of each array varies."""

    def load_arrays(self, arrays: dict[str, Array]) -> None:
        """Load `dump_arrays` output into a new planner. Raise InputError if it is invalid."""
