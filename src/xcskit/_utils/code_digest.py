"""A digest of a function's code, and of the functions and constants that it refers to.

Cached results are keyed on it, so that they expire when a constant in another module changes.
"""

import enum
import hashlib
import inspect
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType

import numpy as np

from xcskit._utils.caching import compute_digest

# Their code is identified by a version or by a digest of its source, and is not traversed.
_LIBRARY_NAMES = sys.stdlib_module_names | {"gymnasium", "numba", "numpy", "scipy", "xcskit"}


def compute_code_digest(function: Callable[..., object]) -> str:
    """Return a digest of the code of `function`, and of what it refers to, transitively.

    It follows defaults, closures, globals, and the attributes of modules and classes. Of data, it
    covers the types that Numba freezes into compiled code: scalars, strings, tuples and arrays.
    """
    return compute_digest(list(_describe_value(function, [], set())))


def _describe_value(
    value: object, names: list[str], visited: set[tuple[object, ...]]
) -> Iterator[object]:
    """Yield values whose reprs identify `value`, of whose attributes only `names` are read."""
    match value:
        case np.ndarray() if not value.dtype.hasobject:
            yield value.dtype, value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        case None | int() | float() | complex() | str() | bytes() | np.generic() | enum.Enum():
            yield value
        case frozenset():
            yield sorted(map(repr, value))  # the iteration order differs between processes
        case tuple():
            yield [list(_describe_value(item, names, visited)) for item in value]
        case CodeType():
            yield value.co_code, value.co_names
            yield from _describe_value(value.co_consts, names, visited)
        case ModuleType() | type():
            yield from _describe_attributes(value, names, visited)
        case _ if callable(value):
            yield from _describe_function(inspect.unwrap(value), visited)


def _describe_attributes(
    namespace: ModuleType | type, names: list[str], visited: set[tuple[object, ...]]
) -> Iterator[object]:
    """Describe the attributes of a module or a class that are among `names`."""
    module_name = namespace.__name__ if isinstance(namespace, ModuleType) else namespace.__module__
    yield namespace.__name__
    if _is_library_module(module_name) or (id(namespace), *names) in visited:
        return
    visited.add((id(namespace), *names))
    for name in names:
        attribute = inspect.getattr_static(namespace, name, None)
        yield from _describe_value(attribute, names, visited)


def _describe_function(function: object, visited: set[tuple[object, ...]]) -> Iterator[object]:
    """Describe a user's Python function in full, and any other callable by its name."""
    yield getattr(function, "__qualname__", type(function).__name__)
    if not isinstance(function, FunctionType) or _is_library_module(function.__module__):
        return
    if (id(function),) in visited:
        return
    visited.add((id(function),))
    names = list(dict.fromkeys(_iter_names(function.__code__)))
    references = (
        function.__code__,
        function.__defaults__,
        tuple(inspect.getclosurevars(function).nonlocals.values()),
        tuple(map(function.__globals__.get, names)),
    )
    yield from _describe_value(references, names, visited)


def _iter_names(code: CodeType) -> Iterator[str]:
    """Yield the global and attribute names in `code`, including those in nested functions."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iter_names(constant)


def _is_library_module(module_name: str | None) -> bool:
    package_name, _, _ = (module_name or "").partition(".")
    return package_name in _LIBRARY_NAMES
