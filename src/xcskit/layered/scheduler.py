"""Fair scheduling of one layer's stages, and validation of the candidates that they propose."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from xcskit._jit import get_time_excluding_compilation
from xcskit.dsl.function import Function, FunctionMetadata
from xcskit.layered.stages.base import ScheduledStage, Stage
from xcskit.synthesis.validation.holdout import HoldoutValidator


class LayerScheduler:
    """Runs the stages of one layer in rounds, until a candidate passes validation.

    Args:
        validator: The layer's examples, and the test of a candidate.
        stages: The stages, in order of priority. At least one must have a `start_budget` of 0.
        metadata: The layer's column names, and the cost of any earlier searches for it.
    """

    def __init__(
        self,
        validator: HoldoutValidator,
        stages: Sequence[ScheduledStage],
        metadata: FunctionMetadata,
    ) -> None:
        self._validator = validator
        self._stages = stages
        self._metadata = metadata

    @property
    def validator(self) -> HoldoutValidator:
        return self._validator

    @property
    def metadata(self) -> FunctionMetadata:
        """The initial metadata, with the cost of all rounds so far added."""
        return self._metadata

    def run_stages(
        self, max_budget: int, max_seconds: float, on_round: Callable[[int], object]
    ) -> Function | None:
        """Run rounds until a candidate passes or a limit is reached. A later call resumes.

        Args:
            max_budget: The limit on the total budget of these stages, including earlier calls.
            max_seconds: The limit on `metadata.seconds`.
            on_round: Called with `metadata.instance_count` after each round.

        Returns:
            The validated function, with the layer's total cost in its metadata; or None.
        """
        while self._sum_used_budget() < max_budget and self._metadata.seconds < max_seconds:
            remaining_budget = max_budget - self._sum_used_budget()
            remaining_seconds = max_seconds - self._metadata.seconds
            function = self._run_round(self._select_stage(), remaining_budget, remaining_seconds)
            on_round(self._metadata.instance_count)
            if function is not None:
                return self._attach_cost(function)
        return None

    def estimate_accuracy(self) -> float:
        """Return the best held-out accuracy of any stage, or 0 if none has run."""
        return max((stage.estimate_accuracy() for stage in self._list_active_stages()), default=0.0)

    def find_best_candidate(self) -> Function | None:
        """Return the stages' most accurate function on a training sample, if they have any."""
        candidates = []
        for stage in self._list_active_stages():
            candidates += stage.list_best_candidates()
        return self._validator.select_best_candidate(candidates) if candidates else None

    def _sum_used_budget(self) -> int:
        return sum(stage.usage.budget for stage, _ in self._stages)

    def _list_active_stages(self) -> list[Stage]:
        """Return the stages that have run at least one trial."""
        return [stage for stage, _ in self._stages if stage.usage.instance_count]

    def _select_stage(self) -> Stage:
        """Return the stage that has used the least budget, among those that may start."""
        used_budget = self._sum_used_budget()
        ready_stages = [stage for stage, start in self._stages if start <= used_budget]
        return min(ready_stages, key=lambda stage: stage.usage.budget)

    def _run_round(self, stage: Stage, max_budget: int, max_seconds: float) -> Function | None:
        """Run one round of `stage`, record its cost, and return its first valid candidate."""
        if not stage.is_incremental and len(self._stages) > 1:
            max_budget = max_budget * 3 // 4 + 1  # it uses all that it gets, so reserve a quarter
        initial_usage = stage.usage
        start_time = get_time_excluding_compilation()
        deadline = start_time + max_seconds
        candidates = stage.run_round(
            max_budget, lambda: get_time_excluding_compilation() > deadline
        )
        function = self._find_valid_candidate(candidates, stage)

        instance_count = stage.usage.instance_count - initial_usage.instance_count
        evaluation_count = stage.usage.evaluation_count - initial_usage.evaluation_count
        elapsed_seconds = get_time_excluding_compilation() - start_time
        self._metadata = replace(
            self._metadata,
            instance_count=self._metadata.instance_count + instance_count,
            evaluation_count=self._metadata.evaluation_count + evaluation_count,
            seconds=self._metadata.seconds + elapsed_seconds,
        )
        return function

    def _find_valid_candidate(
        self, candidates: Iterable[Function], stage: Stage
    ) -> Function | None:
        """Return the first of the `candidates` that passes, with the result of its validation."""
        validator = self._validator
        for candidate in candidates:
            metadata = replace(self._metadata, warnings=candidate.metadata.warnings)
            if validator.is_complete and (validator.data_error or stage.is_lookup_table):
                if function := validator.verify_exhaustively(candidate, metadata):
                    return function
            elif validator.validate_function(candidate):
                return validator.attach_validation_result(candidate, metadata)
        return None

    def _attach_cost(self, function: Function) -> Function:
        metadata = replace(
            function.metadata,
            instance_count=self._metadata.instance_count,
            evaluation_count=self._metadata.evaluation_count,
            seconds=self._metadata.seconds,
        )
        return replace(function, metadata=metadata)
