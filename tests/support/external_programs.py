"""Skips the tests that need a compiler or simulator that is not installed."""

import shutil

import pytest


def require_program(name):
    """Return a marker that skips a test unless the program `name` is on the PATH."""
    return pytest.mark.skipif(not shutil.which(name), reason=f"{name} is not installed")
