"""Selection of one classifier's continuous action, as in Preen and Bull's fDGP-XCSF."""

from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from xcskit._jit import component
from xcskit._jit.arrays import copy_into
from xcskit._jit.random import below, uniform
from xcskit._utils.typing import Array, FloatArray, IntArray
from xcskit.exceptions import InputError
from xcskit.lcs.component_config import Part
from xcskit.lcs.config import Count, Probability, Task
from xcskit.lcs.engine.learner import Learner, Policy
from xcskit.lcs.engine.update import compute_accuracy
from xcskit.lcs.protocols import ANY_ACTION, NO_ACTION

_ERROR_WEIGHT = 0.3  # in the uncertainty penalty, relative to the excess over the maximum payoff
_NO_INDEX = -1


class ActionWindow(Part, frozen=True):
    """One classifier's action is selected, and those with a similar action form the action set.

    Exploration is a roulette on the predictions. The greedy classifier has the highest product of
    prediction and accuracy. Fitness is shared in the match set. The paper's setting has `greed`
    at 1, and `trial_rate`, `doubt` and `trusted_after` at 0.

    Attributes:
        window: The maximum distance of an action in the action set from the selected one, as a
            fraction of the action's range.
        min_matches: Covering continues until the match set has this many classifiers.
        exploration: p_explr, the probability that a learning step is not greedy.
        trial_rate: The probability that exploration selects an inexperienced classifier.
        doubt: The weight of the uncertainty penalty, which lowers a prediction according to the
            classifier's error and to the prediction's excess over the highest payoff so far.
        greed: The exponent of the predictions in the roulette.
        trusted_after: The experience below which a classifier is inexperienced. The greedy choice
            prefers any experienced classifier.
    """

    role = "policy"
    window: Probability = 0.005
    min_matches: Annotated[int, Meta(ge=1, le=10_000)] = 170
    exploration: Probability = 1.0
    trial_rate: Probability = 0.5
    doubt: Annotated[float, Meta(ge=0, le=100)] = 4.0
    greed: Annotated[float, Meta(ge=0, le=1000)] = 20.0
    trusted_after: Count = 20

    def build(self, task: Task, capacity: int) -> ActionWindowPolicy:
        if not task.action_dim:
            raise InputError(
                "ActionWindow requires a Box action space, but the task has "
                f"{task.describe_actions()}; use PredictionArray"
            )
        return ActionWindowPolicy(self.record(), np.zeros(capacity), np.zeros(1, np.int64))


@component(Policy, scratch="config predictions greedy_index")
class ActionWindowPolicy(NamedTuple):
    """`evaluate` fills the buffers that `choose` reads.

    Attributes:
        predictions: The penalized prediction of each classifier in the match set, shifted so that
            none is negative.
        greedy_index: Shape (1,); the index in the match set of the greedy classifier.
    """

    config: ActionWindow
    predictions: FloatArray
    greedy_index: IntArray

    def missing(self, learner: Learner) -> int:
        return ANY_ACTION if learner.step.sizes.match_set < self.config.min_matches else NO_ACTION

    def evaluate(self, learner: Learner) -> float:
        step = learner.step
        predictions = self.predictions[: step.sizes.match_set]
        if len(predictions) == 0:
            return 0.0
        shift = 0.0  # the roulette and the product with accuracy require non-negative values
        for index in range(len(predictions)):
            predictions[index] = self.compute_penalized_prediction(learner, index)
            shift = min(shift, predictions[index])
        best_score = (False, -1.0)
        self.greedy_index[0] = 0
        for index in range(len(predictions)):
            predictions[index] -= shift
            classifier = learner.population.stats[step.match_set[index]]
            is_experienced = classifier.experience >= self.config.trusted_after
            accuracy = compute_accuracy(classifier.error, learner.settings)
            score = (is_experienced, predictions[index] * accuracy)
            if score > best_score:
                best_score = score
                self.greedy_index[0] = index
        return predictions[self.greedy_index[0]] + shift

    def compute_penalized_prediction(self, learner: Learner, index: int) -> float:
        step = learner.step
        population = learner.population
        slot = step.match_set[index]
        x = step.x[: step.sizes.x]
        prediction = learner.prediction.predict(slot, x, learner.advocated_actions[index], 0)
        # A prediction above every payoff so far is extrapolating by at least the difference.
        excess = max(prediction - population.totals.max_payoff, 0.0)
        uncertainty = excess + population.stats[slot].error * _ERROR_WEIGHT
        return prediction - self.config.doubt * uncertainty

    def choose(self, learner: Learner, explore: bool) -> None:
        exploration = self.config.exploration
        index = self.greedy_index[0]
        if explore and (exploration == 1 or uniform(learner.rng) < exploration):
            index = _NO_INDEX
            if uniform(learner.rng) < self.config.trial_rate:
                index = self.sample_inexperienced(learner)
            if index == _NO_INDEX:
                index = self.sample_by_roulette(learner)
        copy_into(learner.step.action, learner.advocated_actions[index])

    def sample_inexperienced(self, learner: Learner) -> int:
        """Return the index of a random inexperienced classifier in the match set, or -1.

        An offspring whose weights were reset predicts 0, so the roulette would never select it.
        """
        selected_index = _NO_INDEX
        candidate_count = 0
        for index in range(learner.step.sizes.match_set):
            classifier = learner.population.stats[learner.step.match_set[index]]
            if classifier.experience < self.config.trusted_after:
                candidate_count += 1
                if below(learner.rng, candidate_count) == 0:  # reservoir sampling
                    selected_index = index
        return selected_index

    def sample_by_roulette(self, learner: Learner) -> int:
        """Return an index in the match set. This overwrites `predictions` with the weights."""
        weights = self.predictions[: learner.step.sizes.match_set]
        weight_sum = 0.0
        for index in range(len(weights)):
            weights[index] = weights[index] ** self.config.greed
            weight_sum += weights[index]
        choice_point = uniform(learner.rng) * weight_sum
        for index in range(len(weights)):
            choice_point -= weights[index]
            if choice_point < 0:
                return index
        return below(learner.rng, len(weights))  # every weight is 0

    def agrees(self, advocated_action: Array, action: Array) -> bool:
        is_within_window = True
        for dimension in range(len(advocated_action)):
            distance = abs(advocated_action[dimension] - action[dimension])
            is_within_window &= distance <= self.config.window
        return is_within_window

    def shares_fitness_in_match_set(self) -> bool:
        return True
