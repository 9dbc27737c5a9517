"""`check_part`, which tests that a component satisfies the protocol of its role."""

import contextlib
import pickle
import reprlib
from typing import cast

import gymnasium
import numpy as np

from xcskit._jit import CompileError
from xcskit._jit.arrays import make_slot_array
from xcskit._jit.bitset import make_bitset, set_bit
from xcskit._jit.random import make_rng_state
from xcskit._utils.typing import Array, FloatArray, RngState
from xcskit.lcs.component_config import Part
from xcskit.lcs.config import Task
from xcskit.lcs.engine.state import get_saved_arrays, is_component
from xcskit.lcs.presets import PRESETS
from xcskit.lcs.protocols import (
    ANY_ACTION,
    Action,
    Condition,
    GeneticOperators,
    Genome,
    Prediction,
    Serializable,
)
from xcskit.lcs.step import Step
from xcskit.rl.base import Agent

_ROLES = ("condition", "action", "network", "prediction", "policy", "screen")
# A part is tested in the first of these presets and environments that it supports.
_TEST_SETUPS = (
    ("xcs", "xcskit/Multiplexer-v0"),
    ("xcsf", "xcskit/GridWorld-v0"),
    ("xcsfca", "xcskit/Frog-v0"),
    ("dgp", "xcskit/Multiplexer-v0"),
    ("fuzzy-dgp", "xcskit/Frog-v0"),
)
_POPULATION_SIZE = 200
_EPISODE_COUNT = 20
_SLOT_COUNT = 12
_GENERATION_COUNT = 50
_UPDATE_COUNT = 200
_LEARNING_RATE = 0.2
_PAYOFF = 0.7
_PAYOFF_TOLERANCE = 0.01


def check_part(part: Part, *, compiled: bool = True) -> None:
    """Test that the component of a user-defined part satisfies the protocol of its role.

    Its methods first run as Python, where an invalid index raises instead of corrupting memory.

    Args:
        part: A condition, action, network, prediction or policy.
        compiled: Whether to test also that the component learns in the compiled loop, and that a
            pickled copy continues identically.

    Raises:
        AssertionError: If a requirement is violated. The message states the requirement.
    """
    agent = _make_test_agent(part)
    _check_in_python(part, agent.normalizer.make_task())
    if compiled:
        _check_compilation(agent)
        _check_resumption(agent)


def _assert_requirement(is_satisfied: object, requirement: str) -> None:
    """Like an `assert` statement, but not disabled by `python -O`."""
    if not is_satisfied:
        raise AssertionError(requirement)


def _make_test_agent(part: Part) -> Agent:
    """Return an agent of the first preset and environment that `part` supports."""
    if not isinstance(part, Part) or part.role not in _ROLES:
        raise AssertionError(
            f"`part` must be an instance of a subclass of Part whose role is one of {_ROLES}; "
            f"got {reprlib.repr(part)}"
        )
    for preset_name, env_id in _TEST_SETUPS:
        with contextlib.suppress(ValueError):  # the part does not support this task
            changes = {part.role: part, "population_size": _POPULATION_SIZE}
            system = PRESETS[preset_name].replace(**changes)
            return Agent(gymnasium.make(env_id), system, 0)
    raise AssertionError(
        "build() must support binary or real-valued inputs with discrete or continuous actions; "
        "it raised ValueError for every task"
    )


def _check_in_python(part: Part, task: Task) -> None:
    """Call the methods of a newly built component directly, on random inputs."""
    component = part.build(task, _SLOT_COUNT)
    if not is_component(component):
        raise AssertionError(
            "build() must return a NamedTuple that is decorated with @component; "
            f"got {type(component).__name__}"
        )
    for name, value in component._asdict().items():
        _assert_requirement(
            not isinstance(value, list | dict | set),
            f"the field {name!r} must be an array or a scalar; got {type(value).__name__}",
        )
    inputs = np.random.default_rng(0).random((_SLOT_COUNT, task.inputs), np.float32)
    if task.binary:
        inputs = inputs.round()
    action = Step.make_empty(task, _SLOT_COUNT).action
    rng = make_rng_state(0)

    if part.role == "prediction":
        _check_prediction(cast(Prediction, component), inputs[0], action)
    elif part.role in ("condition", "action", "network"):
        genes = cast(GeneticOperators, component)
        for slot, x in enumerate(inputs):
            _cover_slot(genes, part.role, slot, x, action, rng)
            genes.insert(slot)
        if part.role == "condition":
            _check_condition(cast(Condition, component), inputs)
        _check_genetic_operators(genes, inputs[0], rng)
    cast(Serializable, component).check(np.arange(_SLOT_COUNT))


def _cover_slot(
    genes: GeneticOperators, role: str, slot: int, x: FloatArray, action: Array, rng: RngState
) -> None:
    match role:
        case "condition":
            cast(Condition, genes).cover(slot, x, rng)
        case "action":
            cast(Action, genes).cover(slot, x, ANY_ACTION, rng)
        case "network":
            cast(Genome, genes).cover(slot, x, ANY_ACTION, action, rng)


