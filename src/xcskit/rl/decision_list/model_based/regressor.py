"""Fitting one regressor of the dynamics model: a robust polynomial, and XCSF on its residuals."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from xcskit._utils.constants import EPSILON, MIN_MAGNITUDE
from xcskit._utils.typing import FloatArray, IntArray
from xcskit.lcs.action_selection.blend import Blend
from xcskit.lcs.conditions.interval import Interval, IntervalConditions
from xcskit.lcs.config import Settings, Task
from xcskit.lcs.dataset_environment import DatasetEnvironment
from xcskit.lcs.engine.learner import Learner
from xcskit.lcs.engine.runner import run_episodes
from xcskit.lcs.engine.state import require_component
from xcskit.lcs.predictions.linear import Weights, choose_linear_prediction
from xcskit.lcs.system import System
from xcskit.rl.decision_list.model_based.dynamics import (
    BUCKET_COUNT,
    OUTPUT_BLOCK_SIZE,
    Float32Array,
)

RULE_CAPACITY = 640  # the last rule is a fallback, which matches everything and predicts 0
_FALLBACK_FITNESS = 1e-12

_MAX_SAMPLE_ROWS = 15_000
_MAX_OVERSAMPLING = 4
_GRID_CELLS_PER_INPUT = 4
_DENSITY_EXPONENT = -0.35  # a row's sampling weight is its grid cell's row count to this power

_MAX_DEGREE = 3
_MAX_MONOMIALS = 90  # bounds the time of a simulated step
_MIN_ROWS_PER_MONOMIAL = 10
_MAX_TREND_ROWS = 4000
_TREND_ITERATIONS = 3
_TREND_RIDGE = 1e-3
_INTERCEPT_RIDGE = 1e-9
_HUBER_THRESHOLD = 2  # multiples of the median error

# XCSF expects targets with a range of about 1, so they are divided by this many standard deviations
# of the residuals, plus this fraction of the standard deviation of the targets.
_RESIDUAL_DEVIATIONS = 6
_MIN_TARGET_SCALE = 0.01
_MAX_TRIALS_PER_ROW = 40
# The last trials run without the genetic algorithm, as half-trained offspring would add error.
_EVOLUTION_FRACTION = 0.85
_FINE_TUNING_FRACTION = 0.15
_MIN_EXPERIENCE_PER_INPUT = 2  # a rule with less has not yet fitted its weights

_CONDITION = Interval(volume=0.1, mutation_step=0.3)
_SETTINGS = Settings(
    population_size=RULE_CAPACITY - 1,
    learning_rate=0.1,
    error_threshold=0.001,
    ga_threshold=25,
    ga_subsumption=False,
    child_error=1.0,
)


class Regressor(NamedTuple):
    """One regressor's rows of the `DynamicsModel` arrays of the same names."""

    match_index: IntArray
    rule_fitness: Float32Array
    rule_weights: Float32Array
    trend_weights: Float32Array


def fit_regressor(
    inputs: FloatArray,
    targets: FloatArray,
    monomials: IntArray,
    max_trials: float,
    evolve: bool,
    rng: np.random.Generator,
) -> Regressor:
    """Fit a trend and XCSF rules to a bootstrap sample of the rows.

    Args:
        inputs: Shape (row_count, input_count), scaled to [0, 1].
        targets: Shape (row_count, output_count).
        monomials: The result of `enumerate_monomials`.
        max_trials: The maximum number of XCSF updates.
        evolve: Whether XCSF runs its genetic algorithm.
        rng: Draws the sample, and seeds XCSF.
    """
    rows = sample_rows_by_rarity(inputs, rng)
    trend_weights, residuals = fit_trend(inputs[rows], targets[rows], monomials)
    scales = (
        _RESIDUAL_DEVIATIONS * residuals.std(axis=0)
        + _MIN_TARGET_SCALE * targets.std(axis=0)
        + EPSILON
    )
    trial_count = min(max_trials, _MAX_TRIALS_PER_ROW * len(inputs))
    learner = _train_xcsf(inputs[rows], residuals / scales, trial_count, evolve, rng)

    input_count = inputs.shape[1]
    slots = _select_rules(learner, min_experience=_MIN_EXPERIENCE_PER_INPUT * input_count)
    fitness = np.full(RULE_CAPACITY, _FALLBACK_FITNESS)
    fitness[: len(slots)] += learner.population.stats["fitness"][slots]
    weights = np.zeros((RULE_CAPACITY, len(scales), input_count + 1))
    weights[: len(slots)] = require_component(learner, Weights).values[slots, :, : input_count + 1]
    weights *= scales[:, None]
    conditions = require_component(learner, IntervalConditions)
    return Regressor(
        match_index=build_match_index(conditions.lower[slots], conditions.upper[slots]),
        rule_fitness=fitness.astype(np.float32),
        rule_weights=_pad_outputs(weights.transpose(0, 2, 1)),
        trend_weights=_pad_outputs(trend_weights),
    )


def sample_rows_by_rarity(inputs: FloatArray, rng: np.random.Generator) -> IntArray:
    """Draw row indices with replacement, favoring the sparse regions of `inputs` in [0, 1]."""
    row_count, input_count = inputs.shape
    cell_coordinates = (inputs * _GRID_CELLS_PER_INPUT).astype(int)
    cell_hashes = cell_coordinates @ rng.integers(1, 2**40, input_count)
    _, cell_indices, cell_sizes = np.unique(cell_hashes, return_inverse=True, return_counts=True)
    weights = cell_sizes[cell_indices] ** _DENSITY_EXPONENT
    sample_size = min(_MAX_SAMPLE_ROWS, _MAX_OVERSAMPLING * row_count)
    return rng.choice(row_count, sample_size, p=weights / weights.sum())


