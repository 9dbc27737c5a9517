import pytest

from xcskit.experiments.reproduction.frog_runs import make_runs, train_on_frog

COMMON_COLUMNS = ["trials", "performance", "macro_classifiers", "error"]


@pytest.mark.parametrize(("is_quick", "trial_count"), [(False, 50_000), (True, 4000)])
def test_make_runs_covers_every_system_and_seed(is_quick, trial_count):
    runs = make_runs(range(2), is_quick)
    assert [run.labels["system"] for run in runs[::2]] == [
        "paper's setting",
        "paper's setting, GA off",
        "default",
        "default, GA off",
        "XCSFCA",
    ]
    assert [run.arguments["seed"] for run in runs] == [0, 1] * 5
    assert {run.arguments["trial_count"] for run in runs} == {trial_count}


@pytest.mark.requires_jit
def test_baseline_has_a_row_for_each_checkpoint_without_network_statistics():
    rows = train_on_frog("XCSFCA", trial_count=600, seed=0)
    assert [row["trials"] for row in rows] == [250, 500]
    assert list(rows[0]) == COMMON_COLUMNS


@pytest.mark.requires_jit
def test_dgp_rows_have_network_statistics():
    (row,) = train_on_frog("paper's setting", trial_count=250, seed=0)
    assert list(row) == [*COMMON_COLUMNS, "mutation_rate", "nodes", "connectivity", "cycles"]
    assert row["nodes"] == pytest.approx(3, abs=0.5)


@pytest.mark.slow
@pytest.mark.requires_jit
def test_prediction_error_is_small_once_the_frog_is_learned():
    last_row = train_on_frog("default", trial_count=1500, seed=0)[-1]
    assert last_row["performance"] > 0.98
    assert last_row["error"] < 0.03
