"""The interface for user-defined conditions, actions, predictions and policies."""

from xcskit._jit import component, kernel
from xcskit._jit.arrays import copy_into, fill, same
from xcskit._jit.random import below, normal, uniform
from xcskit._utils.typing import Array
from xcskit._utils.validation import require_within
from xcskit.experiments.component_checks import check_part
from xcskit.lcs.component_config import Part
from xcskit.lcs.config import Task
from xcskit.lcs.engine.learner import Learner, Policy
from xcskit.lcs.protocols import ANY_ACTION, NO_ACTION, Action, Condition, Prediction
from xcskit.lcs.step import Step

__all__ = [
    "ANY_ACTION",
    "NO_ACTION",
    "Action",
    "Array",
    "Condition",
    "Learner",
    "Part",
    "Policy",
    "Prediction",
    "Step",
    "Task",
    "below",
    "check_part",
    "component",
    "copy_into",
    "fill",
    "kernel",
    "normal",
    "require_within",
    "same",
    "uniform",
]
