"""Computed predictions that are linear in the input, as in XCSF: by NLMS or by RLS."""

import math
from typing import NamedTuple, Self

from xcskit._jit import component, kernel
from xcskit._jit.arrays import copy_into, fill, make_aligned_zeros
from xcskit._jit.simd import VECTOR_BYTES, extract_lane, load_vector, store_vector
from xcskit._utils.text import format_linear_formula
from xcskit._utils.typing import Array, FloatArray
from xcskit.lcs.component_config import Part
from xcskit.lcs.config import Positive, Probability, Rate, Task
from xcskit.lcs.protocols import Prediction

_LANE_COUNT = VECTOR_BYTES // 8  # of float64; each row is padded with zeros to a multiple of this
_MAX_LEAST_SQUARES_INPUTS = 30  # the time and memory of RLS are quadratic in the input count


class Linear(Part, frozen=True):
    """A linear prediction, learned by normalized least mean squares (NLMS).

    Its features are a constant, the inputs and any continuous action.

    Attributes:
        learning_rate: eta, the fraction of the error that one update corrects.
        offset: x_0, the constant feature, whose weight gives the intercept.
        reset_children: Whether an offspring's weights start from zero instead of its parent's.
        initial: p_I, the prediction of a classifier that covering creates.
    """

    role = "prediction"
    learning_rate: Rate = 0.2
    offset: Positive = 1.0
    reset_children: bool = False
    initial: Probability = 0.0

    def build(self, task: Task, capacity: int) -> LinearPredictions:
        return LinearPredictions(self.record(), Weights.make_empty(task, capacity, self.offset))


class LeastSquares(Part, frozen=True):
    """A linear prediction, learned by recursive least squares (RLS).

    It converges in fewer trials than `Linear`, at a cost that is quadratic in the input count.

    Attributes:
        initial_variance: delta_rls, the initial diagonal of the covariance matrix. A higher value
            lets the first trials move the weights further.
    """

    role = "prediction"
    initial_variance: Positive = 1000.0

    def build(self, task: Task, capacity: int) -> LeastSquaresPredictions:
        weights = Weights.make_empty(task, capacity, offset=1.0)
        padded_width = len(weights.features)
        return LeastSquaresPredictions(
            initial_variance=self.initial_variance,
            weights=weights,
            covariances=make_aligned_zeros(capacity, _count_features(task), padded_width),
            gain=make_aligned_zeros(padded_width),
        )


def choose_linear_prediction(inputs: int) -> Part:
    """Return LeastSquares if it is affordable for this number of `inputs`, or else Linear."""
    return LeastSquares() if inputs <= _MAX_LEAST_SQUARES_INPUTS else Linear()


def _count_features(task: Task) -> int:
    return 1 + task.inputs + task.action_dim


@component(scratch="features")
class Weights(NamedTuple):
    """The linear models of a population.

    Attributes:
        offset: The value of the constant feature.
        values: Shape (capacity, output_count, padded_width).
        features: The features of the current update: `offset`, the inputs, and the continuous
            action; shape (padded_width,).
    """

    offset: float
    input_count: int
    action_dim: int
    values: FloatArray
    features: FloatArray

    @classmethod
    def make_empty(cls, task: Task, capacity: int, offset: float) -> Self:
        """Allocate zero weights for `capacity` slots."""
        padded_width = math.ceil(_count_features(task) / _LANE_COUNT) * _LANE_COUNT
        return cls(
            offset=offset,
            input_count=task.inputs,
            action_dim=task.action_dim,
            values=make_aligned_zeros(capacity, task.outputs, padded_width),
            features=make_aligned_zeros(padded_width),
        )

    def set_features(self, x: FloatArray, action: Array) -> None:
        self.features[0] = self.offset
        copy_into(self.features[1:], x)
        copy_into(self.features[1 + self.input_count :], action[: self.action_dim])

    def predict(self, slot: int, x: FloatArray, action: Array, output: int) -> float:
        weights = self.values[slot, output]
        prediction = weights[0] * self.offset
        for position in range(len(x)):
            prediction += weights[1 + position] * x[position]
        for dimension in range(self.action_dim):
            prediction += weights[1 + self.input_count + dimension] * action[dimension]
        return prediction

    def apply_correction(
        self, slot: int, payoff: FloatArray, direction: FloatArray, step_size: float
    ) -> float:
        """Add `step_size` * error * `direction` to each output's weights.

        Returns:
            The mean absolute error on `features` before the correction.
        """
        error_sum = 0.0
        for output in range(len(payoff)):
            weights = self.values[slot, output]
            error = payoff[output] - _compute_dot_product(weights, self.features)
            _add_scaled(weights, direction, step_size * error)
            error_sum += abs(error)
        return error_sum / len(payoff)

    def clear_slot(self, slot: int) -> None:
        for output in range(self.values.shape[1]):
            fill(self.values[slot, output], 0)

    def copy(self, child: int, parent: int) -> None:
        for output in range(self.values.shape[1]):
            copy_into(self.values[child, output], self.values[parent, output])

    def describe(self, slot: int) -> str:
        names = [f"x{position}" for position in range(self.input_count)]
        names += [f"a{dimension}" for dimension in range(self.action_dim)]
        return ", ".join(
            format_linear_formula(row[0] * self.offset, row[1:], names) for row in self.values[slot]
        )


