"""The checkpoint of the best greedy policy so far.

Bootstrapping through rules that keep evolving does not converge, so a good policy can be lost a
few episodes later. The population is therefore evaluated periodically, and the best one is kept.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from xcskit._jit import component
from xcskit._utils.concurrency import defer_interrupts
from xcskit._utils.typing import FloatArray, IntArray
from xcskit.lcs.engine.learner import Learner
from xcskit.lcs.engine.population import Population
from xcskit.lcs.engine.state import get_saved_arrays, load_saved_arrays, make_inference_copy
from xcskit.lcs.protocols import Genome, Prediction

# Episodes in each stage of an evaluation. A population that falls behind skips the later stages.
STAGE_EPISODES = (1, 2, 5, 12, 20)
_MAX_SHORTFALL = 0.1  # how far it may fall behind, as a fraction of the checkpoint's reward
_MAX_RETURN = 1e306  # returns are clipped to this, so that their sum over all stages is finite

# Runs a number of greedy episodes with a learner, and returns their returns and lengths.
type EpisodeRunner = Callable[[Learner, int], tuple[FloatArray, IntArray]]


@component()
class BestPolicyCheckpoint(NamedTuple):
    """A copy of the best population so far.

    Attributes:
        population: The rules' statistics.
        genome: Their conditions and actions.
        prediction: Their payoff predictions.
        scores: Shape (stage_count, 2). The total reward and total steps of each stage.
    """

    population: Population
    genome: Genome
    prediction: Prediction
    scores: FloatArray

    @classmethod
    def from_learner(cls, learner: Learner) -> Self:
        """Return a checkpoint with zero scores that shares the arrays of `learner`."""
        scores = np.zeros((len(STAGE_EPISODES), 2))
        return cls(learner.population, learner.genome, learner.prediction, scores)

    def has_population(self) -> bool:
        """Return whether a population has been stored yet."""
        return bool(self.population.totals.numerosity)

    def substitute_rules(self, learner: Learner) -> Learner:
        """Return a view of `learner` that has the checkpoint's rules."""
        return learner._replace(
            population=self.population, genome=self.genome, prediction=self.prediction
        )

    def refresh_scores(self, learner: Learner, run_episodes: EpisodeRunner) -> None:
        """Evaluate the checkpoint again: its scores may be unreachable in a changed environment."""
        if self.has_population():
            greedy_learner = make_inference_copy(self.substitute_rules(learner))
            self.scores[:] = [
                _score_stage(greedy_learner, episode_count, run_episodes)
                for episode_count in STAGE_EPISODES
            ]

    def store_if_better(self, learner: Learner, run_episodes: EpisodeRunner) -> None:
        """Evaluate `learner` on the checkpoint's episodes, and copy it unless it scores worse."""
        candidate = BestPolicyCheckpoint.from_learner(learner)
        greedy_learner = make_inference_copy(learner)
        for stage, episode_count in enumerate(STAGE_EPISODES):
            candidate.scores[stage] = _score_stage(greedy_learner, episode_count, run_episodes)
            reward = candidate.scores[: stage + 1, 0].sum()
            best_reward = self.scores[: stage + 1, 0].sum()
            if self.has_population() and reward < best_reward - _MAX_SHORTFALL * abs(best_reward):
                return
        is_better = _get_sort_key(candidate.scores) >= _get_sort_key(self.scores)
        if is_better or not self.has_population():
            with defer_interrupts():
                load_saved_arrays(self, get_saved_arrays(candidate))


def _score_stage(
    learner: Learner, episode_count: int, run_episodes: EpisodeRunner
) -> tuple[float, int]:
    """Return the total reward and the total steps of `episode_count` greedy episodes."""
    returns, lengths = run_episodes(learner, episode_count)
    return float(returns.clip(-_MAX_RETURN, _MAX_RETURN).sum()), int(lengths.sum())


def _get_sort_key(scores: FloatArray) -> tuple[float, float]:
    """Rank higher reward first, and break ties by fewer steps."""
    total_reward, total_steps = scores.sum(axis=0)
    return total_reward, -total_steps
