"""Upgrades format 2 to format 3, in place."""

from xcskit._utils.model_types import ModelType
from xcskit.serialization.migrations.format2.agents import (
    migrate_decision_list_agent,
    migrate_lcs_agent,
)
from xcskit.serialization.migrations.format2.functions import migrate_toolbox
from xcskit.serialization.migrations.format2.tabular import (
    migrate_approximator,
    migrate_rule_ensemble,
)
from xcskit.serialization.migrations.json_objects import Migration

MIGRATIONS: dict[ModelType, Migration] = {
    ModelType.TOOLBOX: migrate_toolbox,
    ModelType.FUNCTION: migrate_toolbox,
    ModelType.LCS_AGENT: migrate_lcs_agent,
    ModelType.DECISION_LIST_AGENT: migrate_decision_list_agent,
    ModelType.CLASSIFIER: migrate_rule_ensemble,
    ModelType.REGRESSOR: migrate_rule_ensemble,
    ModelType.APPROXIMATOR: migrate_approximator,
}
