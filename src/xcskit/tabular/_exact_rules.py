"""Turning an exact cover into an additive rule set that is verified on every training row."""

import itertools
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from xcskit._utils.typing import IntArray
from xcskit.rules.rule_set import RuleSet
from xcskit.rules.terms import Rule
from xcskit.tabular._binning import BinMapper, BinnedSample
from xcskit.tabular._conditions import Condition
from xcskit.tabular._exact_cover import CoverRule, find_exact_cover
from xcskit.tabular._params import FitContext
from xcskit.tabular._sampling import Sample
from xcskit.tabular._screening import Screening
from xcskit.tabular._term_statistics import add_statistics
from xcskit.tabular._terms import make_predicates
from xcskit.tabular._training_data import TrainingData


def fit_exact_rules(
    data: TrainingData,
    binned: BinnedSample,
    screening: Screening,
    evolved_conditions: Sequence[Condition],
    context: FitContext,
) -> RuleSet | None:
    """Return a finished rule set that classifies all of `data` correctly, or None.

    If a row outside the search refutes the first cover, the search is repeated with the holdout
    rows. The terms then have no holdout effects. The other arguments are as for `find_exact_cover`.
    """
    sample = binned.sample
    attempts: list[tuple[IntArray, Sample | None]] = [
        (np.flatnonzero(sample.is_search_row), sample)
    ]
    if len(sample.holdout_rows):
        attempts.append((np.arange(len(sample.rows)), None))
    for rows, holdout_sample in attempts:
        cover = find_exact_cover(binned, screening, evolved_conditions, rows, context)
        if not cover:
            return None
        rule_set = convert_cover(cover, binned.mappers, data)
        predictions = rule_set.scores(data.columns, data.row_count).argmax(axis=1)
        if (predictions == data.targets).all():
            return add_statistics(rule_set, data, holdout_sample)
    return None


def convert_cover(
    cover: Sequence[CoverRule], mappers: Sequence[BinMapper], data: TrainingData
) -> RuleSet:
    """Convert the decision list `cover` to additive rules that predict the same classes.

    A rule's coefficient exceeds the scores of all the rules that it takes precedence over, by the
    log-odds of Laplace's rule of succession.
    """
    template = data.template
    columns = data.columns
    class_sizes = np.bincount(data.targets, minlength=len(template.outputs))
    default_class = max(set(np.flatnonzero(class_sizes).tolist()) - {rule.label for rule in cover})
    intercepts = np.zeros(len(class_sizes))
    intercepts[default_class] = round(np.log(class_sizes[default_class] + 1), 2)

    rules = []
    max_scores = np.full(data.row_count, intercepts[default_class])
    for label, class_rules in itertools.groupby(reversed(cover), lambda rule: rule.label):
        class_scores = np.zeros(data.row_count)
        for condition, _ in class_rules:
            predicates = make_predicates(condition, mappers, template.features)
            match_mask = Rule(predicates).matches(columns, data.row_count)
            margin = np.log(match_mask.sum() + 1)
            coefficient = round(float(max_scores[match_mask].max() + margin), 2)
            class_scores += coefficient * match_mask
            if template.signed and label == 0:  # of two classes, only the second has a score
                rules.append(Rule(predicates, 1, -coefficient))
            else:
                rules.append(Rule(predicates, label, coefficient))
        max_scores = np.maximum(max_scores, class_scores)
    if template.signed:
        intercepts = intercepts - intercepts[0]
    return replace(template, base=tuple(intercepts.tolist()), rules=tuple(rules), is_exact=True)
