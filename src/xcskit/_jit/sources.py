"""Digests of the source that compiled code depends on, which key the disk cache.

Numba inlines kernels and freezes global constants, so machine code depends on every module that
defines a kernel and on all that those modules import. They are found by scanning the package's
text, so that the digest is the same whichever modules a process has imported. Parsing every module
would slow each start-up, so the scan uses regular expressions, which err toward including a module.
"""

import functools
import hashlib
import importlib.util
import os
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np

from xcskit._jit.numba_internals import USE_NUMBA_INTERNALS
from xcskit._utils.caching import compute_digest
from xcskit._utils.code_digest import compute_code_digest

_PACKAGE_DIRECTORY = Path(__file__).parents[1]

_DECORATOR_NAME = rb"(?:entry_point|kernel|shared_kernel|component)"
# Either `@kernel` or `kernel(function)`. A module that uses another package's wrapper of these
# is included too, since the compiled code that calls its functions has to import it.
_DECORATOR_USE = re.compile(rb"\n *@(?:\w+\.)*%b\b|\b%b\(" % (_DECORATOR_NAME, _DECORATOR_NAME))
_IMPORT_STATEMENT = re.compile(
    rb"""
    \n[ ]* (?:lazy[ ])? (?:from[ ](?P<origin>[\w.]+)[ ])? import[ ]
    (?P<names> \( (?:[^)\#]+ | \#.*)* | .* )  # parenthesized, with any comments; or one line
    """,
    re.VERBOSE,
)
_DOTTED_NAME = re.compile(r"[\w.]+")


class _ExternalKernel(NamedTuple):
    function: Callable[..., object]
    # The digest of its file, and each digest of its references that this process has observed.
    # Earlier ones stay, because Numba may still hold code that was compiled with those values.
    digests: set[str]


_external_kernels: dict[str, _ExternalKernel] = {}  # by qualified name


class _Module(NamedTuple):
    package_name: str  # the base of its relative imports
    source: bytes


def is_external(definition: Callable[..., object]) -> bool:
    """Return whether a function or a class is defined outside xcskit."""
    return not definition.__module__.startswith("xcskit.")


def record_source(function: Callable[..., object]) -> None:
    """Add `function`, its file and its references to `compute_source_digest`, if it is external."""
    if not is_external(function):
        return
    try:
        source = Path(function.__code__.co_filename).read_bytes()
    except OSError:  # defined at a prompt, where nothing distinguishes one version from the next
        source = os.urandom(16)
    qualified_name = f"{function.__module__}.{function.__qualname__}"
    file_digest = hashlib.sha256(source).hexdigest()
    _external_kernels[qualified_name] = _ExternalKernel(function, {file_digest})


def compute_source_digest() -> str:
    """Return a digest of xcskit's compiled source and of the external kernels defined so far."""
    external_digests = []
    for name, external_kernel in sorted(_external_kernels.items()):
        # Numba reads globals when it compiles, which may be long after the definition.
        external_kernel.digests.add(compute_code_digest(external_kernel.function))
        external_digests.append((name, sorted(external_kernel.digests)))
    return compute_digest(compute_package_digest(), external_digests)


@functools.cache
def compute_library_digest() -> str:
    """Return a digest of all of xcskit's source, whether or not it is compiled."""
    modules = _read_modules(_PACKAGE_DIRECTORY)
    return compute_digest(sorted(modules.items()))


@functools.cache
def compute_package_digest() -> str:
    """Return a digest of xcskit's compiled source, and of the compiler's versions and options."""
    configuration = (
        sys.version,
        numba.__version__,
        np.__version__,
        numba.config.BOUNDSCHECK,
        USE_NUMBA_INTERNALS,
    )
    sources = find_compiled_sources(_PACKAGE_DIRECTORY)
    content_digest = hashlib.sha256(b"".join(sources.values())).hexdigest()
    return compute_digest(configuration, list(sources), content_digest)


def find_compiled_sources(package_directory: Path) -> dict[str, bytes]:
    """Find the modules of a package that define compiled code, and their transitive imports.

    Args:
        package_directory: The directory of a top-level package.

    Returns:
        The source of each such module in the package, sorted by the module's dotted name.
    """
    modules = _read_modules(package_directory)
    stack = [name for name, module in modules.items() if _has_compiled_code(module.source)]
    included_names = set(stack)
    while stack:
        for name in _iter_imported_names(modules[stack.pop()]):
            if name in modules and name not in included_names:
                included_names.add(name)
                stack.append(name)
    return {name: modules[name].source for name in sorted(included_names)}


def _read_modules(package_directory: Path) -> dict[str, _Module]:
    """Read every module of a package, keyed by its dotted name."""
    modules = {}
    root_depth = len(package_directory.parts) - 1
    for path in package_directory.rglob("*.py"):
        package_name = ".".join(path.parts[root_depth:-1])
        name = package_name if path.stem == "__init__" else f"{package_name}.{path.stem}"
        modules[name] = _Module(package_name, path.read_bytes())
    return modules


def _has_compiled_code(source: bytes) -> bool:
    """Return whether a module applies one of this package's decorators."""
    return b"_jit" in source and _DECORATOR_USE.search(source) is not None


def _iter_imported_names(module: _Module) -> Iterator[str]:
    """Yield the dotted name of everything that `module` imports, whether or not it is a module.

    Lazy imports and those inside a function or a conditional block count too.
    """
    for statement in _IMPORT_STATEMENT.finditer(b"\n" + module.source):
        names = _DOTTED_NAME.findall(statement["names"].decode())
        if statement["origin"] is None:
            yield from names
            continue
        origin = importlib.util.resolve_name(statement["origin"].decode(), module.package_name)
        yield origin
        yield from (f"{origin}.{name}" for name in names)
