from unittest.mock import Mock

import pytest

import xcskit as xk
from xcskit.experiments.reproduction import scaling_runs
from xcskit.experiments.reproduction.scaling_runs import (
    Budget,
    TrainingResult,
    make_runs,
    train_in_layers,
    train_on_hidden_multiplexer,
    train_with_reuse,
    train_without_reuse,
)


def install_stub_training(monkeypatch, accuracy):
    """Stub `train_until_solved`, and return a list that receives each (bit_count, toolbox).

    The toolbox that a stub agent harvests is the name under which it is harvested.
    """
    calls = []

    def record_training(problem, bit_count, preset, budget, seed, toolbox):
        calls.append((bit_count, toolbox or None))
        agent = Mock(episodes=100, harvest=lambda name: name)
        return TrainingResult(agent, [{"bits": bit_count}], accuracy)

    monkeypatch.setattr(scaling_runs, "train_until_solved", record_training)
    return calls


def test_make_runs_covers_every_system_and_seed():
    runs = make_runs(range(2), is_quick=False)
    expected = ["XCSCF*", "XCSCF* with the aids", "XCSCFC", "XCS", "XCSCFA", "XCSCF2"]
    assert [run.labels["system"] for run in runs[::2]] == expected
    assert [run.arguments["seed"] for run in runs] == [0, 1] * 6


@pytest.mark.parametrize(
    ("is_quick", "expected"),
    [
        (False, [(30_000, 4_000_000), (30_000, 1_000_000), (5000, 2_000_000)]),
        (True, [(2000, 75_000), (2000, 150_000), (5000, 20_000)]),
    ],
)
def test_budgets_of_the_baselines_depend_on_quick(is_quick, expected):
    assert [run.arguments["budget"] for run in make_runs(range(1), is_quick)[3:]] == expected


@pytest.mark.requires_jit
def test_training_stops_at_the_first_checkpoint_without_an_error():
    rows = train_without_reuse("xcs", 6, Budget(500, 20_000), seed=0)
    is_solved = [row["accuracy"] == 1 for row in rows]
    assert is_solved == [False] * (len(rows) - 1) + [True]


@pytest.mark.requires_jit
def test_training_stops_when_the_budget_is_used():
    rows = train_without_reuse("xcs", 11, Budget(100, 80), seed=0)
    assert [row["instances"] for row in rows] == list(range(2, 81, 2))
    assert rows[-1]["problem"] == "11-bit Multiplexer"


def test_each_multiplexer_reuses_the_fragments_of_the_previous_one(monkeypatch):
    calls = install_stub_training(monkeypatch, accuracy=0.9)
    assert train_with_reuse(20, seed=0) == [{"bits": 6}, {"bits": 11}, {"bits": 20}]
    assert calls == [(6, None), (11, "multiplexer6"), (20, "multiplexer11")]


def test_reuse_stops_after_an_inaccurate_population(monkeypatch):
    install_stub_training(monkeypatch, accuracy=0.89)
    assert train_with_reuse(20, seed=0) == [{"bits": 6}]


def test_hidden_multiplexer_follows_its_subproblems(monkeypatch):
    calls = install_stub_training(monkeypatch, accuracy=1)
    assert train_on_hidden_multiplexer("xcscf2", Budget(1, 1), seed=0) == [{"bits": 18}]
    assert calls == [(3, None), (6, "evenparity3"), (18, "multiplexer6")]


@pytest.mark.slow
@pytest.mark.requires_jit
def test_layered_curve_starts_after_the_instances_of_the_earlier_layers():
    earlier_layers = scaling_runs.CURRICULA["multiplexer"][:-1]
    toolbox = xk.learn(earlier_layers, in_order=True, random_state=0)
    earlier_count = sum(function.metadata.instance_count for function in toolbox.values())
    rows = train_in_layers(11, use_heuristics=True, seed=0)
    assert rows[0]["instances"] >= earlier_count
    assert rows[-1]["accuracy"] == 1
