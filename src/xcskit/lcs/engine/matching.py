"""Formation of the match set [M] and the action set [A], and covering."""

from xcskit._jit import kernel, shared_kernel
from xcskit.lcs.engine.learner import Learner
from xcskit.lcs.protocols import NO_ACTION

_INITIAL_ACTION_SET_SIZE = 1.0


@kernel
def form_match_set(learner: Learner) -> None:
    """Fill `step.match_set` and `advocated_actions` for the observation `step.x`."""
    _fill_match_set(learner, False)


@kernel
def form_fallback_match_set(learner: Learner) -> None:
    """Like `form_match_set`, but include every classifier that has an action, matching or not."""
    _fill_match_set(learner, True)


@shared_kernel
def _fill_match_set(learner: Learner, ignore_conditions: bool) -> None:
    step = learner.step
    step.sizes.match_set = learner.genome.match(
        step, learner.population.alive, learner.advocated_actions, ignore_conditions, learner.rng
    )


@kernel
def cover_missing_actions(learner: Learner) -> None:
    """Add matching classifiers until the policy reports no missing action, or no slot is free."""
    step = learner.step
    settings = learner.settings
    population = learner.population
    x = step.x[: step.sizes.x]
    capacity = len(population.stats)
    for _ in range(capacity - population.totals.numerosity):
        missing_action = learner.policy.missing(learner)
        if missing_action == NO_ACTION:
            return
        slot = population.find_free_slot(0)
        index = step.sizes.match_set
        advocated_action = learner.advocated_actions[index]
        if not learner.genome.cover(slot, x, missing_action, advocated_action, learner.rng):
            return
        learner.genome.insert(slot)
        learner.prediction.reset(slot)
        population.add_classifier(
            slot, settings.initial_fitness, settings.initial_error, _INITIAL_ACTION_SET_SIZE
        )
        step.match_set[index] = slot
        step.sizes.match_set += 1


@kernel
def form_action_set(learner: Learner) -> None:
    """Fill `step.action_set` with the classifiers of the match set that advocate `step.action`."""
    step = learner.step
    size = 0
    for index in range(step.sizes.match_set):
        step.action_set[size] = step.match_set[index]
        size += learner.policy.agrees(learner.advocated_actions[index], step.action)
    step.sizes.action_set = size
    learner.population.mark_up_to_date(step)
