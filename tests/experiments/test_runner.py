import sys
from types import SimpleNamespace

import numpy as np
import pytest

from xcskit.exceptions import InputError
from xcskit.experiments.run import Run
from xcskit.experiments.runner import Runner

# External state, which a run's key does not cover.
state = SimpleNamespace(executed_seeds=[], failing_seed=None)


def make_rows(seed):
    if seed == state.failing_seed:
        raise RuntimeError("the run failed")
    state.executed_seeds.append(seed)
    return [{"step": step, "value": np.float32(seed + step / 2)} for step in range(2)]


def make_runs(run_count=3):
    return [Run("rows", make_rows, {"seed": seed}, {"seed": seed}) for seed in range(run_count)]


def list_executed_seeds(runner, run_count=3):
    """Execute a study, and return the seeds of the runs that were not loaded from files."""
    state.executed_seeds = []
    runner.execute_runs(make_runs(run_count))
    return state.executed_seeds


def interrupt_study(runner, failing_seed):
    state.failing_seed = failing_seed
    try:
        with pytest.raises(RuntimeError, match="the run failed"):
            runner.execute_runs(make_runs())
    finally:
        state.failing_seed = None


@pytest.mark.parametrize("jobs", [1, 2])
def test_execute_runs_returns_labelled_rows_in_the_order_of_the_runs(jobs):
    rows = Runner(jobs=jobs).execute_runs(make_runs(2))
    assert list(rows[0]) == ["seed", "step", "value", "run_seconds"]
    assert [(row["seed"], row["value"]) for row in rows] == [(0, 0), (0, 0.5), (1, 1), (1, 1.5)]


def test_stored_rows_equal_the_computed_ones(tmp_path):
    runner = Runner(tmp_path / "new" / "directory", jobs=1)
    assert runner.execute_runs(make_runs()) == runner.execute_runs(make_runs())


def test_only_runs_without_a_stored_result_are_executed(tmp_path):
    runner = Runner(tmp_path, jobs=1)
    assert list_executed_seeds(runner, 2) == [0, 1]
    assert list_executed_seeds(runner, 3) == [2]


@pytest.mark.parametrize("content", ["", "[", '{"a": 1}', "[1]"])
def test_corrupt_result_is_pending(tmp_path, content):
    runner = Runner(tmp_path, jobs=1)
    runs = make_runs()
    runner.execute_runs(runs)
    (tmp_path / f"{runs[1].key}.json").write_text(content)
    assert runner.list_pending_runs(runs) == [runs[1]]


def test_progress_counts_the_stored_runs(tmp_path):
    Runner(tmp_path, jobs=1).execute_runs(make_runs(1))
    calls = []
    runner = Runner(tmp_path, jobs=1, on_progress=lambda *counts: calls.append(counts))
    runner.execute_runs(make_runs(3))
    assert calls == [(2, 3), (3, 3)]


def test_finished_study_is_repeated_unless_reuse_is_requested(tmp_path):
    runner = Runner(tmp_path, jobs=1, reuse_finished=False)
    runner.execute_runs(make_runs())
    assert list_executed_seeds(runner) == [0, 1, 2]


def test_interrupted_study_is_continued(tmp_path):
    runner = Runner(tmp_path, jobs=1, reuse_finished=False)
    interrupt_study(runner, failing_seed=2)
    assert list_executed_seeds(runner) == [2]


def test_interrupted_repetition_does_not_reuse_the_earlier_results(tmp_path):
    runner = Runner(tmp_path, jobs=1, reuse_finished=False)
    runner.execute_runs(make_runs())
    interrupt_study(runner, failing_seed=1)
    assert list_executed_seeds(runner) == [1, 2]


def test_marker_file_exists_only_while_a_study_is_unfinished(tmp_path):
    runner = Runner(tmp_path, jobs=1, reuse_finished=False)
    interrupt_study(runner, failing_seed=0)
    assert len(list(tmp_path.glob("unfinished-*"))) == 1
    runner.execute_runs(make_runs())
    assert list(tmp_path.glob("unfinished-*")) == []


def test_zero_jobs_is_rejected():
    with pytest.raises(InputError, match=r"`jobs` must be a positive integer.*got 0"):
        Runner(jobs=0)


def test_scheduler_requires_dask(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"install xcskit\[cluster\]"):
        Runner(scheduler="unused").execute_runs(make_runs())


def test_malformed_scheduler_address_is_an_input_error(monkeypatch):
    def reject_address(address, timeout):
        raise ValueError("missing port number")

    monkeypatch.setitem(sys.modules, "distributed", SimpleNamespace(Client=reject_address))
    with pytest.raises(InputError, match=r"got 'malformed' \(missing port number\)"):
        Runner(scheduler="malformed").execute_runs(make_runs())
