import numpy as np
import pytest

from xcskit.lcs.config import Task
from xcskit.lcs.presets import PRESETS
from xcskit.rl.lcs_agent.checkpoint import STAGE_EPISODES, BestPolicyCheckpoint


def make_learner(numerosity):
    """Return an empty learner that is identified by the total `numerosity` that it reports."""
    learner = PRESETS["xcs"].replace(population_size=10).build(Task(2, True, 2), 0)
    learner.population.totals.numerosity = numerosity
    return learner


class StubRunner:
    def __init__(self, episode_return, episode_length=10):
        self.episode_return = episode_return
        self.episode_length = episode_length
        self.episode_counts = []

    def __call__(self, learner, episode_count):
        self.episode_counts.append(episode_count)
        returns = np.full(episode_count, float(self.episode_return))
        return returns, np.full(episode_count, self.episode_length)


@pytest.fixture
def empty_checkpoint():
    return BestPolicyCheckpoint.from_learner(make_learner(0))


@pytest.fixture
def checkpoint(empty_checkpoint):
    """Stores population 1, which returns 100 in episodes of 10 steps."""
    empty_checkpoint.store_if_better(make_learner(1), StubRunner(100))
    return empty_checkpoint


def test_first_population_is_stored_whatever_its_score(empty_checkpoint):
    empty_checkpoint.store_if_better(make_learner(1), StubRunner(-5))
    assert empty_checkpoint.has_population()


@pytest.mark.parametrize(
    ("episode_return", "episode_length", "expected_population"),
    [(101, 50, 2), (100, 9, 2), (100, 10, 2), (100, 11, 1), (99, 1, 1)],
)
def test_store_if_better_compares_reward_and_then_steps(
    checkpoint, episode_return, episode_length, expected_population
):
    checkpoint.store_if_better(make_learner(2), StubRunner(episode_return, episode_length))
    assert checkpoint.population.totals.numerosity == expected_population


@pytest.mark.parametrize(("episode_return", "stage_count"), [(89, 1), (91, len(STAGE_EPISODES))])
def test_store_if_better_skips_stages_after_a_large_shortfall(
    checkpoint, episode_return, stage_count
):
    runner = StubRunner(episode_return)
    checkpoint.store_if_better(make_learner(2), runner)
    assert runner.episode_counts == list(STAGE_EPISODES[:stage_count])


def test_store_if_better_copies_the_population(empty_checkpoint):
    learner = make_learner(1)
    empty_checkpoint.store_if_better(learner, StubRunner(1))
    learner.population.totals.numerosity = 7
    assert empty_checkpoint.substitute_rules(learner).population.totals.numerosity == 1


def test_store_if_better_keeps_huge_scores_finite(empty_checkpoint):
    empty_checkpoint.store_if_better(make_learner(1), StubRunner(np.inf))
    assert np.isfinite(empty_checkpoint.scores.sum())


def test_refresh_scores_replaces_the_scores(checkpoint):
    checkpoint.refresh_scores(make_learner(2), StubRunner(3, 2))
    assert checkpoint.scores.sum(axis=0).tolist() == [40 * 3, 40 * 2]


def test_refresh_scores_runs_nothing_without_a_population(empty_checkpoint):
    runner = StubRunner(3)
    empty_checkpoint.refresh_scores(make_learner(2), runner)
    assert runner.episode_counts == []
