"""The step budget and timeout of a search.

A search charges its work in steps, each about one compiled operation. Only the timeout reads the
clock, so a search that finishes in time has a result that depends on its seed alone.
"""

import contextlib
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from xcskit._jit import get_time_excluding_compilation

STEPS_PER_PYTHON_OPERATION = 100  # an interpreted operation takes as long as this many steps


@dataclass(frozen=True, eq=False)
class _Limit:
    """The stopping conditions of one `StepBudget.limit_steps` block."""

    max_step_count: int  # the budget's total, not relative to the start of the block
    suspends_timeout: bool
    should_stop: Callable[[], bool] | None

    def is_exceeded(self, step_count: int) -> bool:
        if step_count > self.max_step_count:
            return True
        return self.should_stop is not None and self.should_stop()


class BudgetExhausted(Exception):
    """The timeout or a step limit was exceeded.

    Args:
        limit: The exceeded limit, whose block suppresses the exception, or None for the timeout.
    """

    def __init__(self, limit: _Limit | None = None) -> None:
        super().__init__()
        self.limit = limit


class StepBudget:
    """Counts the steps and the time of a search, and stops it at a timeout or a nested limit.

    Args:
        max_seconds: The timeout, measured from construction. Compilation time is excluded.
        on_charge: Called with the step count of every charge, before any limit is checked.
    """

    def __init__(
        self, max_seconds: float = math.inf, on_charge: Callable[[int], object] | None = None
    ) -> None:
        self.max_seconds = max_seconds
        self._on_charge = on_charge
        self._step_count = 0
        self._limits: list[_Limit] = []  # outermost first
        self._start_time = get_time_excluding_compilation()

    @property
    def step_count(self) -> int:
        """The sum of all charges."""
        return self._step_count

    @property
    def elapsed_seconds(self) -> float:
        return get_time_excluding_compilation() - self._start_time

    @property
    def is_timed_out(self) -> bool:
        return self.elapsed_seconds > self.max_seconds

    def charge_steps(self, step_count: int) -> None:
        """Add `step_count` to the total.

        Raises:
            BudgetExhausted: For the timeout, or else for the outermost limit that is exceeded.
        """
        self._step_count += step_count
        if self._on_charge is not None:
            self._on_charge(step_count)
        if self.is_timed_out and not any(limit.suspends_timeout for limit in self._limits):
            raise BudgetExhausted
        for limit in self._limits:
            if limit.is_exceeded(self._step_count):
                raise BudgetExhausted(limit)

    @contextlib.contextmanager
    def limit_steps(
        self,
        max_steps: int,
        *,
        suspend_timeout: bool = False,
        should_stop: Callable[[], bool] | None = None,
    ) -> Iterator[None]:
        """Exit the `with` block as soon as more than `max_steps` have been charged inside it.

        Blocks may be nested. Each suppresses only the `BudgetExhausted` of its limit.

        Args:
            max_steps: The number of steps that the block may charge.
            suspend_timeout: Whether to ignore the timeout inside the block, so that short work
                ends at the same point in every run.
            should_stop: Called after every charge. The block also exits when it returns True.
        """
        limit = _Limit(self._step_count + max_steps, suspend_timeout, should_stop)
        self._limits.append(limit)
        try:
            yield
        except BudgetExhausted as exhausted:
            if exhausted.limit is not limit:
                raise
        finally:
            self._limits.remove(limit)
