"""Rule sets: the additive models of the estimators, and the decision lists of agents.

This package imports neither Numba nor scikit-learn, so a rule set predicts without them.
"""

lazy from xcskit.rules.rule_set import RuleSet

__all__ = ["RuleSet"]
