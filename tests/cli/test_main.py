import subprocess
import sys
from subprocess import PIPE

import pytest
from support.input_files import write_file
from support.prediction_inputs import MODEL_DIRECTORY

from xcskit import cli
from xcskit.exceptions import InputError, LearningFailed


@pytest.fixture
def run_failing_command(command, monkeypatch):
    """Return a function that runs `show` while loading a model raises the given exception."""

    def run_show(exception):
        def raise_exception(path):
            raise exception

        monkeypatch.setattr("xcskit.cli.commands.show.load_for_inference", raise_exception)
        return command("show", "model.json")

    return run_show


@pytest.mark.parametrize(
    ("exception", "exit_code", "message"),
    [
        (InputError("`top` must be positive"), 2, "--top must be positive"),
        (FileNotFoundError(2, "No such file", "model.json"), 2, "model.json: No such file"),
        (MemoryError(), 2, "out of memory"),
        (LearningFailed("no formula fits"), 1, "no formula fits"),
    ],
)
def test_expected_error_is_one_line(run_failing_command, exception, exit_code, message):
    result = run_failing_command(exception)
    assert result.returncode == exit_code
    assert result.stderr == f"xcskit: {message}\n"


def test_unexpected_value_error_propagates(run_failing_command):
    with pytest.raises(ValueError, match="internal"):
        run_failing_command(ValueError("internal"))


def test_usage_error_is_one_line(command):
    result = command("shwo")
    assert result.returncode == 2
    assert result.stderr.startswith("xcskit: No such command 'shwo'")


def test_no_arguments_print_the_help(command):
    result = command()
    assert result.returncode == 0
    assert "Usage: xcskit" in result.stdout


@pytest.mark.slow
def test_closed_pipe_exits_silently_with_141(tmp_path):
    header, *rows = (MODEL_DIRECTORY / "rows.csv").read_text().splitlines(keepends=True)
    path = write_file(tmp_path, header + rows[0] * 10_000)
    model_path = MODEL_DIRECTORY / "regressor.json"
    arguments = [sys.executable, "-m", "xcskit", "predict", model_path, path]
    with subprocess.Popen(arguments, stdout=PIPE, stderr=PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 141


def test_typer_reads_the_process_arguments_so_that_it_can_expand_wildcards(monkeypatch):
    received_arguments = []
    monkeypatch.setattr(sys, "argv", ["xcskit", "discover", "*.pla"])
    monkeypatch.setattr(
        cli, "app", lambda arguments, *_, **__: received_arguments.append(arguments)
    )
    assert cli.run_command(None) == 0
    assert received_arguments == [None]
