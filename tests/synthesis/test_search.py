import pytest
from support.synthesis import format_rules, get_primitives, label_inputs, make_state

from xcskit.synthesis.budget import BudgetExhausted, StepBudget
from xcskit.synthesis.search import Search, find_approximate_solutions

PRIMITIVES = get_primitives("multiply")
DOUBLED_PAIRS = label_inputs(lambda n: 2 * n, range(12))
NOISY_PAIRS = label_inputs(lambda n: 999 if n in (13, 29) else n, range(40))


def format_candidates(candidates):
    return [format_rules(candidate.function.rules) for candidate in candidates]


def test_iter_candidates_reports_each_size_up_to_max_size():
    sizes = []
    search = Search(make_state(DOUBLED_PAIRS, PRIMITIVES), sizes.append)
    assert list(search.iter_candidates(2)) == []
    assert sizes == [1, 2]


def test_iter_candidates_resumes_after_the_last_candidate():
    expected = format_candidates(Search(make_state(DOUBLED_PAIRS, PRIMITIVES)).iter_candidates(4))
    search = Search(make_state(DOUBLED_PAIRS, PRIMITIVES))
    first = next(search.iter_candidates())
    assert search.size == 3
    assert len(expected) > 1
    assert format_candidates([first, *search.iter_candidates(4)]) == expected


def test_iter_candidates_raises_when_the_budget_is_exhausted():
    state = make_state(DOUBLED_PAIRS, PRIMITIVES, budget=StepBudget(max_seconds=-1))
    with pytest.raises(BudgetExhausted):
        next(Search(state).iter_candidates())


def test_noisy_search_yields_the_shortest_description_after_a_lookahead():
    search = Search(make_state(NOISY_PAIRS, [], noise=0.1))
    assert format_candidates([next(search.iter_candidates())]) == ["n"]
    assert search.size == 5


def test_noisy_search_yields_its_best_candidate_before_a_timeout():
    budget = StepBudget()

    def expire_at_size_3(size):
        if size == 3:
            budget.max_seconds = -1

    state = make_state(NOISY_PAIRS, [], noise=0.1, budget=budget)
    candidates = Search(state, expire_at_size_3).iter_candidates()
    assert format_candidates([next(candidates)]) == ["n"]
    with pytest.raises(BudgetExhausted):
        next(candidates)


def test_approximate_solutions_tolerate_wrong_labels_without_charging_the_budget():
    state = make_state(NOISY_PAIRS, [])
    functions = find_approximate_solutions(state)
    assert format_rules(functions[0].rules) == "n"
    assert state.budget.step_count == 0


def test_search_for_approximations_keeps_to_the_timeout():
    state = make_state(label_inputs(lambda n: n * n, range(100)), PRIMITIVES)
    assert find_approximate_solutions(state, max_seconds=0) == []
    assert find_approximate_solutions(state) != []
