import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from xcskit.envs.frog import CompiledFrog

SEEDS = st.integers(0, 2**32)
JUMPS = st.floats(0, 1)


def run_episode(frog, seed, jump):
    """Return the observation and the reward."""
    observation = np.zeros(1)
    reward = np.zeros(1)
    frog.reset(seed)
    frog.observe(observation)
    frog.step(np.array([jump]), reward)
    return observation[0], reward[0]


@given(SEEDS, JUMPS)
def test_first_frog_has_the_published_payoff(seed, jump):
    observation, reward = run_episode(CompiledFrog.from_variant(False), seed, jump)
    total = observation + jump
    assert reward == pytest.approx(total if total <= 1 else 2 - total, abs=1e-9)


@given(SEEDS, JUMPS)
def test_second_frog_has_the_published_payoff(seed, jump):
    observation, reward = run_episode(CompiledFrog.from_variant(True), seed, jump)
    is_short = jump <= -math.log(observation)
    expected = observation * math.exp(jump) if is_short else math.exp(-jump) / observation
    assert reward == pytest.approx(expected, abs=1e-9)
