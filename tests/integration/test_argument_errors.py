"""An argument of the wrong type or range raises InputError, which names the parameter."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import xcskit as xk

EXAMPLES = [("01", True), ("00", False)]
X = np.arange(40.0).reshape(20, 2)
Y = np.arange(20) > 9
RULES = "if x > 1 then +2"


@pytest.mark.parametrize(
    ("parameter", "call"),
    [
        ("examples", lambda: xk.discover(pd.DataFrame(EXAMPLES))),
        ("examples", lambda: xk.discover(np.zeros((4, 2)))),
        ("examples", lambda: xk.discover(3)),
        ("toolbox", lambda: xk.discover(EXAMPLES, toolbox="model.json")),
        ("max_seconds", lambda: xk.discover(EXAMPLES, max_seconds=None)),
        ("max_megabytes", lambda: xk.discover(EXAMPLES, max_megabytes=float("inf"))),
        ("max_seconds", lambda: xk.learn("carry_one", max_seconds=None)),
        ("max_instances", lambda: xk.learn("carry_one", max_instances="9")),
        ("model", lambda: xk.plot_rules(xk.XCSClassifier())),
        ("text", lambda: xk.RuleSet.parse(Path("rules.txt"))),
        ("text", lambda: xk.RuleSet.parse(RULES, "y").adding([RULES])),
        ("forbid", lambda: xk.XCSClassifier(forbid=3).fit(X, Y)),
        ("forbid", lambda: xk.XCSClassifier(forbid=["absent"]).fit(X, Y)),
        ("include", lambda: xk.XCSClassifier(include=3).fit(X, Y)),
        ("max_trials", lambda: xk.XCSClassifier(max_trials=10**20).fit(X, Y)),
        ("bits", lambda: xk.export(xk.Toolbox(), "verilog", bits="8")),
        ("names", lambda: xk.Agent("CartPole-v1", names=4)),
    ],
)
def test_invalid_argument_is_named(parameter, call):
    with pytest.raises(xk.InputError, match=f"`{parameter}[`=]"):
        call()


def test_load_accepts_an_environment_id(tmp_path):
    xk.save(xk.Agent("CartPole-v1", random_state=0), tmp_path / "agent.json")
    assert xk.load(tmp_path / "agent.json", env="CartPole-v1").env.spec.id == "CartPole-v1"
