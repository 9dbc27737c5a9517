"""Writing a file so that a crash or a full disk leaves its old content intact."""

import contextlib
import errno
import os
import stat
import uuid
from collections.abc import Iterator
from pathlib import Path

lazy from filelock import FileLock

from xcskit._utils.caching import compute_digest
from xcskit.exceptions import InputError

_STDOUT_DESCRIPTOR = 1
_STDOUT_PATHS = ("/dev/stdout", "/dev/fd/1", "/proc/self/fd/1")


def is_standard_output(path: Path) -> bool:
    """Return whether `path` names standard output, as /dev/stdout does."""
    return os.path.abspath(path) in _STDOUT_PATHS  # noqa: PTH100 (resolve() would follow the link)


def is_stream(path: Path) -> bool:
    """Return whether `path` is a device or a pipe, which is written to and never replaced."""
    return is_standard_output(path) or (path.exists() and not (path.is_file() or path.is_dir()))


def require_writable(path: Path) -> None:
    """Check that `write_atomically` could write to `path`.

    Raises:
        InputError: If `path` is a directory, or its directory is missing or not writable.
        PermissionError: If the file is read-only.
    """
    if is_stream(path):
        return
    if path.is_dir() or not os.access(path.parent, os.W_OK):
        raise InputError(f"{path} cannot be written; give a file name in a writable directory")
    _reject_read_only(path)


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """Replace the file at `path` with `content`, either completely or not at all.

    Symbolic links are followed, and the file keeps its permissions.

    Raises:
        OSError: If the file is read-only or cannot be written. The error names `path`.
    """
    try:
        if is_stream(Path(path)):
            _write_stream(Path(path), content)
        else:
            _replace_file(Path(os.path.realpath(path)), content)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


@contextlib.contextmanager
def lock_file(path: Path) -> Iterator[None]:
    """Wait for an exclusive lock on the regular file `path`, which need not exist, and hold it."""
    real_path = Path(os.path.realpath(path))
    lock_path = real_path.with_name(f"{_get_temporary_prefix(real_path)}lock")
    with FileLock(lock_path):
        try:
            yield
        finally:
            # A waiting process notices the deletion, and locks a new file. Windows forbids it.
            with contextlib.suppress(OSError):
                lock_path.unlink()


def _get_temporary_prefix(path: Path) -> str:
    return f".xcskit-{compute_digest(path.name)[:12]}-"


def _reject_read_only(path: Path) -> None:
    """Raise PermissionError for a read-only file, which a rename would replace regardless."""
    if path.exists() and not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise PermissionError(errno.EACCES, "the file is read-only", os.fspath(path))


def _write_stream(path: Path, content: bytes) -> None:
    """Write to a device or a pipe. Standard output stays open."""
    is_stdout = is_standard_output(path)
    with open(_STDOUT_DESCRIPTOR if is_stdout else path, "wb", closefd=not is_stdout) as stream:
        stream.write(content)


def _replace_file(path: Path, content: bytes) -> None:
    """Replace a regular file, and delete the temporary files that killed processes left for it."""
    _reject_read_only(path)
    prefix = _get_temporary_prefix(path)
    while not _try_replace(path, path.with_name(f"{prefix}{uuid.uuid4().hex}.tmp"), content):
        pass
    for stale_path in path.parent.glob(f"{prefix}*.tmp"):
        with contextlib.suppress(OSError):
            stale_path.unlink()


def _try_replace(path: Path, temporary_path: Path, content: bytes) -> bool:
    """Write and rename a temporary file. Return False if a concurrent write deleted it first."""
    with contextlib.ExitStack() as stack:
        file = stack.enter_context(temporary_path.open("xb"))
        stack.callback(temporary_path.unlink, missing_ok=True)
        try:
            if path.exists():
                temporary_path.chmod(path.stat().st_mode)
            with file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            temporary_path.replace(path)
        except FileNotFoundError:
            return False
    return True
