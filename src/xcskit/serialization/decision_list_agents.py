"""The stored form of an agent whose policy is a decision list.

It includes the planner's data, so that training can resume.
"""

from collections.abc import Iterable

import msgspec

from xcskit._utils.model_types import ModelType
from xcskit.dsl.primitives.base import Primitive
from xcskit.rl.base import Agent
from xcskit.rl.decision_list.config import DecisionListConfig
from xcskit.rl.decision_list.learner import DecisionListState
from xcskit.rl.spaces import GymEnv
from xcskit.rules.rule_set import RuleSet
from xcskit.serialization.agents import StoredAgent, dump_shared_fields, restore_agent
from xcskit.serialization.lcs import StoredArray, dump_arrays, restore_arrays


class _StoredDecisionListAgent(StoredAgent):
    config: DecisionListConfig
    rules: RuleSet | None
    arrays: dict[str, StoredArray]


def dump_model(agent: Agent) -> _StoredDecisionListAgent:
    """Implement `ModelCodec.dump_model`."""
    state = agent.__getstate__()
    learner_state = state.learner_state
    assert isinstance(learner_state, DecisionListState)
    return _StoredDecisionListAgent(
        **dump_shared_fields(state),
        config=learner_state.config,
        rules=learner_state.rules,
        arrays=dump_arrays(learner_state.arrays),
    )


def get_primitives(agent: Agent) -> Iterable[Primitive]:
    """Return no primitives, because a decision list calls none."""
    return ()


def restore_model(
    model_type: ModelType, raw: msgspec.Raw, *, primitives: Iterable[Primitive], env: GymEnv | None
) -> Agent:
    """Implement `ModelCodec.restore_model`."""
    stored = msgspec.json.decode(raw, type=_StoredDecisionListAgent)
    learner_state = DecisionListState(stored.config, stored.rules, restore_arrays(stored.arrays))
    return restore_agent(stored, learner_state, env)
