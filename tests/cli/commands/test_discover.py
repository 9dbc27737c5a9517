from pathlib import Path

import pytest
from support.synthesis import N, make_function

import xcskit as xk
from xcskit.cli.commands.discover import discover
from xcskit.exceptions import InputError, LearningFailed

FORMAT2_DIRECTORY = Path(__file__).parents[2] / "serialization" / "format2"


@pytest.fixture(autouse=True)
def table_directory(tmp_path, monkeypatch):
    """Run in a directory whose table.csv has `n`, its square, and a constant column."""
    monkeypatch.chdir(tmp_path)
    rows = "".join(f"{n},{n * n},7\n" for n in range(2, 42))
    Path("table.csv").write_text(f"n,square,constant\n{rows}")


@pytest.mark.slow
@pytest.mark.requires_jit
def test_function_is_printed_and_saved_with_its_column_names(capsys):
    discover(["table.csv"], column=["n"], target=["square"], seed=0)
    metadata = xk.load("table.xcskit.json").metadata
    assert "formula(n) = n * n" in capsys.readouterr().out
    assert metadata.input_columns == ("n",)
    assert metadata.output_column == "square"


@pytest.mark.slow
@pytest.mark.requires_jit
def test_failed_target_does_not_discard_the_others():
    with pytest.raises(LearningFailed, match="'constant'"):
        discover(["table.csv"], target=["constant", "square"], seed=0)
    assert list(xk.load("table.xcskit.json")) == ["square"]


@pytest.mark.slow
@pytest.mark.requires_jit
def test_output_file_that_is_the_toolbox_keeps_its_functions():
    path = Path("toolbox.json")
    xk.save(make_function(N, [N], name="identity"), path)
    discover(["table.csv"], output=path, toolbox=path, column=["n"], target=["square"], seed=0)
    assert list(xk.load(path)) == ["identity", "formula"]


def test_sygus_task_must_be_the_only_file():
    with pytest.raises(InputError, match="only input file; got 2 files"):
        discover(["task.sl", "table.csv"])


@pytest.mark.slow
def test_toolbox_file_must_hold_functions():
    with pytest.raises(InputError, match="holds a model of type XCSClassifier"):
        discover(["table.csv"], toolbox=FORMAT2_DIRECTORY / "classifier-streamed.json")
