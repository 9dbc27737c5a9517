import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import xcskit as xk
from xcskit._jit import CompileError
from xcskit.experiments.component_checks import check_part
from xcskit.extend import Part
from xcskit.lcs.actions.discrete import DiscreteActions
from xcskit.lcs.conditions.interval import IntervalConditions
from xcskit.lcs.conditions.ternary import TernaryConditions
from xcskit.lcs.predictions.constant import ConstantPredictions
from xcskit.lcs.registry import BUILT_IN_PART_TYPES
from xcskit.rl.base import Agent
from xcskit.tabular._candidates.bin_condition import Bins

EXAMPLE_PATH = Path(__file__).parents[2] / "examples" / "ball_condition.py"
# A screen is only for layered learning, and cannot be part of an agent.
BUILT_IN_PARTS = [part_type() for part_type in BUILT_IN_PART_TYPES if part_type.role != "screen"]


class RejectingCondition(Part, frozen=True):
    role = "condition"

    def build(self, task, capacity):
        raise ValueError("unsupported task")


class UndecoratedPolicy(Part, frozen=True):
    role = "policy"

    def build(self, task, capacity):
        return (np.zeros(capacity),)


def mutate_slot_zero(actions, slot, x, rng):
    actions.actions[0] += 1


def update_every_slot(predictions, slot, x, action, payoff, rate):
    predictions.means[:] = payoff
    return 0.0


def reset_only_untrained_slot(predictions, slot):
    predictions.means[slot] = max(predictions.means[slot, 0], 0.01)


@pytest.mark.parametrize("part", [*BUILT_IN_PARTS, xk.PRESETS["dgp"].network, Bins()], ids=repr)
def test_built_in_part_passes_the_python_checks(part):
    assert check_part(part, compiled=False) is None


@pytest.mark.slow
@pytest.mark.parametrize("part", [xk.Ternary(), xk.Ellipsoid()], ids=repr)
def test_built_in_part_passes_the_compiled_checks(part):
    assert check_part(part) is None


@pytest.mark.slow
@pytest.mark.requires_jit
def test_example_passes_the_checks_and_learns():
    # A component's name is unique in a process, so the example runs in its own.
    output = subprocess.check_output([sys.executable, EXAMPLE_PATH], text=True)
    [result_line] = [line for line in output.splitlines() if "balls" in line]
    assert float(result_line.split()[1]) > 0.95


def test_example_is_as_short_as_the_docs_state():
    assert len(EXAMPLE_PATH.read_text().splitlines()) < 60


@pytest.mark.parametrize(
    ("part", "message"),
    [
        (xk.Ternary, "must be an instance of a subclass of Part"),
        (Part(), r"whose role is one of .* got Part\(\)"),
        (RejectingCondition(), "raised ValueError for every task"),
        (UndecoratedPolicy(), "decorated with @component; got tuple"),
    ],
)
def test_invalid_part_is_reported(part, message):
    with pytest.raises(AssertionError, match=message):
        check_part(part)


@pytest.mark.parametrize(
    ("method_name", "result", "message"),
    [
        ("matches", False, "must make a condition that matches its input"),
        ("match", 0, r"match\(\) must list.* got \[\]"),
        ("subsumes", True, "that it equals or subsumes"),
        ("copy", None, r"after copy\(\), equals\(\) must be true"),
        ("describe", None, r"describe\(\) must return a str"),
    ],
)
def test_broken_condition_is_reported(monkeypatch, method_name, result, message):
    monkeypatch.setattr(IntervalConditions, method_name, lambda *arguments: result)
    with pytest.raises(AssertionError, match=message):
        check_part(xk.Interval(), compiled=False)


def test_mutation_of_another_slot_is_reported(monkeypatch):
    monkeypatch.setattr(DiscreteActions, "mutate", mutate_slot_zero)
    with pytest.raises(AssertionError, match="must change only the slots in their arguments"):
        check_part(xk.Discrete(), compiled=False)


@pytest.mark.parametrize(
    ("method_name", "method", "message"),
    [
        ("update", lambda *arguments: -1.0, "finite absolute error; got -1.0"),
        ("update", lambda *arguments: 0.0, "must converge to a constant payoff .* got 0.01"),
        ("update", update_every_slot, "must change only its own slot"),
        ("inherit", lambda self, *slots: self.means.fill(np.nan), "finite prediction; got nan"),
        ("reset", reset_only_untrained_slot, "must restore the initial prediction"),
    ],
)
def test_broken_prediction_is_reported(monkeypatch, method_name, method, message):
    monkeypatch.setattr(ConstantPredictions, method_name, method)
    with pytest.raises(AssertionError, match=message):
        check_part(xk.Constant(), compiled=False)


@pytest.mark.parametrize(
    ("compiler_message", "message"),
    [("NRT required but not enabled", "not allocate arrays"), ("No impl", "what Numba supports")],
)
def test_compilation_error_is_reported(monkeypatch, compiler_message, message):
    def raise_compile_error(*arguments):
        raise CompileError(compiler_message)

    monkeypatch.setattr(Agent, "train", raise_compile_error)
    with pytest.raises(AssertionError, match=message):
        check_part(xk.Ternary())


@pytest.mark.slow
def test_state_in_a_scratch_array_is_reported(monkeypatch):
    monkeypatch.setattr(TernaryConditions, "scratch", ("slot_mask", "mismatch_index"))
    with pytest.raises(AssertionError, match="keep all state in arrays that are not scratch"):
        check_part(xk.Ternary())
