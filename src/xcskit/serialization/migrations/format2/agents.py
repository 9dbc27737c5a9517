"""Upgrades the agents of format 2."""

from xcskit.serialization.migrations.format2.functions import migrate_toolbox
from xcskit.serialization.migrations.format2.lcs import migrate_system
from xcskit.serialization.migrations.format2.rules import migrate_rule_set
from xcskit.serialization.migrations.json_objects import JsonObject, rename_keys

_SPACE_KEYS = {"observations": "observation_spec", "actions": "action_spec"}
_COMPONENT_KEYS = {"codec": "normalizer", "champion": "checkpoint"}
_NORMALIZER_KEYS = {"squashed": "is_squashed", "largest_reward": "reward_scale"}
_CONFIG_KEYS = {"names": "input_names", "horizon": "time_limit"}
_PLANNER_KEYS = {
    "advice": "expert_actions",
    "counts": "counters",
    # The tabular planner.
    "moves": "transitions",
    "sums": "transition_sums",
    "starts": "start_counts",
    "plan": "optimistic_q_values",
    # The model-based planner.
    "steps": "transitions",
    "sizes": "rule_counts",
    "trying": "candidate_ids",
}


def migrate_lcs_agent(agent: JsonObject) -> None:
    """Rename the keys of an agent whose policy is a population."""
    _migrate_spaces(agent)
    components = agent["arrays"]
    rename_keys(components, _COMPONENT_KEYS)
    rename_keys(components["normalizer"], _NORMALIZER_KEYS)
    learner_arrays = [components[name] for name in ("learner", "checkpoint") if name in components]
    migrate_system(agent["system"], *learner_arrays)
    migrate_toolbox(agent["toolbox"])


def migrate_decision_list_agent(agent: JsonObject) -> None:
    """Rename the keys of an agent whose policy is a decision list."""
    _migrate_spaces(agent)
    rename_keys(agent, {"options": "config"})
    rename_keys(agent["config"], _CONFIG_KEYS)
    rename_keys(agent["arrays"], _PLANNER_KEYS)
    if agent["rules"] is not None:
        migrate_rule_set(agent["rules"])


def _migrate_spaces(agent: JsonObject) -> None:
    rename_keys(agent, _SPACE_KEYS)
    for key in _SPACE_KEYS.values():
        rename_keys(agent[key], {"discrete": "is_discrete"})