def _check_condition(condition: Condition, inputs: FloatArray) -> None:
    """Check matching and subsumption, where slot i was created to cover `inputs[i]`."""
    is_match = np.array(
        [[bool(condition.matches(slot, x)) for x in inputs] for slot in range(_SLOT_COUNT)]
    )
    _assert_requirement(
        is_match.diagonal().all(), "cover() must make a condition that matches its input"
    )

    live_slots = range(0, _SLOT_COUNT, 2)
    alive = make_bitset(_SLOT_COUNT)
    for slot in live_slots:
        set_bit(alive, slot, True)
    match_set = make_slot_array(_SLOT_COUNT)
    for input_index, x in enumerate(inputs):
        actual_slots = match_set[: condition.match(x, alive, match_set)].tolist()
        expected_slots = [slot for slot in live_slots if is_match[slot, input_index]]
        _assert_requirement(
            actual_slots == expected_slots,
            "match() must list, in ascending order, the live slots for which matches() is true; "
            f"expected {expected_slots}, got {actual_slots}",
        )

    for general, specific in np.ndindex(_SLOT_COUNT, _SLOT_COUNT):
        if condition.subsumes(general, specific) or condition.equals(general, specific):
            _assert_requirement(
                (is_match[general] >= is_match[specific]).all(),
                "a condition must match every input of a condition that it equals or subsumes",
            )


def _check_genetic_operators(genes: GeneticOperators, x: FloatArray, rng: RngState) -> None:
    parent, unchanged_copy, child_1, child_2 = range(4)
    for slot in (unchanged_copy, child_1, child_2):
        genes.copy(slot, parent)
        _assert_requirement(
            genes.equals(slot, parent) and genes.equals(parent, slot),
            "after copy(), equals() must be true for the child and the parent",
        )
    for _ in range(_GENERATION_COUNT):
        genes.crossover(child_1, child_2, rng)
        genes.mutate(child_1, x, rng)
        genes.insert(child_1)
        _assert_requirement(
            genes.equals(parent, unchanged_copy),
            "mutate() and crossover() must change only the slots in their arguments",
        )
    _assert_requirement(isinstance(genes.describe(parent), str), "describe() must return a str")


def _check_prediction(prediction: Prediction, x: FloatArray, action: Array) -> None:
    """Check `update`, `inherit` and `reset` by training one slot on a constant payoff."""
    trained_slot, untrained_slot, child = range(3)

    def predict(slot: int) -> float:
        return prediction.predict(slot, x, action, 0)

    for slot in range(_SLOT_COUNT):
        prediction.reset(slot)
    initial_prediction = predict(untrained_slot)
    for _ in range(_UPDATE_COUNT):
        prediction.begin_update(x, action)
        error = prediction.update(trained_slot, x, action, np.array([_PAYOFF]), _LEARNING_RATE)
        _assert_requirement(
            0 <= error < np.inf, f"update() must return the finite absolute error; got {error}"
        )
    _assert_requirement(
        abs(predict(trained_slot) - _PAYOFF) < _PAYOFF_TOLERANCE,
        f"predict() must converge to a constant payoff of {_PAYOFF} within {_UPDATE_COUNT} "
        f"updates; got {predict(trained_slot)}",
    )
    _assert_requirement(
        predict(untrained_slot) == initial_prediction, "update() must change only its own slot"
    )
    prediction.inherit(child, trained_slot, trained_slot)
    _assert_requirement(
        np.isfinite(predict(child)),
        f"inherit() must give the child a finite prediction; got {predict(child)}",
    )
    prediction.reset(trained_slot)
    _assert_requirement(
        predict(trained_slot) == initial_prediction, "reset() must restore the initial prediction"
    )


def _check_compilation(agent: Agent) -> None:
    try:
        agent.train(1)
    except CompileError as error:
        # Allocation requires Numba's runtime (NRT), which kernels are compiled without.
        is_allocation = "NRT" in str(error)
        requirement = "not allocate arrays" if is_allocation else "use only what Numba supports"
        raise AssertionError(f"a method must {requirement}; see Numba's error above") from error


def _check_resumption(agent: Agent) -> None:
    agent.train(_EPISODE_COUNT)
    restored_agent = pickle.loads(pickle.dumps(agent))
    expected_arrays = get_saved_arrays(agent.train(_EPISODE_COUNT).learner)
    actual_arrays = get_saved_arrays(restored_agent.train(_EPISODE_COUNT).learner)
    for key, expected_array in expected_arrays.items():
        _assert_requirement(
            np.array_equal(actual_arrays[key], expected_array),
            f"a restored agent must learn identically, but its array {key!r} differs; "
            "keep all state in arrays that are not scratch",
        )
