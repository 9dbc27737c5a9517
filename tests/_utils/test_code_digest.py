import enum
import types

import numba
import numpy as np
import pytest

from xcskit._utils.code_digest import compute_code_digest


def define_module(name, source, **attributes):
    module = types.ModuleType(name)
    vars(module).update(attributes, np=np, numba=numba, enum=enum)
    exec(source, vars(module))
    return module


def compute_user_digest(settings_source, user_source):
    settings = define_module("settings", settings_source)
    return compute_code_digest(define_module("user", user_source, settings=settings).run)


@pytest.mark.parametrize(
    ("settings_source", "user_source"),
    [
        ("RATE = {}", "def run(): return settings.RATE"),
        ("RATE = {}", "RATE = settings.RATE\ndef run(): return RATE"),
        ("RATE = {}", "def run(rate=settings.RATE): return rate"),
        ("RATE = {}", "def run(): return (lambda: settings.RATE)()"),
        ("RATE = {}", "run = (lambda rate: lambda: rate)(settings.RATE)"),
        ("RATES = (0, ({},))", "def run(): return settings.RATES"),
        ("RATES = np.arange(5000); RATES[2500] = {}", "def run(): return settings.RATES"),
        ("class Mode(enum.IntEnum): FAST = {}", "def run(): return settings.Mode.FAST"),
        ("def get_rate(): return {}", "def run(): return settings.get_rate()"),
        ("R = {}\n@numba.njit\ndef get_rate(): return R", "def run(): return settings.get_rate()"),
    ],
)
def test_digest_changes_only_with_a_referenced_value(settings_source, user_source):
    digest = compute_user_digest(settings_source.format(1), user_source)
    assert compute_user_digest(settings_source.format(1), user_source) == digest
    assert compute_user_digest(settings_source.format(2), user_source) != digest


def test_digest_ignores_constants_that_are_not_referenced():
    user_source = "def run(): return settings.RATE"
    digest = compute_user_digest("RATE = 1; SIZE = 1", user_source)
    assert compute_user_digest("RATE = 1; SIZE = 2", user_source) == digest


def test_digest_distinguishes_library_functions_by_name():
    user_source = "def run(): return settings.activate(0.5)"
    digest = compute_user_digest("activate = np.tanh", user_source)
    assert compute_user_digest("activate = np.sin", user_source) != digest


def test_digest_follows_mutually_recursive_functions():
    user_source = "def run(): return step()\ndef step(): return run() + settings.RATE"
    digest = compute_user_digest("RATE = 1", user_source)
    assert compute_user_digest("RATE = 2", user_source) != digest
