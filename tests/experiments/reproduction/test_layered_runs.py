import pandas as pd
import pytest

import xcskit as xk
from xcskit.experiments.reproduction import layered_runs
from xcskit.experiments.reproduction.layered_runs import learn_curricula, make_runs


def test_make_runs_covers_every_setting_and_seed():
    runs = make_runs(range(2), is_quick=False)
    settings = [
        (run.labels["setting"], run.arguments["use_heuristics"], run.arguments["use_ga"])
        for run in runs[::2]
    ]
    assert settings == [
        ("paper's setting", False, True),
        ("paper's setting, GA off", False, False),
        ("aids", True, True),
        ("aids, GA off", True, False),
    ]
    assert [run.arguments["seed"] for run in runs] == [0, 1] * 4


@pytest.mark.parametrize(("is_quick", "control_budget"), [(False, 1_000_000), (True, 5000)])
def test_quick_study_shortens_only_the_control_without_heuristics(is_quick, control_budget):
    budgets = [run.arguments["max_instances"] for run in make_runs(range(1), is_quick)]
    assert budgets == [1_000_000, control_budget, 60_000, 60_000]


def test_failed_curriculum_passes_its_toolbox_to_the_next(monkeypatch):
    received_toolboxes = []
    partial_toolbox = xk.Toolbox()

    def raise_learning_failed(layers, toolbox, **options):
        received_toolboxes.append(toolbox)
        raise xk.LearningFailed("no function", partial_toolbox)

    monkeypatch.setattr(layered_runs, "learn", raise_learning_failed)
    assert learn_curricula(True, True, max_instances=1, seed=0) == []
    is_partial = [toolbox is partial_toolbox for toolbox in received_toolboxes]
    assert is_partial == [False, True, True, True]


@pytest.mark.slow
@pytest.mark.requires_jit
def test_learn_curricula_reports_curves_functions_and_large_sizes(monkeypatch):
    monkeypatch.setattr(layered_runs, "LARGE_SIZES", ["even_parity"])
    monkeypatch.setattr(layered_runs, "_LARGE_INPUT_COUNT", 5)
    table = pd.DataFrame(learn_curricula(True, True, max_instances=60_000, seed=0))
    sizes = table.loc[table["kind"] == "size", ["bits", "errors"]]
    functions = table[table["kind"] == "function"]
    assert table["kind"].unique().tolist() == ["curve", "function", "size"]
    assert sizes.to_numpy().tolist() == [[50, 0], [100, 0], [100_000, 0]]
    assert functions.loc[functions["tree"] != "", "layer"].tolist() == ["even_parity"]
