import json
from pathlib import Path

import pytest

from xcskit.serialization.migrations.format2.agents import (
    migrate_decision_list_agent,
    migrate_lcs_agent,
)

FIXTURE_DIRECTORY = Path(__file__).parents[2] / "format2"


def read_model(name):
    return json.loads((FIXTURE_DIRECTORY / f"{name}.json").read_text())["model"]


def test_migrate_lcs_agent_renames_the_components():
    agent = read_model("xcsf")
    expected_scale = agent["arrays"]["codec"]["largest_reward"]
    migrate_lcs_agent(agent)
    assert list(agent["arrays"]) == ["normalizer", "learner", "checkpoint"]
    assert agent["arrays"]["normalizer"]["reward_scale"] == expected_scale


def test_migrate_lcs_agent_migrates_the_checkpoint_like_the_learner():
    agent = read_model("xcsf")
    migrate_lcs_agent(agent)
    assert agent["arrays"]["checkpoint"].keys() - agent["arrays"]["learner"].keys() == {"scores"}


def test_migrate_decision_list_agent_renames_the_config_and_the_spaces():
    agent = read_model("policy-tabular")
    migrate_decision_list_agent(agent)
    assert agent["config"]["input_names"] == ["state"]
    assert agent["config"]["time_limit"] == 100
    assert agent["observation_spec"]["is_discrete"] is True


@pytest.mark.parametrize(
    ("name", "old_key"), [("policy-tabular", "moves"), ("policy-box-action", "steps")]
)
def test_migrate_decision_list_agent_renames_the_transitions(name, old_key):
    agent = read_model(name)
    expected_transitions = agent["arrays"][old_key]
    migrate_decision_list_agent(agent)
    assert agent["arrays"]["transitions"] == expected_transitions
