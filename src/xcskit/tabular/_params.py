"""The validated hyperparameters of a rule ensemble, and the context of one fit."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from xcskit.lcs.config import MAX_POPULATION, BaseConfig
from xcskit.tabular._constraints import FeatureConstraints

MAX_RULES = 2000
MAX_TRIALS = 1_000_000_000

type ProgressCallback = Callable[[str, float], object]  # takes a stage and its completed fraction


class EstimatorParams(BaseConfig, frozen=True, kw_only=True):
    """The scalar parameters of `XCSClassifier`. None selects a default from the table's shape."""

    max_rules: Annotated[int, Meta(ge=1, le=MAX_RULES)] | None
    max_tests: Annotated[int, Meta(ge=1, le=10)] | None
    min_support: Annotated[int, Meta(ge=1)] | None
    rule_cost: Annotated[float, Meta(ge=0, le=1000)]
    population_size: Annotated[int, Meta(ge=2, le=MAX_POPULATION)] | None
    max_trials: Annotated[int, Meta(ge=0, le=MAX_TRIALS)] | None
    early_stopping: bool


def discard_progress(stage: str, fraction: float) -> None:
    """A progress callback that does nothing."""


@dataclass(frozen=True)
class FitContext:
    """What every stage of one fit receives besides its data."""

    params: EstimatorParams
    constraints: FeatureConstraints
    rng: np.random.Generator
    report_progress: ProgressCallback = discard_progress
