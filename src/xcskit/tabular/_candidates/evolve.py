"""The evolution stage: a classifier system that evolves candidate conditions on the binned rows.

Its rules predict the targets, scaled to [0, 1], and their fitness is their accuracy, as in XCSF.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xcskit._utils.constants import EPSILON
from xcskit._utils.typing import FloatArray, IntArray
from xcskit.lcs.action_selection.blend import Blend
from xcskit.lcs.config import Task
from xcskit.lcs.dataset_environment import DatasetEnvironment
from xcskit.lcs.engine.learner import Learner
from xcskit.lcs.engine.runner import run_episodes
from xcskit.lcs.engine.state import require_component
from xcskit.lcs.system import System
from xcskit.tabular._binning import BinnedSample
from xcskit.tabular._candidates.bin_condition import BinConditions, Bins
from xcskit.tabular._conditions import Condition, to_sparse_condition
from xcskit.tabular._params import FitContext
from xcskit.tabular._screening import STRONG_SCORE, Screening

_MAX_OUTPUTS = 16  # that the rules predict
_MAX_CONDITIONS = 1000
_MIN_ROUND_TRIALS = 5000
_ROUND_COUNT = 20  # in the planned trials, if the rounds are longer than that minimum
_ERROR_WINDOW = 4  # rounds
_MAX_EXTENSION_FACTOR = 8  # the default trials may be multiplied by this while the error falls
_IMPROVING_ERROR_RATIO = 0.7  # over the window


@dataclass(frozen=True)
class Evolution:
    """The distinct conditions of the final population, fittest first, and its trial count."""

    conditions: tuple[Condition, ...] = ()
    trial_count: int = 0


def evolve_conditions(
    binned: BinnedSample, screening: Screening, context: FitContext, fold: int = 0
) -> Evolution:
    """Evolve a population on the training rows and the screened columns of `fold`.

    Args:
        binned: The bin codes and the targets.
        screening: Each fold's selected columns, and their scores.
        context: The hyperparameters and the random generator.
        fold: The index of the fold whose rows are excluded from training.
    """
    sample = binned.sample
    rows = np.flatnonzero(sample.is_search_row & (sample.folds != fold))
    if not len(rows):
        return Evolution()
    columns = screening.fold_columns[fold]
    codes = binned.codes[np.ix_(columns, rows)].T.copy()
    targets = sample.loss.targets[:_MAX_OUTPUTS, rows].T
    output_count = targets.shape[1]

    condition = Bins(
        bin_counts=tuple(binned.bin_counts[columns].tolist()),
        is_ordered=tuple(binned.is_ordered[columns].tolist()),
        column_weights=tuple(_compute_column_weights(screening.scores[fold, columns]).tolist()),
        max_predicates=int(np.clip(np.log2(len(rows) + 1) - 2, 1, 10)),
    )
    default_population_size = int(np.clip(4 * len(rows), 50, 2000))
    system = System(condition=condition, policy=Blend()).replace(
        population_size=context.params.population_size or default_population_size,
        learning_rate=0.1,
        error_threshold=0.01 / output_count,
    )
    learner = system.build(Task(len(columns), outputs=output_count), context.rng)
    scaled_targets = (targets - targets.min(axis=0)) / (np.ptp(targets, axis=0) + EPSILON)
    trial_count = _train_learner(learner, codes, scaled_targets, context)
    return Evolution(_list_fittest_conditions(learner, columns), trial_count)


def _compute_column_weights(scores: FloatArray) -> FloatArray:
    """Mix a uniform distribution equally with one that is proportional to the screening scores."""
    weights = scores.clip(0, STRONG_SCORE) + 1e-3
    return 0.5 / len(weights) + 0.5 * weights / (weights.sum() + 1)


def _train_learner(
    learner: Learner, codes: IntArray, targets: FloatArray, context: FitContext
) -> int:
    """Train in rounds until the error is low or stops decreasing. Return the trial count."""
    params = context.params
    if params.max_trials is None:
        row_count = len(codes)
        planned_trials = min(30 * row_count, 30_000 + row_count**2 // 5000)
        max_trials = planned_trials * _MAX_EXTENSION_FACTOR
    else:
        planned_trials = max_trials = params.max_trials
    round_trials = max(_MIN_ROUND_TRIALS, planned_trials // _ROUND_COUNT)
    environment = DatasetEnvironment.from_arrays(codes, targets)
    errors: list[float] = []
    trial_count = 0
    while trial_count < max_trials:
        episode_count = min(round_trials, max_trials - trial_count)
        trial_count += len(run_episodes(learner, environment, episode_count, learn=True)[0])
        context.report_progress("evolving", min(trial_count / planned_trials, 1))
        errors.append(_compute_population_error(learner))
        if params.early_stopping and _is_accurate(errors, learner.settings.error_threshold):
            break
        if trial_count >= planned_trials and not _is_improving(errors):
            break
    return trial_count


def _compute_population_error(learner: Learner) -> float:
    """Return the mean error of the rules, weighted by their fitness and experience."""
    stats = learner.population.stats[learner.population.get_live_slots()]
    weights = stats["fitness"] * (stats["experience"] + 1e-9)
    return float(np.average(stats["error"], weights=weights))


def _is_accurate(errors: Sequence[float], error_threshold: float) -> bool:
    return len(errors) > _ERROR_WINDOW and max(errors[-_ERROR_WINDOW:]) < error_threshold


def _is_improving(errors: Sequence[float]) -> bool:
    if len(errors) <= _ERROR_WINDOW:
        return False
    return errors[-1] < _IMPROVING_ERROR_RATIO * errors[-1 - _ERROR_WINDOW]


def _list_fittest_conditions(learner: Learner, columns: IntArray) -> tuple[Condition, ...]:
    slots = learner.population.get_live_slots()
    fitness = learner.population.stats["fitness"][slots]
    fittest_slots = slots[np.argsort(-fitness, kind="stable")[:_MAX_CONDITIONS]]
    dense_conditions = require_component(learner, BinConditions).excluded[fittest_slots]
    return tuple(dict.fromkeys(to_sparse_condition(masks, columns) for masks in dense_conditions))
