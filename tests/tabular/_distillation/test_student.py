import numpy as np
import pytest
from support.tabular import (
    DEFAULT_PARAMS,
    draw_codes,
    draw_noise,
    make_binned,
    make_context,
    make_data,
    make_sample,
    make_table,
)

from xcskit.tabular._conditions import make_predicate
from xcskit.tabular._distillation.stacking import stack_models
from xcskit.tabular._distillation.student import distill_teacher, make_selection_params
from xcskit.tabular._distillation.teacher import Teacher
from xcskit.tabular._interactions import Interactions

CODES = draw_codes(3, 120, 4)
TABLE = make_table(a=CODES[0], b=CODES[1], c=CODES[2])
NO_INTERACTIONS = Interactions(CODES % 3, [], [], 3, 3)
CONJUNCTION = tuple(make_predicate(column, 4, [2, 3]) for column in range(2))
IS_INSIDE = (CODES[:2] > 1).all(axis=0)


def make_teacher_model(sample, scores=None):
    """Return a model of `scores`; by default, of log-odds that predict every class."""
    if scores is None:
        scores = 6 * sample.loss.targets - 3
    return stack_models(sample, [np.array([scores] * 3)])


def distill_targets(targets, columns=(0, 1, 2), scores=None, **options):
    binned = make_binned(CODES, targets, bin_count=4, min_support=5)
    model = make_teacher_model(binned.sample, scores)
    teacher = Teacher(model, np.array(columns), np.ones(3), tree_paths=[CONJUNCTION])
    template = make_data(TABLE, targets).template
    return distill_teacher(teacher, binned, NO_INTERACTIONS, (), template, make_context(**options))


def test_linear_effect_becomes_one_shape():
    scores = CODES[1:2] - 1.5
    (term,) = distill_targets(scores[0] + draw_noise(120), scores=scores, max_rules=1).terms
    assert term.predicates == ()
    assert [(shape.feature, shape.knots) for shape in term.shapes] == [(1, (0, 3))]


def test_tree_path_becomes_a_rule_for_the_second_class():
    (term,) = distill_targets(IS_INSIDE).terms
    assert [predicate.lower_bound for predicate in term.predicates] == [1.5, 1.5]
    assert term.output == 1


def test_terms_use_only_the_columns_of_the_teacher():
    terms = distill_targets(CODES.sum(axis=0) > 4, columns=[2], max_rules=2).terms
    assert set().union(*(term.features for term in terms)) == {2}


def test_interrupt_keeps_the_terms_of_the_finished_rounds():
    calls = []

    def interrupt_second_round(stage, fraction):
        calls.append(stage)
        if len(calls) == 2:
            raise KeyboardInterrupt

    terms, interrupt = distill_targets(IS_INSIDE, report_progress=interrupt_second_round)
    assert isinstance(interrupt, KeyboardInterrupt)
    assert terms[0].features == {0, 1}


@pytest.mark.parametrize(
    ("class_count", "max_rules", "expected"),
    [(3, None, (25, 104)), (5, None, (41, 128)), (60, None, (400, 400)), (5, 7, (7, 7))],
)
def test_term_limits_grow_with_the_outputs(class_count, max_rules, expected):
    model = make_teacher_model(make_sample(np.tile(np.eye(class_count, dtype=bool), 2)))
    params = make_selection_params(DEFAULT_PARAMS.replace(max_rules=max_rules), model)
    assert (params.soft_max_terms, params.max_terms) == expected


def test_complexity_penalty_is_proportional_to_rule_cost():
    model = make_teacher_model(make_sample(IS_INSIDE))
    params = make_selection_params(DEFAULT_PARAMS.replace(rule_cost=10.0), model)
    assert params.complexity_penalty == pytest.approx(0.6)
