"""Small populations with specified classifiers, for calling the engine's kernels as Python."""

import numpy as np

import xcskit as xk
from xcskit._jit.arrays import make_slot_array
from xcskit._jit.bitset import make_bitset, set_bit
from xcskit.lcs.config import Task
from xcskit.lcs.engine.matching import form_action_set, form_match_set

BINARY_TASK = Task(inputs=3, binary=True, action_count=2)
CONTINUOUS_TASK = Task(inputs=3, binary=True, action_dim=1)
TERNARY_SYSTEM = xk.System(
    condition=xk.Ternary(), action=xk.Discrete(), settings=xk.Settings(population_size=20)
)


def make_learner(task=BINARY_TASK, **changes):
    """Return an empty ternary learner, with `changes` to its parts and settings."""
    return TERNARY_SYSTEM.replace(**changes).build(task, random_state=0)


def parse_bits(text):
    return np.array([int(bit) for bit in text], np.float32)


def set_ternary_condition(conditions, slot, text):
    for position, symbol in enumerate(text):
        set_bit(conditions.specified_masks[slot], position, symbol != "#")
        set_bit(conditions.one_masks[slot], position, symbol == "1")
    conditions.insert(slot)


def add_classifier(
    learner, condition, action, prediction=0.0, *, fitness=0.1, numerosity=1, **stats
):
    """Insert a classifier with a ternary `condition` and a constant `action`; return its slot."""
    population = learner.population
    slot = population.find_free_slot(0)
    set_ternary_condition(learner.genome.condition, slot, condition)
    if isinstance(action, float):
        learner.genome.action.weights[slot, 0] = action
    else:
        learner.genome.action.actions[slot] = action
    learner.prediction.means[slot] = prediction
    population.add_classifier(slot, fitness, 0.0, 1.0)
    population.add_numerosity(slot, numerosity - 1)
    for name, value in stats.items():
        population.stats[name][slot] = value
    return slot


def set_observation(learner, bits):
    learner.step.x[: len(bits)] = parse_bits(bits)
    learner.step.sizes.x = len(bits)


def form_sets(learner, bits, action=0):
    """Form the match set for the observation `bits`, and the action set for `action`."""
    set_observation(learner, bits)
    form_match_set(learner)
    learner.step.action[0] = action
    form_action_set(learner)


def get_match_set(step):
    return step.match_set[: step.sizes.match_set].tolist()


def get_action_set(step):
    return step.action_set[: step.sizes.action_set].tolist()


def get_numerosities(learner):
    """Return the numerosity of each classifier, keyed by its text."""
    population = learner.population
    return {
        learner.genome.describe(slot): int(population.stats["numerosity"][slot])
        for slot in population.get_live_slots()
    }


def make_slot_bitset(slots, capacity):
    bitset = make_bitset(capacity)
    for slot in slots:
        set_bit(bitset, slot, True)
    return bitset


def list_matching_slots(conditions, x, live_slots, capacity):
    """Return the result of `conditions.match` as a list."""
    slots = make_slot_array(capacity + 1)
    return slots[: conditions.match(x, make_slot_bitset(live_slots, capacity), slots)].tolist()


def sample_actions(learner, count, *, explore):
    """Return the first element of `count` actions selected from the current match set."""
    actions = []
    for _ in range(count):
        learner.policy.evaluate(learner)
        learner.policy.choose(learner, explore)
        actions.append(learner.step.action[0].item())
    return actions
