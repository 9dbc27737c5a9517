"""Compilation and caching across processes, and the library under each of Numba's settings."""

import ast
import importlib.util
from pathlib import Path

import pytest
from support.jit import run_script

import xcskit as xk
from xcskit._jit.sources import find_compiled_sources

COMPILING = "Compiling (first use only)"
PRINT_LOG = """
import logging, sys
logger = logging.getLogger("xcskit")
logger.addHandler(logging.StreamHandler(sys.stdout))
logger.setLevel(logging.INFO)
"""
CALLEE = """
from typing import NamedTuple
from xcskit._jit import component

@component()
class Gain(NamedTuple):
    factor: int

    def apply_gain(self, value):
        return self.factor * value + {offset}
"""
CALLER = """
from callee import Gain
from xcskit._jit import entry_point

@entry_point
def call_gain(gain):
    return gain.apply_gain(2)

print(call_gain(Gain(10)))
"""
TRAIN_XCS = """
import numpy as np, xcskit as xk
assert xk.Agent("xcskit/Multiplexer-v0", "xcs", 0).train(4000).evaluate(200).reward == 1000
"""
LEARN_LAYER = """
assert xk.learn([xk.Layer("n", len, range(1, 9))], aids=False, random_state=0)["n"]("0" * 99) == 99
"""
FIT_TABLE_AND_POLICY = """
X = np.random.default_rng(0).integers(3, size=(400, 6))
assert len(xk.XCSFRegressor(random_state=0, max_trials=0).fit(X, X[:, 0] * X[:, 1]).rules_)
assert xk.Agent("Pendulum-v1", random_state=0).train(steps=300).rules_
"""
LOAD_OUT_OF_BOUNDS = """
import numpy as np
from xcskit._jit import entry_point
from xcskit._jit.simd import extract_lane, load_vector

@entry_point
def load_first_lane(row, start):
    return extract_lane(load_vector(row, start), 0)

for start in (-1, 0, 2, 3):
    try:
        print(load_first_lane(np.arange(6.0), start))
    except IndexError:
        print("IndexError")
"""
PRINT_COMPILED_MODULES = """
import importlib, pkgutil
import xcskit
from xcskit._jit import decorators

decorators.record_source = lambda function: print(function.__module__)
for module in pkgutil.walk_packages(xcskit.__path__, "xcskit."):
    if module.name != "xcskit.__main__":
        importlib.import_module(module.name)
"""


@pytest.fixture(scope="module")
def compiled_sources():
    return find_compiled_sources(Path(xk.__file__).parent)


def run_caller(directory, offset):
    (directory / "callee.py").write_text(CALLEE.format(offset=offset))
    source = PRINT_LOG + CALLER
    return run_script(directory / "caller.py", source, XCSKIT_CACHE_DIR=directory / "cache")


def iter_imported_modules(source):
    """Yield the modules of xcskit that `source` imports, according to Python's parser."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name.startswith("xcskit"))
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("xcskit"):
            yield node.module
            if importlib.util.find_spec(node.module).submodule_search_locations:
                names = (f"{node.module}.{alias.name}" for alias in node.names)
                yield from filter(importlib.util.find_spec, names)


def test_cache_is_reused_until_a_callee_changes(tmp_path):
    assert run_caller(tmp_path, offset=1) == [COMPILING, "21"]
    assert run_caller(tmp_path, offset=1) == ["21"]
    assert run_caller(tmp_path, offset=5) == [COMPILING, "25"]


def test_cache_key_covers_every_module_that_registers_compiled_code(tmp_path, compiled_sources):
    module_names = set(run_script(tmp_path / "script.py", PRINT_COMPILED_MODULES))
    assert len(module_names) > 20
    assert module_names - compiled_sources.keys() == set()


def test_cache_key_covers_every_import_of_the_compiled_modules(compiled_sources):
    imported_names = set().union(*map(iter_imported_modules, compiled_sources.values()))
    assert len(imported_names) > 20
    assert imported_names - compiled_sources.keys() == set()


def test_cache_key_excludes_the_command_line_and_the_exporters(compiled_sources):
    prefixes = ("xcskit.cli", "xcskit.exporters")
    assert [name for name in compiled_sources if name.startswith(prefixes)] == []


def test_engine_runs_with_compilation_disabled(tmp_path):
    source = """
import xcskit as xk
print(xk.learn([xk.Layer("n", len, range(1, 9))], random_state=0))
"""
    output = run_script(tmp_path / "script.py", source, NUMBA_DISABLE_JIT=1)
    assert output == ["n(bits) = length(bits)"]


@pytest.mark.parametrize(
    ("variable", "source"),
    [
        pytest.param("XCSKIT_STOCK_NUMBA", TRAIN_XCS + LEARN_LAYER, id="stock Numba"),
        pytest.param("NUMBA_BOUNDSCHECK", TRAIN_XCS + FIT_TABLE_AND_POLICY, id="bounds checks"),
    ],
)
def test_library_learns_from_a_cold_and_then_a_warm_cache(tmp_path, variable, source):
    environment = {variable: 1, "XCSKIT_CACHE_DIR": tmp_path / "cache"}
    cold_output = run_script(tmp_path / "script.py", PRINT_LOG + source, **environment)
    warm_output = run_script(tmp_path / "script.py", PRINT_LOG + source, **environment)
    assert COMPILING in cold_output
    assert COMPILING not in warm_output


def test_bounds_checks_cover_both_ends_of_a_vector(tmp_path):
    environment = {"NUMBA_BOUNDSCHECK": 1, "XCSKIT_CACHE_DIR": tmp_path / "cache"}
    output = run_script(tmp_path / "script.py", LOAD_OUT_OF_BOUNDS, **environment)
    assert output == ["IndexError", "0.0", "2.0", "IndexError"]
