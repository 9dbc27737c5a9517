"""Selects the implementation of a rule set."""

from xcskit.rules.additive import AdditiveModel
from xcskit.rules.base import RuleModel
from xcskit.rules.data import RuleSetData
from xcskit.rules.decision_list import DecisionList


def make_rule_model(data: RuleSetData) -> RuleModel:
    """Return `data` as a decision list if its `first_match` is set, or as an additive model."""
    return DecisionList(data) if data.first_match else AdditiveModel(data)
