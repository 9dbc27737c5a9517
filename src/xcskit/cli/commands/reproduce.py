"""`xcskit reproduce`: run the papers' experiments, and print a verdict on each claim."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from xcskit._utils.text import format_count
from xcskit.cli.progress import show_status_line
lazy from xcskit.experiments.reproduction import report
lazy from xcskit.experiments.reproduction.rendering import REPORT_FILE_NAME
lazy from xcskit.experiments.reproduction.result import Claim

_DEFAULT_OUTPUT_DIRECTORY = Path("reproduction")
_VERDICT_WIDTH = 12


def reproduce(
    experiment: Annotated[
        str | None, typer.Argument(help="One of layers, scaling and frog. By default, all.")
    ] = None,
    output_directory: Annotated[
        Path, typer.Option("--output", "-o", help="The output directory.")
    ] = _DEFAULT_OUTPUT_DIRECTORY,
    seeds: Annotated[
        int | None,
        typer.Option(min=1, help="The number of seeds. By default, 30, or 3 with --quick."),
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Use small budgets, which take about a minute.")
    ] = False,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="The number of local cores to use. By default, all.")
    ] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler."),
    ] = None,
) -> None:
    """Reproduce both papers, with plots, CSV tables and an HTML report.

    Each run is stored as it finishes, so the same command resumes an interrupted study.
    """
    with show_status_line() as set_status:
        claims = report.reproduce(
            experiment,
            output_directory,
            seeds=seeds,
            quick=quick,
            jobs=jobs or -1,
            scheduler=scheduler,
            on_start=_print_time_estimate,
            on_progress=lambda completed, total: set_status(f"{completed} of {total} runs"),
        )
    for claim in claims:
        _print_claim(claim)
    if any(claim.agrees is None for claim in claims):
        print("\nA claim is not tested if the runs were too short or the seeds too few.")
    print(f"\nThe report is {output_directory / REPORT_FILE_NAME}")


def _print_time_estimate(run_count: int, estimated_seconds: float) -> None:
    minutes = max(round(estimated_seconds / 60), 1)
    print(
        f"{format_count(run_count, 'run')} pending: about {minutes} min on this machine's cores, "
        "plus about 1 min if code has to be compiled.",
        file=sys.stderr,
    )


def _print_claim(claim: Claim) -> None:
    indent = " " * _VERDICT_WIDTH
    print(f"{claim.verdict:{_VERDICT_WIDTH}}{claim.published}")
    print(f"{indent}{claim.measured}")
    if claim.aided:
        print(f"{indent}with the aids: {claim.aided}")
