import os
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from xcskit._utils.atomic_write import is_stream, lock_file, require_writable, write_atomically
from xcskit.exceptions import InputError


@pytest.fixture
def existing_path(tmp_path):
    path = tmp_path / "model.json"
    path.write_bytes(b"old")
    return path


def test_write_replaces_content_and_leaves_no_temporary_file(existing_path):
    write_atomically(existing_path, b"new")
    assert existing_path.read_bytes() == b"new"
    assert list(existing_path.parent.iterdir()) == [existing_path]


def test_write_keeps_permissions(existing_path):
    existing_path.chmod(0o600)
    write_atomically(existing_path, b"new")
    assert stat.S_IMODE(existing_path.stat().st_mode) == 0o600


def test_write_follows_a_symbolic_link(existing_path):
    link = existing_path.with_name("link")
    link.symlink_to(existing_path)
    write_atomically(link, b"new")
    assert link.is_symlink()
    assert existing_path.read_bytes() == b"new"


def test_failed_write_keeps_old_content_and_names_the_path(existing_path, monkeypatch):
    def fail_with_full_disk(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail_with_full_disk)
    with pytest.raises(OSError, match="No space left") as error:
        write_atomically(existing_path, b"new")
    assert error.value.filename == str(existing_path)
    assert existing_path.read_bytes() == b"old"
    assert list(existing_path.parent.iterdir()) == [existing_path]


def test_write_retries_if_a_concurrent_write_deletes_its_temporary_file(existing_path, monkeypatch):
    deleted_paths = []

    def delete_first_temporary_file(descriptor):
        if not deleted_paths:
            deleted_paths.extend(existing_path.parent.glob(".*.tmp"))
            deleted_paths[0].unlink()

    monkeypatch.setattr(os, "fsync", delete_first_temporary_file)
    write_atomically(existing_path, b"new")
    assert len(deleted_paths) == 1
    assert existing_path.read_bytes() == b"new"


def test_write_rejects_a_read_only_file(existing_path):
    existing_path.chmod(0o444)
    with pytest.raises(PermissionError, match="read-only"):
        write_atomically(existing_path, b"new")
    assert existing_path.read_bytes() == b"old"


def test_write_to_standard_output_leaves_it_open(capfd):
    write_atomically("/dev/stdout", b"first ")
    write_atomically("/dev/stdout", b"second")
    assert capfd.readouterr().out == "first second"


def test_is_stream_distinguishes_devices_from_files(existing_path):
    assert is_stream(Path(os.devnull))
    assert not is_stream(existing_path)


@pytest.mark.parametrize("relative_path", [".", "missing/model.json"])
def test_require_writable_rejects_a_directory_or_a_missing_parent(tmp_path, relative_path):
    with pytest.raises(InputError, match="cannot be written"):
        require_writable(tmp_path / relative_path)


def test_lock_file_serializes_concurrent_updates(tmp_path):
    path = tmp_path / "count"
    path.write_text("0")

    def increment_count(_):
        with lock_file(path):
            write_atomically(path, b"%d" % (int(path.read_text()) + 1))

    with ThreadPoolExecutor(4) as executor:
        list(executor.map(increment_count, range(20)))
    assert path.read_text() == "20"
