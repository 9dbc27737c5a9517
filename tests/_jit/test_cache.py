import logging
import os
import sys
from types import ModuleType

import pytest

from xcskit._jit import cache, entry_point
from xcskit._jit.cache import evict_files


def add_three(value):
    return value + 3


def make_cache_files(directory, names):
    """Write 10-byte cache files, from the most recently used to the least."""
    for age, name in enumerate(names):
        path = directory / f"{name}-{'0' * 32}.bin"
        path.write_bytes(bytes(10))
        os.utime(path, (1000 - age, 1000 - age))


def call_new_dispatcher():
    """Call `add_three` as a new process would, and return whether it was loaded from the cache."""
    dispatcher = entry_point(add_three)
    assert dispatcher(4) == 7
    return dispatcher.stats.cache_hits.total() == 1


@pytest.fixture
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("XCSKIT_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def cache_file(cache_directory):
    call_new_dispatcher()
    (path,) = cache_directory.iterdir()
    return path


@pytest.mark.requires_jit
def test_compiled_code_is_loaded_from_the_cache(cache_directory):
    assert not call_new_dispatcher()
    assert call_new_dispatcher()


@pytest.mark.requires_jit
def test_loading_marks_a_file_as_recently_used(cache_file):
    os.utime(cache_file, (1000, 1000))
    call_new_dispatcher()
    assert cache_file.stat().st_mtime > 1000


@pytest.mark.requires_jit
def test_truncated_file_is_replaced(cache_file):
    cache_file.write_bytes(cache_file.read_bytes()[:100])
    assert not call_new_dispatcher()
    assert call_new_dispatcher()


@pytest.mark.requires_jit
def test_corrupt_machine_code_is_not_loaded(cache_file):
    content = bytearray(cache_file.read_bytes())
    code_start = content.find(b"\x7fELF") + 64
    content[code_start : code_start + 400] = bytes(400)
    cache_file.write_bytes(content)
    assert not call_new_dispatcher()


@pytest.mark.requires_jit
def test_unwritable_cache_directory_disables_caching(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XCSKIT_CACHE_DIR", str(tmp_path / "file" / "cache"))
    assert not call_new_dispatcher()
    assert not call_new_dispatcher()


@pytest.mark.requires_jit
def test_entry_points_with_one_name_in_two_modules_have_separate_files(
    cache_directory, monkeypatch
):
    for module_name in ("xcskit.first", "xcskit.second"):
        monkeypatch.setitem(sys.modules, module_name, ModuleType(module_name))
        monkeypatch.setattr(add_three, "__module__", module_name)
        call_new_dispatcher()
    assert len(list(cache_directory.glob("add_three-*.bin"))) == 2


@pytest.mark.requires_jit
@pytest.mark.parametrize(("module_name", "is_reused"), [("xcskit.example", True), ("user", False)])
def test_external_source_invalidates_only_external_code(
    cache_directory, monkeypatch, module_name, is_reused
):
    monkeypatch.setitem(sys.modules, module_name, ModuleType(module_name))
    monkeypatch.setattr(add_three, "__module__", module_name)
    call_new_dispatcher()
    monkeypatch.setattr(cache, "compute_source_digest", lambda: "changed")
    assert call_new_dispatcher() is is_reused


@pytest.mark.requires_jit
@pytest.mark.parametrize(("is_terminal", "level"), [(True, logging.WARNING), (False, logging.INFO)])
def test_compilation_is_a_warning_only_in_a_terminal(
    cache_directory, monkeypatch, caplog, is_terminal, level
):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    with caplog.at_level(logging.INFO, "xcskit"):
        call_new_dispatcher()
    assert caplog.record_tuples == [("xcskit", level, "Compiling (first use only)")]


@pytest.mark.parametrize(("max_bytes", "expected"), [(25, "db"), (30, "dba"), (9, "")])
def test_evict_files_keeps_the_most_recently_used(tmp_path, max_bytes, expected):
    make_cache_files(tmp_path, "dbac")
    evict_files(tmp_path, max_bytes)
    assert {path.name[0] for path in tmp_path.iterdir()} == set(expected)


def test_evict_files_ignores_other_files(tmp_path):
    (tmp_path / "model-1.bin").write_bytes(bytes(10))
    evict_files(tmp_path, 0)
    assert (tmp_path / "model-1.bin").exists()
