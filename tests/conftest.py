import signal
import subprocess
import sys
import warnings

import pytest
from hypothesis import settings

import xcskit as xk
from xcskit.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# A shell starts background jobs with SIGINT ignored, which would hang the tests that send it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def paper_toolbox():
    """The functions learned from the curriculum of the XCSCF* paper."""
    return xk.learn(random_state=0)


@pytest.fixture
def cli(tmp_path):
    """A function that runs the command line in a subprocess, in an empty directory."""

    def run_command(*arguments, stdin=None):
        command = [sys.executable, "-m", "xcskit", *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, input=stdin, capture_output=True, text=True)

    return run_command


@pytest.fixture
def command(tmp_path, monkeypatch, capfd):
    """Like `cli`, but in this process, which avoids a second of start-up time per call."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["xcskit", *map(str, arguments)])
        capfd.readouterr()
        with warnings.catch_warnings(action="default"), pytest.raises(SystemExit) as exit_info:
            main()
        exit_code = exit_info.value.code or 0
        return subprocess.CompletedProcess(arguments, exit_code, *capfd.readouterr())

    return run_command