def enumerate_monomials(input_count: int, row_count: float) -> IntArray:
    """Return `DynamicsModel.monomials` for the highest degree, 1 to 3, that the rows support."""
    max_count = min(_MAX_MONOMIALS, row_count / _MIN_ROWS_PER_MONOMIAL)
    max_degree = 1
    for degree in range(2, _MAX_DEGREE + 1):
        if math.comb(input_count + degree, degree) <= max_count:
            max_degree = degree
    factor_lists = [
        factors
        for degree in range(max_degree + 1)
        for factors in itertools.combinations_with_replacement(range(input_count), degree)
    ]
    products = [(factor_lists.index(factors[:-1]), factors[-1]) for factors in factor_lists[1:]]
    return np.array([(0, 0), *products], np.uint32)


def fit_trend(
    inputs: FloatArray, targets: FloatArray, monomials: IntArray
) -> tuple[FloatArray, FloatArray]:
    """Fit a polynomial by iteratively reweighted least squares, with Huber weights.

    The weights limit the influence of discontinuities, such as collisions. All outputs share them.

    Args:
        inputs: Shape (row_count, input_count), scaled to [0, 1].
        targets: Shape (row_count, output_count).
        monomials: The result of `enumerate_monomials`.

    Returns:
        The coefficients, shape (monomial_count, output_count), and the residuals of all rows.
    """
    features = np.ones((len(monomials), len(inputs)))
    for index, (earlier_monomial, input_index) in enumerate(monomials.tolist()[1:], 1):
        features[index] = features[earlier_monomial] * (2 * inputs[:, input_index] - 1)
    sample_features = features[:, :_MAX_TREND_ROWS]
    sample_targets = targets[:_MAX_TREND_ROWS]
    target_scales = sample_targets.std(axis=0) + MIN_MAGNITUDE
    ridge = np.diag([_INTERCEPT_RIDGE] + [_TREND_RIDGE] * (len(monomials) - 1))
    row_weights = np.ones(len(sample_targets))
    for _ in range(_TREND_ITERATIONS):
        weighted_features = sample_features * row_weights
        coefficients = np.linalg.solve(
            weighted_features @ sample_features.T + ridge, weighted_features @ sample_targets
        )
        residuals = sample_targets - sample_features.T @ coefficients
        errors = (abs(residuals) / target_scales).sum(axis=1)
        threshold = _HUBER_THRESHOLD * np.median(errors) + 1e-9
        row_weights = np.minimum(1, threshold / (errors + EPSILON))
    return coefficients, targets - features.T @ coefficients


def build_match_index(lower: FloatArray, upper: FloatArray) -> IntArray:
    """Return, for each input and bucket, a bitset of the rules that match the bucket's midpoint.

    Args:
        lower: Shape (rule_count, input_count). The lower bounds of the rules' intervals.
        upper: The upper bounds, of the same shape.

    Returns:
        Shape (input_count, BUCKET_COUNT, word_count). The fallback rule's bit is always set.
    """
    rule_count, input_count = lower.shape
    midpoints = (np.arange(BUCKET_COUNT)[:, None] + 0.5) / BUCKET_COUNT
    is_match = np.zeros((input_count, BUCKET_COUNT, RULE_CAPACITY), bool)
    is_match[..., :rule_count] = (lower.T[:, None] <= midpoints) & (midpoints <= upper.T[:, None])
    is_match[..., -1] = True
    return np.packbits(is_match, axis=-1, bitorder="little").view(np.int64)


def _train_xcsf(
    inputs: FloatArray,
    targets: FloatArray,
    trial_count: float,
    evolve: bool,
    rng: np.random.Generator,
) -> Learner:
    input_count = inputs.shape[1]
    dataset = DatasetEnvironment.from_arrays(inputs, targets)
    system = System(
        condition=_CONDITION,
        prediction=choose_linear_prediction(input_count),
        policy=Blend(),
        settings=_SETTINGS.replace(evolve=evolve),
    )
    learner = system.build(Task(input_count, outputs=targets.shape[1]), rng)
    run_episodes(learner, dataset, int(_EVOLUTION_FRACTION * trial_count), learn=True)
    fine_tuner = learner._replace(settings=_SETTINGS.replace(evolve=False).record())
    run_episodes(fine_tuner, dataset, int(_FINE_TUNING_FRACTION * trial_count) + 1, learn=True)
    return learner


def _select_rules(learner: Learner, min_experience: int) -> IntArray:
    """Return the slots of the rules with more than `min_experience` updates, fittest first."""
    stats = learner.population.stats
    slots = learner.population.get_live_slots()
    slots = slots[stats["experience"][slots] > min_experience]
    return slots[np.argsort(-stats["fitness"][slots], kind="stable")][: RULE_CAPACITY - 1]


def _pad_outputs(weights: FloatArray) -> Float32Array:
    """Pad the last axis with zeros to a multiple of OUTPUT_BLOCK_SIZE."""
    padding = np.zeros((*weights.shape[:-1], -weights.shape[-1] % OUTPUT_BLOCK_SIZE))
    return np.ascontiguousarray(np.concatenate([weights, padding], axis=-1), np.float32)
