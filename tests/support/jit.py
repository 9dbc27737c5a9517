"""Running a test on both forms of an entry point, and running scripts in a new process."""

import os
import subprocess
import sys

import pytest
from hypothesis import settings

from xcskit._jit import get_python_function

few_examples = settings(max_examples=25)  # keeps the many small properties quick


def parametrize_compilation(parameter_name, compiled_function):
    """Return a mark that passes an entry point to a test, first compiled and then as Python."""
    variants = [
        pytest.param(compiled_function, id="compiled", marks=pytest.mark.requires_jit),
        pytest.param(get_python_function(compiled_function), id="python"),
    ]
    return pytest.mark.parametrize(parameter_name, variants)


def run_script(path, source, **environment_variables):
    """Write `source` to `path`, run it with more environment variables, and return its lines."""
    path.write_text(source)
    environment = os.environ | {name: str(value) for name, value in environment_variables.items()}
    command = [sys.executable, "-B", path.name]
    output = subprocess.check_output(command, cwd=path.parent, env=environment, text=True)
    return output.splitlines()
