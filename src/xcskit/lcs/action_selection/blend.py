"""Selection of the fitness-weighted mean action, for XCSFCA and for regression."""

from typing import NamedTuple

from xcskit._jit import component, kernel
from xcskit._jit.arrays import fill
from xcskit._jit.random import normal
from xcskit._utils.typing import Array
from xcskit.exceptions import InputError
from xcskit.lcs.component_config import Part
from xcskit.lcs.config import Probability, Task
from xcskit.lcs.engine.learner import Learner, Policy
from xcskit.lcs.protocols import ANY_ACTION, NO_ACTION

_MIN_FITNESS = 1e-200  # gives equal weights to a match set whose fitnesses are all 0
_MIN_FITNESS_SUM = 1e-300  # gives a mean of 0 to an empty match set


class Blend(Part, frozen=True):
    """The action is the fitness-weighted mean over the match set, which is also the action set.

    Attributes:
        noise: The standard deviation of the Gaussian exploration noise, as a fraction of the
            action's range.
    """

    role = "policy"
    noise: Probability = 0.1

    def build(self, task: Task, capacity: int) -> WeightedMeanPolicy:
        if task.action_count > 1:
            raise InputError(
                f"Blend cannot average discrete actions, but the task has {task.action_count}; "
                "use PredictionArray"
            )
        return WeightedMeanPolicy(self.noise, task.action_dim)


@component(Policy)
class WeightedMeanPolicy(NamedTuple):
    """Covers only if the match set is empty. In regression, `action_dim` is 0."""

    noise: float
    action_dim: int

    def missing(self, learner: Learner) -> int:
        return NO_ACTION if learner.step.sizes.match_set else ANY_ACTION

    def evaluate(self, learner: Learner) -> float:
        # Regression has no action and no previous step, so nothing would use the result.
        is_used = self.action_dim > 0 or learner.previous_step.sizes.action_set > 0
        return compute_mean_prediction(learner, 0) if is_used else 0.0

    def choose(self, learner: Learner, explore: bool) -> None:
        step = learner.step
        fill(step.action, 0)
        for dimension in range(self.action_dim):
            weighted_sum = 0.0
            fitness_sum = 0.0
            for index in range(step.sizes.match_set):
                fitness = learner.population.stats[step.match_set[index]].fitness + _MIN_FITNESS
                weighted_sum += fitness * learner.advocated_actions[index, dimension]
                fitness_sum += fitness
            noise = self.noise * normal(learner.rng) if explore else 0.0
            step.action[dimension] = min(max(weighted_sum / fitness_sum + noise, 0.0), 1.0)

    def agrees(self, advocated_action: Array, action: Array) -> bool:
        return True


@kernel
def compute_mean_prediction(learner: Learner, output: int) -> float:
    """Return the system prediction of `output`: the fitness-weighted mean over the match set."""
    step = learner.step
    x = step.x[: step.sizes.x]
    weighted_sum = 0.0
    fitness_sum = _MIN_FITNESS_SUM
    for index in range(step.sizes.match_set):
        slot = step.match_set[index]
        fitness = learner.population.stats[slot].fitness + _MIN_FITNESS
        prediction = learner.prediction.predict(slot, x, learner.advocated_actions[index], output)
        weighted_sum += fitness * prediction
        fitness_sum += fitness
    return weighted_sum / fitness_sum
