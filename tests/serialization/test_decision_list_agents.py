import json

import msgspec
import pytest
from support.rl_environments import make_corridor

import xcskit as xk
from xcskit._utils.model_types import ModelType
from xcskit.exceptions import ModelFileError
from xcskit.rules.terms import LinearFunction, Predicate, Rule
from xcskit.serialization.decision_list_agents import dump_model, restore_model


def copy_agent(agent):
    raw = msgspec.Raw(msgspec.json.encode(dump_model(agent)))
    return restore_model(ModelType.DECISION_LIST_AGENT, raw, primitives=(), env=make_corridor())


def save_with_first_rule(rule, path):
    """Save an agent whose first rule is replaced by the JSON object `rule`."""
    xk.save(xk.Agent("CliffWalking-v1", random_state=0).train(steps=500), path)
    document = json.loads(path.read_text())
    document["model"]["rules"]["rules"].insert(0, rule)
    path.write_text(json.dumps(document))


@pytest.mark.parametrize("episode_count", [0, 10])
def test_restored_agent_resumes_exactly(episode_count):
    agent = xk.Agent(make_corridor(), random_state=0, names=["cell"]).train(episode_count)
    restored = copy_agent(agent)
    assert dump_model(restored.train(10)) == dump_model(agent.train(10))


@pytest.mark.parametrize("output", [LinearFunction(-1), LinearFunction(0, ((0, 1),))])
def test_load_rejects_a_rule_whose_action_is_not_in_the_space(output, tmp_path):
    save_with_first_rule(msgspec.to_builtins(Rule(action=(output,))), tmp_path / "agent")
    with pytest.raises(ModelFileError, match="the action of rule 1"):
        xk.load(tmp_path / "agent")


def test_load_rejects_a_predicate_whose_feature_has_no_weight(tmp_path):
    rule = Rule((Predicate(0, weights=((0, 2),)),), action=(LinearFunction(0),))
    stored_rule = msgspec.to_builtins(rule)
    stored_rule["predicates"][0]["feature"] = 9
    save_with_first_rule(stored_rule, tmp_path / "agent")
    with pytest.raises(ModelFileError, match=r"is damaged: .*rules\[0\]\.predicates\[0\]"):
        xk.load(tmp_path / "agent")


@pytest.mark.parametrize(("field", "value"), [("steps", -1), ("steps", 0), ("episodes", 10**6)])
def test_load_rejects_inconsistent_counters(field, value, tmp_path):
    path = tmp_path / "agent"
    xk.save(xk.Agent(make_corridor(), random_state=0).train(5), path)
    document = json.loads(path.read_text())
    document["model"][field] = value
    path.write_text(json.dumps(document))
    with pytest.raises(ModelFileError, match=field):
        xk.load(path)
