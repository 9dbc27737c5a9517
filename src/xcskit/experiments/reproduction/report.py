"""Running the papers' experiments, and writing their results to a directory."""

import dataclasses
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import joblib
import pandas as pd

from xcskit._utils.atomic_write import write_atomically
from xcskit._utils.text import format_unknown_name
from xcskit.exceptions import InputError
from xcskit.experiments.reproduction import (
    frog_analysis,
    frog_runs,
    layered_analysis,
    layered_runs,
    scaling_analysis,
    scaling_runs,
)
from xcskit.experiments.reproduction.rendering import REPORT_FILE_NAME, render_csv, render_files
from xcskit.experiments.reproduction.result import Claim, ExperimentResult
from xcskit.experiments.run import Run
from xcskit.experiments.runner import Runner


class Experiment(NamedTuple):
    title: str
    make_runs: Callable[[range, bool], list[Run]]  # takes the seeds and `is_quick`
    analyze_results: Callable[[pd.DataFrame], ExperimentResult]


EXPERIMENTS = {
    "layers": Experiment(
        "Layered learning (XCSCF*)", layered_runs.make_runs, layered_analysis.analyze_results
    ),
    "scaling": Experiment(
        "Scaling, compared with XCS, XCSCFA, XCSCFC and XCSCF2",
        scaling_runs.make_runs,
        scaling_analysis.analyze_results,
    ),
    "frog": Experiment(
        "Fuzzy dynamical GP (fDGP-XCSF)", frog_runs.make_runs, frog_analysis.analyze_results
    ),
}
# The experiment that produces each of the papers' figures and tables.
_ALIASES = {
    **{f"figure{number}": "layers" for number in (6, 7, 8, 10, 11, 12, 13)},
    "table4": "layers",
    "table5": "layers",
    "figure9": "scaling",
    "figure1": "frog",
}
_PAPER_SEED_COUNT = 30
_QUICK_SEED_COUNT = 3
_RUNS_DIRECTORY_NAME = "runs"
_OUTPUT_PATTERNS = (
    REPORT_FILE_NAME,
    "figure-*.png",
    "table-*.csv",
    *(f"{name}.csv" for name in EXPERIMENTS),
)


def reproduce(
    experiment: str | None = None,
    folder: str | os.PathLike[str] = "reproduction",
    *,
    seeds: int | None = None,
    quick: bool = False,
    jobs: int = -1,
    scheduler: str | None = None,
    on_start: Callable[[int, float], object] | None = None,
    on_progress: Callable[[int, int], object] | None = None,
) -> list[Claim]:
    """Run the papers' experiments, and write report.html, PNG figures and tidy CSV tables.

    Each run is stored as it finishes, so the same call continues an interrupted study.

    Args:
        experiment: "layers", "scaling" or "frog"; the name of a figure or table in one of them,
            such as "figure9"; or None for all.
        folder: The output directory.
        seeds: The number of seeds. The default is the papers' 30, or 3 if `quick`.
        quick: Whether to use small budgets, which leave some claims untested.
        jobs: The number of local cores to use, or -1 for all.
        scheduler: The address of a Dask cluster to use instead of local cores.
        on_start: Called once, with the number of runs that are not yet stored and a rough estimate
            of their duration in seconds.
        on_progress: Called after each run, with the numbers of completed runs and of all runs.

    Returns:
        The papers' claims, each with the measured result.

    Raises:
        InputError: If an argument is invalid, or if `folder` has files that this function did not
            write and would overwrite.
    """
    experiments = _select_experiments(experiment)
    seed_count = seeds or (_QUICK_SEED_COUNT if quick else _PAPER_SEED_COUNT)
    if seed_count < 0:
        raise InputError(f"`seeds` must be a positive integer; got {seeds!r}")
    output_directory = Path(folder)
    _reject_unrelated_files(output_directory)

    runs = [
        dataclasses.replace(run, labels={"experiment": name} | run.labels)
        for name, definition in experiments.items()
        for run in definition.make_runs(range(seed_count), quick)
    ]
    runner = Runner(output_directory / _RUNS_DIRECTORY_NAME, jobs, scheduler, on_progress)
    if on_start:
        pending_runs = runner.list_pending_runs(runs)
        cpu_seconds = sum(run.estimated_seconds for run in pending_runs)
        on_start(len(pending_runs), cpu_seconds / joblib.effective_n_jobs(jobs))
    rows = runner.execute_runs(runs)

    results = {}
    for name, definition in experiments.items():
        table = pd.DataFrame([row for row in rows if row["experiment"] == name])
        # A "tree" is a drawing of several lines, which only the report shows.
        tidy_table = table.drop(columns=["experiment", "tree"], errors="ignore")
        write_atomically(output_directory / f"{name}.csv", render_csv(tidy_table))
        results[definition.title] = definition.analyze_results(table)
    for file_name, content in render_files(results, seed_count, quick).items():
        write_atomically(output_directory / file_name, content)
    return [claim for result in results.values() for claim in result.claims]


def _select_experiments(requested_name: str | None) -> dict[str, Experiment]:
    """Return the experiments that a user's name or alias refers to, by their canonical names."""
    if requested_name is None or requested_name == "all":
        return EXPERIMENTS
    name = _ALIASES.get(requested_name, requested_name)
    if name not in EXPERIMENTS:
        raise InputError(format_unknown_name("experiment", name, [*EXPERIMENTS, *_ALIASES]))
    return {name: EXPERIMENTS[name]}


def _reject_unrelated_files(output_directory: Path) -> None:
    """Raise InputError if a file has the name of an output, but no study has used the directory."""
    if (output_directory / _RUNS_DIRECTORY_NAME).is_dir():
        return
    paths = [path for pattern in _OUTPUT_PATTERNS for path in output_directory.glob(pattern)]
    if paths:
        raise InputError(
            f"{paths[0]} has another origin (there is no {_RUNS_DIRECTORY_NAME}/ directory beside "
            "it) and could be overwritten; choose a new output directory"
        )
