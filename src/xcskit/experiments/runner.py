"""Executing runs in parallel, and storing each result so that an interrupted study can resume."""

import contextlib
import os
import reprlib
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import joblib
import msgspec

from xcskit._utils.atomic_write import write_atomically
from xcskit._utils.caching import compute_digest
from xcskit.exceptions import InputError
from xcskit.experiments.run import Row, Run

_CONNECTION_TIMEOUT_SECONDS = 10


@dataclass(frozen=True)
class Runner:
    """Executes a study, which is a sequence of runs.

    Attributes:
        output_directory: Where the result of each run is stored, or None to store nothing.
        jobs: The number of local threads, or -1 for one on each core.
        scheduler: The address of a Dask cluster to use instead of local threads.
        on_progress: Called after each run with the numbers of completed runs and of all runs.
        reuse_finished: Whether every stored result is reused. If False, results are reused only
            if the same study was interrupted, since a run's key cannot cover everything that a
            user's code reads.

    Raises:
        InputError: If `jobs` is 0.
    """

    output_directory: str | os.PathLike[str] | None = None
    jobs: int = -1
    scheduler: str | None = None
    on_progress: Callable[[int, int], object] | None = None
    reuse_finished: bool = True

    def __post_init__(self) -> None:
        if self.jobs == 0:
            raise InputError("`jobs` must be a positive integer, or -1 for all cores; got 0")

    def list_pending_runs(self, runs: Sequence[Run]) -> list[Run]:
        """Return those of `runs` that have no valid stored result."""
        return [run for run in runs if self._load_result(run) is None]

    def execute_runs(self, runs: Sequence[Run]) -> list[Row]:
        """Execute those of `runs` that have no stored result.

        Returns:
            The rows of all runs, in the order of `runs`. Each row has its run's labels first, and
            the run's CPU time last, as "run_seconds".

        Raises:
            InputError: If `scheduler` is malformed, or is given but Dask is not installed.
            OSError: If a result cannot be stored, or the scheduler does not respond.
        """
        with self._open_study(runs):
            results: dict[int, list[Row]] = {}
            pending_runs: dict[int, Run] = {}
            for index, run in enumerate(runs):
                stored_rows = self._load_result(run)
                if stored_rows is None:
                    pending_runs[index] = run
                else:
                    results[index] = stored_rows
            if pending_runs:
                results |= self._execute_pending_runs(pending_runs, len(runs))
        return [run.labels | row for index, run in enumerate(runs) for row in results[index]]

    def _execute_pending_runs(
        self, pending_runs: Mapping[int, Run], run_count: int
    ) -> dict[int, list[Row]]:
        """Execute runs, keyed by their index among `run_count`, and store each as it finishes."""
        results = {}
        stored_count = run_count - len(pending_runs)
        tasks = (joblib.delayed(_execute_run)(index, run) for index, run in pending_runs.items())
        with self._configure_workers():
            parallel = joblib.Parallel(batch_size=1, return_as="generator_unordered")
            for index, content in parallel(tasks):
                if self.output_directory:
                    result_path = _get_result_path(self.output_directory, pending_runs[index])
                    write_atomically(result_path, content)
                results[index] = msgspec.json.decode(content)
                if self.on_progress:
                    self.on_progress(stored_count + len(results), run_count)
        return results

    @contextlib.contextmanager
    def _open_study(self, runs: Sequence[Run]) -> Iterator[None]:
        """Create the output directory, and delete the results that must not be reused.

        Unless `reuse_finished` is set, a marker file identifies the study until the block succeeds.
        """
        if self.output_directory:
            Path(self.output_directory).mkdir(parents=True, exist_ok=True)
        if not self.output_directory or self.reuse_finished:
            yield
            return
        study_digest = compute_digest(sorted(run.key for run in runs))
        marker_path = Path(self.output_directory, f"unfinished-{study_digest}")
        if not marker_path.exists():
            for run in runs:
                _get_result_path(self.output_directory, run).unlink(missing_ok=True)
            marker_path.touch()
        yield
        marker_path.unlink(missing_ok=True)

    def _load_result(self, run: Run) -> list[Row] | None:
        """Return the stored rows of `run`, or None if they are missing or corrupt."""
        if not self.output_directory:
            return None
        try:
            content = _get_result_path(self.output_directory, run).read_bytes()
            return msgspec.json.decode(content, type=list[Row])
        except FileNotFoundError, msgspec.DecodeError:
            return None

    @contextlib.contextmanager
    def _configure_workers(self) -> Iterator[None]:
        """Make joblib use the Dask cluster, if there is one, or else local threads."""
        if self.scheduler:
            with _connect_to_cluster(self.scheduler), joblib.parallel_config("dask", n_jobs=-1):
                yield
        else:
            # Compiled code releases the GIL. Threads also share that code and a user's components.
            with joblib.parallel_config("threading", n_jobs=self.jobs):
                yield


def _connect_to_cluster(address: str) -> contextlib.AbstractContextManager[object]:
    """Return a Dask client for the scheduler at `address`."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("`scheduler` requires Dask; install xcskit[cluster]") from None
    try:
        return Client(address, timeout=_CONNECTION_TIMEOUT_SECONDS)
    except ValueError as error:
        raise InputError(
            "`scheduler` must be an address such as 'tcp://host:8786'; "
            f"got {reprlib.repr(address)} ({error})"
        ) from None


def _get_result_path(directory: str | os.PathLike[str], run: Run) -> Path:
    return Path(directory, f"{run.key}.json")


def _execute_run(index: int, run: Run) -> tuple[int, bytes]:
    """Execute `run` on a worker. Return `index`, since runs finish in any order, and JSON rows."""
    start_time = time.thread_time()
    rows = run.function(**run.arguments)
    run_seconds = round(time.thread_time() - start_time, 3)
    timed_rows = [row | {"run_seconds": run_seconds} for row in rows]
    return index, msgspec.json.encode(timed_rows, enc_hook=lambda numpy_scalar: numpy_scalar.item())
