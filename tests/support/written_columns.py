"""Columns as people write them, and rules whose prediction reveals each cell's converted value."""

import numpy as np
import pandas as pd

from xcskit.rules.rule_set import RuleSet
from xcskit.rules.terms import Predicate, Rule, ShapeFunction
from xcskit.schema.table import TypedTable

# Each cell occurs several times in training.
CATEGORY_COLUMNS = {
    "whitespace": ["San  Jose", "El\xa0Paso", " Reno\t", "Las\u2003Vegas", "Waco", "NA", None],
    "boolean_among_words": ["true", "FALSE", "maybe"],
    "letter_case": ["BB", "Bb", "bb", "b", "B"],
    "accents": ["Zu\u0308rich", "Évry", "Straße", "O'Hare", "a\\b"],
    "rare_variants": ["open"] * 9 + ["shut"] * 9,
    "text_markers": ["'0110", '="0111"', "x"],
    "colliding_codes": ["2.1", "2.10", "3.1", "n2"],
    "yes_no": ["yes", "no", "?", None],
    "rare_yes": ["no"] * 9,
    "booleans": [True, False],
}
NUMBER_COLUMNS = {
    "floats": [0.1 + 0.2, 0.3, -7.5, 1e-7, np.nan],
    "markers": ["12", "3.25", "?", "-", "", "#DIV/0!", "1e3"],
    "percentages": ["7%", "57%", "12.5 %", "-3%", "0.2"],
    "dollars": ["$1,250.50", "($3.10)", "$12", "?", "-$4,000,000"],
    "decimal_comma": ["3,5", "12,25", "7"],
    "spaced_thousands": ["1 200", "13\xa0500", "\u22125", "2'000"],
    "units": [f"{number} kg" for number in range(1, 10)],
    "currency_prefix": ["R$ 1.234,50", "R$ 7,25", "R$ -3,00"],
}
DATE_COLUMNS = {
    "times": ["8:05", "10:15", "23:59:59.25", "12:10 am", "12:10 PM", "1:30 p.m.", "-"],
    "iso": ["2023-07-09T06:00:00", "2023-07-09 7:30", "2023-07-09", "2000-02-29", "1900-03-01"],
    "zones": ["2023-07-09T06:00Z", "2023-07-09 09:30+05:30", "2023-07-08 23:00 -0800", "n/a"],
    "short_zones": ["2023-07-09 06:00:01.000001+02", "2023-07-09 06:00 GMT-3"],
    "fractional_zones": ["2023-07-09 06:00 UTC+5:30", "2023-07-09 06:00 UTC-3:30"],
    "day_first": ["13/1/2023", "2/11/2023 4:05 pm", "1/2/2023", "28/02/1969"],
    "two_digit_years": ["12-31-98", "1-15-03", "1-12-03"],
    "month_names": ["Aug 5, 2023", "Oct 15, 2022", "Sep 30, 2021"],
    "weekdays": ["Sat, 8 Jul 2023 10:00:00 GMT", "Mon, 10 Jul 2023 09:00:00 +0200"],
    "months": ["2023-07", "2022-12"],
}
COLUMNS = CATEGORY_COLUMNS | NUMBER_COLUMNS | DATE_COLUMNS
# SQL refuses these, at least in the portable dialect.
COLUMNS_BEYOND_SQL = {
    "trailing_minus": ["12-", "7", "3.25-"],
    "ledger": [f"{number}.50 {'CR' if number % 2 else 'DR'}" for number in range(10)],
    "durations": ["3 days", "0 days 06:00:00", "-1 days +12:00:00"],
    "four_letter_weekdays": ["Tues, 4 Jul 2023", "Thur, 6 Jul 2023"],
}
_RARE_CELLS = {"rare_yes": ["yes"], "rare_variants": ["OPEN", "shut."], "colliding_codes": ["3.10"]}


def make_written_table(name):
    """Return a frame whose column "x" has the cells of an entry of this module's dictionaries."""
    cells = (COLUMNS | COLUMNS_BEYOND_SQL)[name]
    return pd.DataFrame({"x": cells * 3 + _RARE_CELLS.get(name, [])})


def make_revealing_rules(table):
    """Return rules, typed by `table`, whose sum changes if any cell is converted differently."""
    typed_table = TypedTable.from_columns(dict(table.items()))
    rng = np.random.default_rng(0)
    rules = []
    for index, (feature, values) in enumerate(zip(typed_table.features, typed_table.columns)):
        predicates = [Predicate(index, categories=(), matches_missing=True)]
        if feature.value_type == "text":
            predicates += [Predicate(index, categories=(name,)) for name in feature.categories]
        elif feature.value_type != "empty":
            knots = np.unique(values[np.isfinite(values)]).tolist()
            bounds = [*knots, *np.nextafter(knots, -np.inf).tolist()]
            predicates += [Predicate(index, upper_bound=bound) for bound in bounds]
            shape = ShapeFunction(index, (0.25, 1.0), (knots[0] - 1, knots[-1] + 1))
            rules.append(Rule(shapes=(shape,)))
        rules += [Rule((predicate,), coefficient=rng.uniform(1, 2)) for predicate in predicates]
    rule_set = RuleSet(typed_table.features, ("y",), False, (0.0,), tuple(rules), True)
    return rule_set.without_unused()
