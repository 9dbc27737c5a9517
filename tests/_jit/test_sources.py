import runpy
import sys
import types

import pytest

from xcskit._jit import sources
from xcskit._jit.sources import compute_source_digest, find_compiled_sources, record_source

KERNEL_SOURCE = "from xcskit._jit import kernel\n\n@kernel\ndef run(): ...\n"


@pytest.fixture
def find_module_names(tmp_path):
    """Write a package named `app` from {relative path: source}, and list its compiled modules."""

    def write_and_scan(sources_by_path):
        for relative_path, source in sources_by_path.items():
            path = tmp_path / "app" / relative_path
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(source)
        return list(find_compiled_sources(tmp_path / "app"))

    return write_and_scan


@pytest.fixture(autouse=True)
def isolated_external_kernels(monkeypatch):
    monkeypatch.setattr(sources, "_external_kernels", {})


def compute_digest_with_file(path, source):
    path.write_text(source)
    record_source(runpy.run_path(str(path))["run"])
    return compute_source_digest()


@pytest.mark.parametrize(
    "statement",
    [
        "@kernel\ndef run(): ...",
        "@shared_kernel\ndef run(): ...",
        "@entry_point\ndef run(): ...",
        "@component(Condition)\nclass Run(NamedTuple): ...",
        "@_jit.kernel\ndef run(): ...",
        "if True:\n    @kernel\n    def run(): ...",
        "run = shared_kernel(generate_function())",
    ],
)
def test_module_that_applies_a_decorator_is_included(find_module_names, statement):
    assert find_module_names({"a.py": f"from xcskit._jit import *\n{statement}"}) == ["app.a"]


@pytest.mark.parametrize(
    "source",
    [
        "from xcskit._jit import get_time_excluding_compilation\nfind_component(learner)",
        'from xcskit._jit import CompileError\nmessage = "decorate it with @component"',
        "value = kernel(left, right)",
        "from app.kernels import run",
    ],
)
def test_module_without_compiled_code_is_excluded(find_module_names, source):
    assert find_module_names({"a.py": source, "kernels.py": KERNEL_SOURCE}) == ["app.kernels"]


@pytest.mark.parametrize(
    "statement",
    [
        "from app.inner.constants import SIZE",
        "from app.inner import constants",
        "from app.inner import constants as renamed",
        "from app.inner import (\n    first,  # (a comment)\n    constants,\n)",
        "import app.inner.constants",
        "import os, app.inner.constants as renamed",
        "lazy from app.inner.constants import SIZE",
        "lazy import app.inner.constants",
        "def load():\n    from app.inner.constants import SIZE",
        "from .constants import SIZE",
        "from . import constants",
        "from ..inner.constants import SIZE",
    ],
)
def test_every_form_of_import_is_followed(find_module_names, statement):
    files = {"inner/a.py": f"{statement}\n{KERNEL_SOURCE}", "inner/constants.py": "", "b.py": ""}
    assert find_module_names(files) == ["app.inner.a", "app.inner.constants"]


def test_imports_are_followed_through_a_package_and_a_cycle(find_module_names):
    files = {
        "a.py": f"from app.inner import SIZE\n{KERNEL_SOURCE}",
        "inner/__init__.py": "lazy from app.inner.constants import SIZE",
        "inner/constants.py": "import app.a",
        "inner/unused.py": "",
    }
    assert find_module_names(files) == ["app.a", "app.inner", "app.inner.constants"]


def test_source_digest_follows_the_file_of_an_external_function(tmp_path):
    path = tmp_path / "user.py"
    digest = compute_digest_with_file(path, "SIZE = 1\ndef run(): ...")
    assert compute_digest_with_file(path, "SIZE = 1\ndef run(): ...") == digest
    assert compute_digest_with_file(path, "SIZE = 2\ndef run(): ...") != digest


def test_source_digest_depends_on_a_constant_in_another_module(tmp_path, monkeypatch):
    settings = types.ModuleType("settings")
    monkeypatch.setitem(sys.modules, "settings", settings)
    source = "import settings\ndef run(): return settings.RATE"
    settings.RATE = 1
    digest = compute_digest_with_file(tmp_path / "user.py", source)
    settings.RATE = 2
    assert compute_digest_with_file(tmp_path / "user.py", source) != digest


def test_source_digest_remembers_a_constant_that_changed_in_this_process(tmp_path, monkeypatch):
    settings = types.ModuleType("settings")
    monkeypatch.setitem(sys.modules, "settings", settings)
    source = "import settings\ndef run(): return settings.RATE"
    settings.RATE = 2
    fresh_digest = compute_digest_with_file(tmp_path / "user.py", source)
    settings.RATE = 1
    compute_digest_with_file(tmp_path / "user.py", source)
    settings.RATE = 2
    assert compute_source_digest() != fresh_digest


def test_library_digest_depends_on_modules_without_compiled_code(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "_PACKAGE_DIRECTORY", tmp_path)
    compute_uncached_digest = sources.compute_library_digest.__wrapped__
    (tmp_path / "schedule.py").write_text("BUDGET = 1")
    digest = compute_uncached_digest()
    (tmp_path / "schedule.py").write_text("BUDGET = 2")
    assert compute_uncached_digest() != digest


def test_source_digest_never_repeats_for_a_function_without_a_file():
    function = eval("lambda: None", {"__name__": "__main__"})
    record_source(function)
    digest = compute_source_digest()
    record_source(function)
    assert compute_source_digest() != digest


def test_record_source_ignores_the_functions_of_xcskit():
    digest = compute_source_digest()
    record_source(find_compiled_sources)
    assert compute_source_digest() == digest
