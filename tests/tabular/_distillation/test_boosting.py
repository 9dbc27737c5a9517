import threading

import numpy as np
import pytest
from support.tabular import draw_noise, make_sample

from xcskit.tabular._distillation.boosting import run_boosting

TARGETS = draw_noise(20)


def record_rounds(sample, update_scores=lambda round_index, scores: None, cancellation=None):
    """Return the best scores, and the state and the noise variance of each round."""
    rounds = []

    def add_step(round_index, state, noise_variance):
        rounds.append((state, noise_variance))
        update_scores(round_index, state.scores)

    return run_boosting(sample, add_step, 10, 3, cancellation), rounds


def test_each_model_starts_from_the_mean_of_its_training_rows():
    scores, _ = record_rounds(make_sample(TARGETS))
    expected = [TARGETS[1::2].mean(), TARGETS[::2].mean(), TARGETS.mean()]
    assert scores[:, 0, 0] == pytest.approx(expected)


def test_model_gets_no_residuals_of_its_test_rows():
    _, rounds = record_rounds(make_sample(TARGETS > 0))
    state, _ = rounds[0]
    assert np.array_equal(state.residuals[0, 0] != 0, np.arange(20) % 2 == 1)


def test_noise_variance_is_the_out_of_fold_squared_error():
    scores, rounds = record_rounds(make_sample(TARGETS))
    out_of_fold = scores[np.arange(20) % 2, 0, np.arange(20)]
    _, noise_variance = rounds[0]
    assert noise_variance == pytest.approx(np.mean((TARGETS - out_of_fold) ** 2))


def test_scores_of_the_best_round_are_returned():
    def update_scores(round_index, scores):
        scores[:] = TARGETS + abs(round_index - 2) / 10

    scores, _ = record_rounds(make_sample(TARGETS), update_scores)
    assert scores[0, 0] == pytest.approx(TARGETS)


def test_boosting_stops_after_the_rounds_without_improvement():
    _, rounds = record_rounds(make_sample(TARGETS))
    assert len(rounds) == 4


def test_cancellation_stops_before_the_next_round():
    cancellation = threading.Event()
    cancellation.set()
    _, rounds = record_rounds(make_sample(TARGETS), cancellation=cancellation)
    assert not rounds
