"""The disk cache of compiled entry points, with least-recently-used eviction.

Numba's cache checks only the file of the entry point, so it runs stale code after a callee changes.
Its shared index also lets two processes that compile at the same time mix up their results. This
cache has no index: each entry point and signature has one file, named by a digest of the sources.
"""

import contextlib
import hashlib
import logging
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from numba.core import caching, types
from numba.core.base import BaseContext
from numba.core.codegen import Codegen
from numba.core.compiler import CompileResult

from xcskit._jit.numba_internals import deserialize_compile_result, serialize_compile_result
from xcskit._jit.sources import compute_package_digest, compute_source_digest, is_external
from xcskit._utils.atomic_write import write_atomically
from xcskit._utils.caching import compute_digest, get_cache_directory

MAX_CACHE_BYTES = 300_000_000
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_FILE_PATTERN = f"*-{'[0-9a-f]' * len(compute_digest())}.bin"

_logger = logging.getLogger("xcskit")


class DiskCache(caching.NullCache):  # type: ignore[misc]
    """The cache of one entry point. Numba's dispatcher calls its methods.

    Args:
        function: The entry point's Python function.
    """

    def __init__(self, function: Callable[..., object]) -> None:
        self._function = function

    def load_overload(
        self, argument_types: Sequence[types.Type], context: BaseContext
    ) -> CompileResult | None:
        """Return the cached code for `argument_types`, or None if it has to be compiled."""
        content = _read_cache_file(self._get_path(argument_types, context.codegen()))
        if content is None:
            _log_compilation()
            return None
        return deserialize_compile_result(content, context)

    def save_overload(self, argument_types: Sequence[types.Type], result: CompileResult) -> None:
        """Store the code compiled for `argument_types`, unless the directory is not writable."""
        path = self._get_path(argument_types, result.codegen)
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            content = serialize_compile_result(result)
            write_atomically(path, _compute_checksum(content) + content)
            evict_files(path.parent, MAX_CACHE_BYTES)

    def _get_path(self, argument_types: Sequence[types.Type], code_generator: Codegen) -> Path:
        """Return the file for these argument types, the current sources and this CPU."""
        function = self._function
        # A user's components must not invalidate the code that uses only built-in ones.
        if is_external(function) or has_external_component(argument_types):
            source_digest = compute_source_digest()
        else:
            source_digest = compute_package_digest()
        key = compute_digest(
            function.__module__,
            function.__qualname__,
            str(argument_types),
            source_digest,
            code_generator.magic_tuple(),
        )
        return get_cache_directory() / f"{function.__name__}-{key}.bin"


def has_external_component(numba_types: Sequence[types.Type]) -> bool:
    """Return whether any of `numba_types` is, or contains, a component defined outside xcskit."""
    return any(getattr(numba_type, "has_external_code", False) for numba_type in numba_types)


def evict_files(directory: Path, max_bytes: int) -> None:
    """Delete the least recently used cache files in `directory` until `max_bytes` hold the rest."""
    statuses = {path: path.stat() for path in directory.glob(_FILE_PATTERN)}
    total_bytes = 0
    for path in sorted(statuses, key=lambda path: statuses[path].st_mtime, reverse=True):
        total_bytes += statuses[path].st_size
        if total_bytes > max_bytes:
            path.unlink(missing_ok=True)


def _read_cache_file(path: Path) -> bytes | None:
    """Return the content after the checksum, or None if the file is missing or corrupt."""
    try:
        data = path.read_bytes()
    except OSError:
        return None
    with contextlib.suppress(OSError):
        os.utime(path)  # eviction goes by modification time
    content = data[_CHECKSUM_BYTES:]
    # Corrupt machine code would crash the process.
    return content if data[:_CHECKSUM_BYTES] == _compute_checksum(content) else None


def _compute_checksum(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


def _log_compilation() -> None:
    """Explain the delay, at a level that is visible by default only in a terminal or a notebook."""
    is_interactive = (sys.stderr and sys.stderr.isatty()) or "ipykernel" in sys.modules
    _logger.log(logging.WARNING if is_interactive else logging.INFO, "Compiling (first use only)")
