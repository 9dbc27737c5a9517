"""`Learner`, the state of the loop, and `Policy`, the interface of action selection."""

from abc import abstractmethod
from typing import NamedTuple, Protocol

from xcskit._jit import component
from xcskit._utils.typing import Array, FloatArray, RngState
from xcskit.lcs.config import Settings
from xcskit.lcs.engine.population import Population
from xcskit.lcs.protocols import Genome, Prediction, Serializable
from xcskit.lcs.step import Step


class Policy(Serializable, Protocol):
    """An action-selection strategy.

    Its methods read the match set in `learner.step`, and `learner.advocated_actions`.
    """

    @abstractmethod
    def missing(self, learner: Learner) -> int:
        """Return the action to cover: a discrete one, ANY_ACTION, or NO_ACTION to end covering."""

    @abstractmethod
    def evaluate(self, learner: Learner) -> float:
        """Form the prediction array, and return the predicted payoff of the best action."""

    @abstractmethod
    def choose(self, learner: Learner, explore: bool) -> None:
        """Write the selected action to `learner.step.action`. The match set is not empty.

        If `explore` is False, the action is the greedy one.
        """

    def agrees(self, advocated_action: Array, action: Array) -> bool:
        """Return whether a classifier with `advocated_action` joins the action set of `action`."""
        is_equal = True
        for index in range(len(advocated_action)):
            is_equal &= advocated_action[index] == action[index]
        return is_equal

    def explores_blindly(self) -> bool:
        """Return whether exploration needs no predictions, so that the loop may skip `evaluate`."""
        return False

    def shares_fitness_in_match_set(self) -> bool:
        """Return whether fitness is shared in the match set instead of the action set."""
        return False


@component(scratch="settings step previous_step advocated_actions set_buffer")
class Learner(NamedTuple):
    """The complete state of a classifier system, as compiled code receives it.

    Attributes:
        settings: The engine's settings, as a record.
        rng: The random state.
        population: The parameters of each classifier, such as fitness and numerosity.
        genome: The condition and action of each classifier.
        prediction: The payoff estimate of each classifier.
        policy: The action-selection strategy.
        step: The current step.
        previous_step: In a multi-step problem, the step whose payoff depends on the current one.
        advocated_actions: Row i is the action of the classifier in `step.match_set[i]`.
        set_buffer: Temporary storage of one number for each classifier in a set.
    """

    settings: Settings
    rng: RngState
    population: Population
    genome: Genome
    prediction: Prediction
    policy: Policy
    step: Step
    previous_step: Step
    advocated_actions: Array
    set_buffer: FloatArray
