"""The options of a benchmark, and the measurement of time and memory. Memory requires Linux."""

import multiprocessing
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

type Benchmark = Callable[[Options], Iterator[str]]

# Runs the command line, and writes the process's status, with its peak memory, to stderr at exit.
_COMMAND_SCRIPT = """
import atexit, sys
atexit.register(lambda: print(open("/proc/self/status").read(), file=sys.stderr))
from xcskit.cli import main
main()
"""


@dataclass(frozen=True)
class Options:
    """The command-line options that every benchmark receives.

    Attributes:
        data_directory: The directory of public data sets, or None to skip those that need them.
        seed_count: The number of seeds, or None for each benchmark's default.
    """

    data_directory: Path | None = None
    seed_count: int | None = None

    def get_seeds(self, default_count: int) -> range:
        """Return `seed_count` seeds, or else `default_count`, starting at 0."""
        return range(self.seed_count or default_count)


class CommandUsage(NamedTuple):
    """The resources that one run of the command line used."""

    wall_seconds: float
    peak_megabytes: float


def time_call[**P, T](
    function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs
) -> tuple[float, T]:
    """Call `function`, and return the CPU seconds of the call and its result."""
    start_time = time.process_time()
    result = function(*args, **kwargs)
    return time.process_time() - start_time, result


def run_in_subprocess[**P, T](function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Call `function` in a new interpreter, whose peak memory is independent of this one's."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        return executor.submit(function, *args, **kwargs).result()


def get_peak_megabytes() -> float:
    """Return the peak resident set size of this process."""
    return _parse_peak_megabytes(Path("/proc/self/status").read_text())


def measure_command(arguments: Sequence[object], cache_directory: Path) -> CommandUsage:
    """Run `xcskit` with `arguments` in a new process, caching compiled code in `cache_directory`.

    Raises:
        subprocess.CalledProcessError: If the command fails.
    """
    environment = os.environ | {"XCSKIT_CACHE_DIR": str(cache_directory)}
    command = [sys.executable, "-c", _COMMAND_SCRIPT, *map(str, arguments)]
    start_time = time.perf_counter()
    process = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    return CommandUsage(time.perf_counter() - start_time, _parse_peak_megabytes(process.stderr))


def format_distribution(values: ArrayLike, digit_count: int = 3) -> str:
    """Return "median m (minimum to maximum)", with `digit_count` significant digits below 1,000."""
    minimum, median, maximum = (
        f"{value:,.{digit_count}g}" if value < 1000 else f"{value:,.0f}"
        for value in np.quantile(np.asarray(values), (0, 0.5, 1))
    )
    return f"median {median} ({minimum} to {maximum})"


def _parse_peak_megabytes(process_status: str) -> float:
    """Read the peak resident set size from the text of /proc/<pid>/status."""
    kilobytes = process_status.split("VmHWM:")[1].split()[0]
    return int(kilobytes) / 1024
