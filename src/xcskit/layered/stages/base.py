"""The interface between a search algorithm and the scheduler of a layer.

A budget is measured in instances: training inputs that are presented to a population. Program
synthesis is charged the number of instances that would take as long.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import ClassVar, NamedTuple

from xcskit.dsl.function import Function

type TimeoutCheck = Callable[[], bool]  # returns whether the layer's timeout has expired


class StageUsage(NamedTuple):
    """The cumulative work of a stage.

    Attributes:
        budget: The part of the layer's budget that it has used.
        instance_count: The number of trials, each an action on an input and its reward.
        evaluation_count: The number of expressions that it has evaluated.
    """

    budget: int = 0
    instance_count: int = 0
    evaluation_count: int = 0


class Stage(ABC):
    """A search for one layer's function, which runs in rounds and proposes candidates.

    Attributes:
        is_incremental: Whether a round continues from the previous one. If not, each round uses
            its entire budget.
        is_lookup_table: Whether it memorizes the examples. If these include every input, its
            candidates are verified on all of them instead of on held-out ones.
    """

    is_incremental: ClassVar[bool] = True
    is_lookup_table: ClassVar[bool] = False

    @property
    @abstractmethod
    def usage(self) -> StageUsage:
        """The work of all rounds so far."""

    @abstractmethod
    def run_round(self, max_budget: int, is_timed_out: TimeoutCheck) -> Iterator[Function]:
        """Search until at most `max_budget` is used or `is_timed_out`, and yield candidates.

        The work is done as the iterator advances. The caller validates each candidate before it
        requests the next, which may add a counterexample to the training examples.
        """

    @abstractmethod
    def estimate_accuracy(self) -> float:
        """Return the current accuracy on a sample of the held-out examples."""

    @abstractmethod
    def list_best_candidates(self) -> list[Function]:
        """Return the best functions so far, for the error message of a layer that has failed."""


class ScheduledStage(NamedTuple):
    """A `stage` that starts when the layer's other stages have used `start_budget` in total."""

    stage: Stage
    start_budget: int = 0
