"""A test of the Markov property, which fails if distinct states share an observation."""

import numpy as np
import pandas as pd
import scipy  # its subpackages load on first use

from xcskit.rl.rollout import Episode

_SIGNIFICANCE_LEVEL = 0.001  # for all the comparisons together
_MAX_STEPS = 100_000  # later episodes are ignored


class AliasingDetector:
    """Tests whether the outcome of an observation and an action depends on the previous step.

    Observations and actions must be discrete.

    Attributes:
        has_truncated_episode: Whether any recorded episode did not terminate.
    """

    def __init__(self) -> None:
        self.has_truncated_episode = False
        self._state_indices: dict[tuple[float, ...], int] = {}
        self._steps: list[tuple[int, int, int, int]] = []

    def record_episode(self, episode: Episode) -> None:
        """Add the steps of `episode` to the sample."""
        self.has_truncated_episode |= not episode.is_terminated
        if len(self._steps) >= _MAX_STEPS:
            return
        states = [
            self._state_indices.setdefault(tuple(observation), len(self._state_indices))
            for observation in episode.observations.tolist()
        ]
        previous_states = [-1, *states]  # the first step has no predecessor
        actions = map(int, episode.actions[:, 0])
        self._steps += zip(states, actions, previous_states, states[1:])

    def is_aliased(self) -> bool:
        """Apply Fisher's exact test to each previous and next state, with Bonferroni's bound."""
        pair = ["state", "action"]
        steps = pd.DataFrame(self._steps, columns=[*pair, "previous", "next"])
        counts = steps.value_counts()

        def sum_counts(*levels: str) -> pd.Series[int]:
            return counts.groupby(level=[*pair, *levels]).transform("sum")

        pair_counts = sum_counts()
        previous_counts = sum_counts("previous")
        next_counts = sum_counts("next")
        is_testable = (previous_counts < pair_counts) & (next_counts < pair_counts)
        if not is_testable.any():
            return False
        p_values = scipy.stats.hypergeom.sf(counts - 1, pair_counts, previous_counts, next_counts)
        return bool(np.min(p_values) * is_testable.sum() < _SIGNIFICANCE_LEVEL)
