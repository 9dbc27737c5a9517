"""Every use of Numba's private attributes.

`USE_NUMBA_INTERNALS` enables three optimizations, in the one version of Numba that they were
tested with. XCSKIT_STOCK_NUMBA=1 disables them. Without them the results are the same, but code
compiles, loads and runs more slowly.

- Reference counting is off. Kernels neither raise nor allocate, and counting references can cost
  30 times as much as their work.
- Only entry points are linked and optimized.
- Cached code is loaded without starting Numba's runtime.

Numba has no public interface for replacing its cache, so the disk cache needs three private
attributes in every version. In a version that lacks them, entry points run uncached.
"""

import graphlib
import os
import pickle
from collections.abc import Callable

import numba
from llvmlite import binding, ir
from numba.core import caching, codegen, compiler, serialize
from numba.core.base import BaseContext
from numba.core.dispatcher import Dispatcher

_IS_TESTED_VERSION = numba.__version__.startswith("0.68.")
USE_NUMBA_INTERNALS = _IS_TESTED_VERSION and not os.environ.get("XCSKIT_STOCK_NUMBA")


def get_entry_point_options() -> dict[str, object]:
    """Return the undocumented options of `numba.njit` for an entry point, if they are enabled."""
    if not USE_NUMBA_INTERNALS:
        return {}
    return {"_nrt": False, "no_cfunc_wrapper": True}


def get_kernel_options() -> dict[str, object]:
    """Return the undocumented options of `numba.njit` for a kernel, if they are enabled."""
    if not USE_NUMBA_INTERNALS:
        return {}
    return get_entry_point_options() | {
        "no_cpython_wrapper": True,
        "pipeline_class": _KernelCompiler,
    }


def install_cache(dispatcher: Dispatcher, cache: caching.NullCache) -> None:
    """Make `dispatcher` load and save its compiled code through `cache`, if Numba allows that."""
    can_serialize = all(hasattr(compiler.CompileResult, name) for name in ("_reduce", "_rebuild"))
    if can_serialize and hasattr(dispatcher, "_cache"):
        dispatcher._cache = cache


def serialize_compile_result(result: compiler.CompileResult) -> bytes:
    """Return the machine code and the signature of a compiled function as bytes."""
    return serialize.dumps(result._reduce())


def deserialize_compile_result(content: bytes, context: BaseContext) -> compiler.CompileResult:
    """Load `content`, which `serialize_compile_result` returned, into the target `context`."""
    if not USE_NUMBA_INTERNALS:
        context.refresh()  # starts Numba's runtime, which reference-counted code calls
    return compiler.CompileResult._rebuild(context, *pickle.loads(content))


class _KernelCompiler(compiler.Compiler):  # type: ignore[misc]
    """A compiler pipeline that stops at unoptimized LLVM IR."""

    def compile_extra(self, function: Callable[..., object]) -> compiler.CompileResult:
        context = self.state.targetctx
        self.state.flags.no_compile = True
        self.state.library = _UnoptimizedLibrary(context.codegen(), function.__name__)
        result = super().compile_extra(function)
        # Numba looks a function up by its entry point, which must be a unique built-in.
        placeholder = list[None]().clear
        context.insert_user_function(placeholder, result.fndesc, [result.library])
        return result._replace(entry_point=placeholder)


class _UnoptimizedLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """A kernel's code, which is left for the calling entry point to link and optimize.

    Numba's library would link, optimize and assemble it again at every level of nesting.
    """

    def __init__(self, code_generator: codegen.Codegen, name: str) -> None:
        super().__init__(code_generator, name)
        self.callees: list[codegen.CodeLibrary] = []

    def add_linking_library(self, library: codegen.CodeLibrary) -> None:
        library._ensure_finalized()
        self.callees.append(library)

    def _get_module_for_linking(self) -> binding.ModuleRef:
        """Link this kernel's module with those of its direct and indirect callees."""
        get_module = codegen.JITCodeLibrary._get_module_for_linking
        root_module, *callee_modules = map(get_module, self._sort_call_graph())
        linked_module = root_module.clone()
        for module in callee_modules:
            linked_module.link_in(module, preserve=True)
        return linked_module

    def _sort_call_graph(self) -> list[codegen.CodeLibrary]:
        """List the libraries with callers first, since the linker drops unreferenced code."""
        callees_by_library = {}
        stack = [self]
        while stack:
            library = stack.pop()
            if library not in callees_by_library:
                callees = library.callees if isinstance(library, _UnoptimizedLibrary) else []
                callees_by_library[library] = callees
                stack += callees
        return list(graphlib.TopologicalSorter(callees_by_library).static_order())[::-1]

    def _optimize_functions(self, module: ir.Module) -> None:
        module.data_layout = self.codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True
