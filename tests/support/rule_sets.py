"""Handwritten rule sets that use every type of predicate and shape, and rows to apply them to."""

from pathlib import Path

import numpy as np
import pandas as pd
from msgspec.structs import astuple

from xcskit.rules.parser import parse_rule_set
from xcskit.rules.rule_set import RuleSet
from xcskit.schema.feature import Feature

SAVED_MODEL_DIRECTORY = Path(__file__).parents[1] / "serialization" / "format2"

ADDITIVE_TEXTS = {
    "regressor": """\
11 terms for cost. Add up those that apply.
Start: 10, kept from 8 to 17
  1. if age > 60 and smoker then +2  [1,200 rows; held-out effect +1.5 +/- 0.25]
  2. if 30 < age <= 50 and not treated then -1.5  [1 row]
  3. if town in {Leeds, 'New York'} and (dose > 3 or missing) then +0.75
  4. if town != York and town is known then +0.125
  5. if dose is missing then -3
  6. if 2*dose - age <= -40 and not smoker then +1; shape of age: +0 at 20, +4 at 80
  7. shape of dose: -1 at 0, +0 at 2, +3 at 5, +0.5 if missing
  8. shape of town: +1 for {Leeds, York}, -2 for {'New York'}, +0.25 if missing
  9. if visit > 2024-06-01 and hour <= 12:00:00 then -0.5
 10. if ward not in {1, 3} and treated then +4
 11. if smoker in {yes, no} and age >= 50 then -2""",
    "multiple_targets": """\
2 terms for cost, days. Add up those that apply.
Start: cost 10, kept from 0 to 11; days 3, kept from 2 to 9
  1. if age > 60 then cost: +2
  2. days: shape of dose: -2 at 0, +2 at 5""",
    "binary_classifier": """\
2 terms for ill. Add up those that apply, for the log-odds of yes (base rate 28.1%) against no.
Start: -1
  1. if age > 60 then +2  [40 rows; held-out effect +29.4% +/- 5.1%]
  2. if smoker then -0.5""",
    "multiclass_classifier": """\
2 terms for risk. Add up those that apply; the highest total wins. They are right on every row.
Start: low +0.5; 'very high' +0; -1 +0
  1. if age > 60 then 'very high': +2
  2. if smoker then -1: +2""",
}

DISCRETE_POLICY_TEXT = """\
3 rules for action. The first that matches acts.
Inputs: x, y
Actions: action in 0..2
  1. if x - 2*y > 0 then action = 2
  2. if y in {1, 3} then action = 0
  3. otherwise action = 1"""

CONTINUOUS_POLICY_TEXT = """\
2 rules for u, kept from -1 to 1; v, kept from 0 to 2. The first that matches acts.
Inputs: x, y
  1. if -1 < x <= 2 then u = -x + 0.5; v = 0.5*y
  2. otherwise u = 0; v = x"""

OBSERVATIONS = [[float(x), float(y)] for x in range(-2, 5) for y in range(-1, 4)]


def make_patient_table(row_count=60):
    """Return a frame with a column of each type, and missing values in "dose" and "town"."""
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "age": rng.choice([10, 20, 30, 45, 50, 60, 61, 80, 95], row_count),
            "smoker": rng.choice(["yes", "no"], row_count),
            "treated": rng.integers(2, size=row_count),
            "town": rng.choice(["Leeds", "York", "New York", "Ely", None], row_count),
            "dose": rng.choice([-1, 0, 1.5, 2, 3, 4.5, 7, np.nan], row_count),
            "visit": rng.choice(["2024-05-31", "2024-06-01", "2024-06-02"], row_count),
            "hour": rng.choice(["09:30:00", "12:00:00", "17:45:00"], row_count),
            "ward": rng.integers(1, 5, row_count),
        }
    )


def parse_patient_rules(text):
    """Parse `text` with the column types of the patient table. The default target is "cost".

    Unlike `RuleSet.parse`, it keeps the statistics in a `text` without a header.
    """
    features = tuple(
        Feature.from_column(name, column)[0] for name, column in make_patient_table().items()
    )
    template = RuleSet(features, ("cost",), False, (0.0,), (), has_feature_names=True)
    return RuleSet(*astuple(parse_rule_set(text, template)))


def make_additive_rules(name):
    """Return the rule set of an entry of ADDITIVE_TEXTS."""
    return parse_patient_rules(ADDITIVE_TEXTS[name])
