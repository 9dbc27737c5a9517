"""The runs of the layered-learning paper's main experiment: its four curricula, in four settings.

The "kind" column of a row says what it describes: a point on a layer's learning "curve", a learned
"function", or a test of a function at a large input "size".
"""

from typing import NamedTuple

from xcskit.dsl.function import Function
from xcskit.dsl.library import Toolbox
from xcskit.exceptions import LearningFailed
from xcskit.experiments.run import Row, Run
from xcskit.layered.curricula import CURRICULA, LARGE_SIZES, PAPER, check_large_sizes
from xcskit.layered.learning import Progress, learn
from xcskit.lcs.presets import PRESETS

# The values of the "setting" column.
PAPER_SETTING = "paper's setting"
PAPER_SETTING_WITHOUT_GA = "paper's setting, GA off"
AIDED_SETTING = "aids"
AIDED_SETTING_WITHOUT_GA = "aids, GA off"

# The last layer of each curriculum, and the number of the paper's figure that draws its solution.
FINAL_LAYER_FIGURES = {"multiplexer": 10, "carry_one": 11, "majority_on": 12, "even_parity": 13}

_LAYER_TIMEOUT_SECONDS = 3600  # long enough that only the instance budget ends a search
_LARGE_INPUT_COUNT = 200  # for each size


class _Setting(NamedTuple):
    max_instances: int  # for each layer
    estimated_seconds: float
    use_heuristics: bool = False
    use_ga: bool = True


_SETTINGS = {
    PAPER_SETTING: _Setting(1_000_000, 14),
    PAPER_SETTING_WITHOUT_GA: _Setting(1_000_000, 12, use_ga=False),
    AIDED_SETTING: _Setting(60_000, 5, use_heuristics=True),
    AIDED_SETTING_WITHOUT_GA: _Setting(60_000, 5, use_heuristics=True, use_ga=False),
}
_QUICK_SETTINGS = _SETTINGS | {PAPER_SETTING_WITHOUT_GA: _Setting(5000, 2, use_ga=False)}


def make_runs(seeds: range, is_quick: bool) -> list[Run]:
    """Return a run for each setting and each of `seeds`, with smaller budgets if `is_quick`."""
    settings = _QUICK_SETTINGS if is_quick else _SETTINGS
    return [
        Run(
            "learn_layers",
            learn_curricula,
            arguments={
                "use_heuristics": setting.use_heuristics,
                "use_ga": setting.use_ga,
                "max_instances": setting.max_instances,
                "seed": seed,
            },
            labels={"setting": label, "seed": seed},
            estimated_seconds=setting.estimated_seconds,
        )
        for label, setting in settings.items()
        for seed in seeds
    ]


def learn_curricula(use_heuristics: bool, use_ga: bool, max_instances: int, seed: int) -> list[Row]:
    """Learn the paper's four curricula in order. Each ends at its first layer that fails.

    Args:
        use_heuristics: Whether to use the search heuristics that go beyond the paper.
        use_ga: Whether to run the genetic algorithm.
        max_instances: The budget of training instances for each layer.
        seed: The seed of the learner and of the tests.

    Returns:
        The rows of each kind: curves, then functions, then sizes.
    """
    curve_rows: list[Row] = []

    def record_progress(progress: Progress) -> None:
        if progress.instances:
            point = {"instances": progress.instances, "accuracy": progress.accuracy()}
            curve_rows.append({"kind": "curve", "layer": progress.layer, **point})

    system = PRESETS["xcscf-star"].replace(evolve=use_ga)
    toolbox = Toolbox()
    for curriculum_name in LARGE_SIZES:
        try:
            toolbox = learn(
                CURRICULA[curriculum_name],
                toolbox=toolbox,
                random_state=seed,
                max_instances=max_instances,
                max_seconds=_LAYER_TIMEOUT_SECONDS,
                in_order=True,
                aids=use_heuristics,
                system=system,
                on_progress=record_progress,
            )
        except LearningFailed as failure:
            toolbox = failure.toolbox
    function_rows = [_describe_function(name, function) for name, function in toolbox.items()]
    return curve_rows + function_rows + _evaluate_large_sizes(toolbox, seed)


def _describe_function(layer_name: str, function: Function) -> Row:
    """Return the row with a learned function's cost, size and text."""
    return {
        "kind": "function",
        "layer": layer_name,
        "instances": function.metadata.instance_count,
        "evaluations": function.metadata.evaluation_count,
        "seconds": function.metadata.seconds,
        "rules": len(function.rules),
        "conditions": sum(len(rule.conditions) for rule in function.rules),
        "formula": function.definition,
        "expanded": function.expanded().definition,
        "tree": repr(function) if layer_name in FINAL_LAYER_FIGURES else "",
    }


def _evaluate_large_sizes(toolbox: Toolbox, seed: int) -> list[Row]:
    """Count the errors of the learned final layers on inputs longer than any in training."""
    learned_layers = [layer for layer in PAPER if layer.name in toolbox]
    checks = check_large_sizes(toolbox, learned_layers, _LARGE_INPUT_COUNT, seed)
    return [
        {"kind": "size", "layer": name, "bits": bits, "inputs": input_count, "errors": error_count}
        for name, bits, input_count, error_count in checks
    ]
