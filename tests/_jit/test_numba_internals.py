import ast
from pathlib import Path
from types import SimpleNamespace

import numba
import pytest
from numba.core.compiler import CompileResult

from xcskit._jit import numba_internals
from xcskit._jit.numba_internals import get_entry_point_options, get_kernel_options, install_cache

NAMED_TUPLE_ATTRIBUTES = {"_asdict", "_fields", "_make", "_replace"}


def iter_private_attributes(path):
    """Yield the private attributes that a module accesses on objects other than `self`."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) != "self":
            is_private = node.attr.startswith("_") and not node.attr.endswith("__")
            if is_private and node.attr not in NAMED_TUPLE_ATTRIBUTES:
                yield node.attr


def test_no_other_module_accesses_private_attributes():
    paths = Path(numba_internals.__file__).parent.glob("*.py")
    module_names = [path.stem for path in paths if any(iter_private_attributes(path))]
    assert module_names == ["numba_internals"]


@pytest.mark.parametrize("get_options", [get_entry_point_options, get_kernel_options])
def test_no_undocumented_option_is_passed_if_internals_are_disabled(monkeypatch, get_options):
    monkeypatch.setattr(numba_internals, "USE_NUMBA_INTERNALS", False)
    assert get_options() == {}


@pytest.mark.parametrize("get_options", [get_entry_point_options, get_kernel_options])
def test_reference_counting_is_off_if_internals_are_enabled(monkeypatch, get_options):
    monkeypatch.setattr(numba_internals, "USE_NUMBA_INTERNALS", True)
    assert get_options()["_nrt"] is False


def test_install_cache_skips_a_dispatcher_without_the_attribute():
    dispatcher = SimpleNamespace()
    install_cache(dispatcher, "cache")
    assert vars(dispatcher) == {}


def test_install_cache_skips_a_numba_that_cannot_deserialize(monkeypatch):
    monkeypatch.delattr(CompileResult, "_rebuild")
    dispatcher = SimpleNamespace(_cache="default")
    install_cache(dispatcher, "cache")
    assert dispatcher._cache == "default"


@pytest.mark.requires_jit
def test_compile_result_runs_after_a_round_trip(monkeypatch):
    monkeypatch.setattr(numba_internals, "USE_NUMBA_INTERNALS", False)
    dispatcher = numba.njit(lambda value: 3 * value)
    dispatcher(1)
    (result,) = dispatcher.overloads.values()
    content = numba_internals.serialize_compile_result(result)
    loaded_result = numba_internals.deserialize_compile_result(content, dispatcher.targetctx)
    assert loaded_result.entry_point(5) == 15