@component(Prediction, scratch="config")
class LinearPredictions(NamedTuple):
    """Normalized least mean squares. It has its own learning rate, and ignores the engine's."""

    config: Linear
    weights: Weights

    def reset(self, slot: int) -> None:
        self.weights.clear_slot(slot)
        for output in range(self.weights.values.shape[1]):
            self.weights.values[slot, output, 0] = self.config.initial / self.config.offset

    def inherit(self, child: int, parent: int, mate: int) -> None:
        if self.config.reset_children:
            self.weights.clear_slot(child)
        else:
            self.weights.copy(child, parent)

    def predict(self, slot: int, x: FloatArray, action: Array, output: int) -> float:
        return self.weights.predict(slot, x, action, output)

    def begin_update(self, x: FloatArray, action: Array) -> None:
        self.weights.set_features(x, action)

    def update(
        self, slot: int, x: FloatArray, action: Array, payoff: FloatArray, rate: float
    ) -> float:
        features = self.weights.features
        step_size = self.config.learning_rate / _compute_dot_product(features, features)
        return self.weights.apply_correction(slot, payoff, features, step_size)

    def describe(self, slot: int) -> str:
        return self.weights.describe(slot)


@component(Prediction, scratch="gain")
class LeastSquaresPredictions(NamedTuple):
    """Recursive least squares without a forgetting factor.

    Attributes:
        covariances: Shape (capacity, feature_count, padded_width). A slot's outputs have the same
            features, and so one matrix.
        gain: Buffer for the product of a covariance matrix and the features.
    """

    initial_variance: float
    weights: Weights
    covariances: FloatArray
    gain: FloatArray

    def reset(self, slot: int) -> None:
        self.weights.clear_slot(slot)
        self.reset_covariance(slot)

    def inherit(self, child: int, parent: int, mate: int) -> None:
        self.weights.copy(child, parent)
        self.reset_covariance(child)

    def reset_covariance(self, slot: int) -> None:
        for row in range(self.covariances.shape[1]):
            fill(self.covariances[slot, row], 0)
            self.covariances[slot, row, row] = self.initial_variance

    def predict(self, slot: int, x: FloatArray, action: Array, output: int) -> float:
        return self.weights.predict(slot, x, action, output)

    def begin_update(self, x: FloatArray, action: Array) -> None:
        self.weights.set_features(x, action)

    def update(
        self, slot: int, x: FloatArray, action: Array, payoff: FloatArray, rate: float
    ) -> float:
        covariance = self.covariances[slot]
        features = self.weights.features
        gain = self.gain
        innovation_variance = 1.0
        for row in range(len(covariance)):
            gain[row] = _compute_dot_product(covariance[row], features)
            innovation_variance += gain[row] * features[row]
        step_size = 1.0 / innovation_variance
        for row in range(len(covariance)):
            _add_scaled(covariance[row], gain, -gain[row] * step_size)
        return self.weights.apply_correction(slot, payoff, gain, step_size)

    def describe(self, slot: int) -> str:
        return self.weights.describe(slot)


@kernel
def _compute_dot_product(first: FloatArray, second: FloatArray) -> float:
    """Return the dot product of two padded rows."""
    sums = load_vector(first, 0) * load_vector(second, 0)
    for vector in range(1, len(first) // _LANE_COUNT):
        start = vector * _LANE_COUNT
        sums = sums + load_vector(first, start) * load_vector(second, start)
    even_sum = extract_lane(sums, 0) + extract_lane(sums, 2)
    odd_sum = extract_lane(sums, 1) + extract_lane(sums, 3)
    return float(even_sum + odd_sum)


@kernel
def _add_scaled(target: FloatArray, source: FloatArray, factor: float) -> None:
    """Add `factor` * `source` to the padded row `target`."""
    for vector in range(len(target) // _LANE_COUNT):
        start = vector * _LANE_COUNT
        sums = load_vector(target, start) + factor * load_vector(source, start)
        store_vector(target, start, sums)
