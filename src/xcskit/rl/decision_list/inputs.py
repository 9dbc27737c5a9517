"""The names and the ranges of a decision list's inputs and outputs."""

from collections.abc import Iterable, Sequence

from xcskit._utils.text import format_names
from xcskit._utils.validation import require_type, warn_input
from xcskit.exceptions import InputError
from xcskit.rl.rollout import EnvironmentAdapter
from xcskit.rl.spaces import SpaceSpec
from xcskit.rules.data import IntegerRanges
from xcskit.rules.policy_declarations import make_input_features
from xcskit.rules.rule_set import RuleSet
from xcskit.rules.terms import Rule


def resolve_input_names(names: Sequence[str] | None, spec: SpaceSpec) -> tuple[str, ...]:
    """Return the name of each element of an observation, in the order of its flat row.

    A Dict space is flattened in sorted key order, which may differ from the order in its source
    code. So `names` that are a permutation of the keys are reordered to match them.

    Args:
        names: The user's names, or None for the space's default names.
        spec: The observation space.

    Raises:
        InputError: If the names are not one per element, or a key names another key's element.
    """
    require_type("names", names, Iterable | None, "a list of strings")
    input_names = tuple(map(str, spec.get_input_names() if names is None else names))
    if not len(input_names) == len(set(input_names)) == spec.size:
        raise InputError(
            f"`names` must have {spec.size} unique entries, one per element of an observation; "
            f"got {len(input_names)}: {format_names(input_names)}"
        )
    keys = spec.names
    if not keys:
        return input_names
    if set(input_names) == set(keys):
        return keys
    if any(name in keys and name != key for name, key in zip(input_names, keys)):
        raise InputError(
            f"`names` must be in the order of the observation's elements, {format_names(keys)}; "
            f"got {format_names(input_names)}"
        )
    if len(keys) > 1 and not spec.is_tuple:
        warn_input(f"`names` are assigned to the keys {format_names(keys)}, in that order.")
    return input_names


def make_policy_rule_set(
    rules: tuple[Rule, ...], adapter: EnvironmentAdapter, input_names: tuple[str, ...]
) -> RuleSet:
    """Return `rules` as a decision list that declares the spaces of `adapter`.

    Raises:
        InputError: If `rules` do not give an action of the action space for every observation.
    """
    observation_spec = adapter.observation_spec
    action_spec = adapter.action_spec
    low = adapter.action_low.tolist()
    high = adapter.action_high.tolist()
    output_names = tuple(f"action{index}" for index in range(action_spec.size))
    flat_tuple_keys = tuple(f"x{index}" for index in range(observation_spec.size))
    has_renamed_keys = observation_spec.names not in (input_names, flat_tuple_keys)
    return RuleSet(
        features=make_input_features(input_names),
        outputs=("action",) if action_spec.size == 1 else output_names,
        is_classifier=False,
        base=tuple(low),
        rules=rules,
        has_feature_names=True,
        limits=() if action_spec.is_discrete else tuple(zip(low, high)),
        first_match=True,
        input_ranges=_get_integer_ranges(observation_spec) if observation_spec.is_discrete else (),
        input_keys=observation_spec.names if has_renamed_keys else (),
        action_ranges=_get_integer_ranges(action_spec) if action_spec.is_integer else (),
    )


def _get_integer_ranges(spec: SpaceSpec) -> IntegerRanges:
    return tuple((int(low), int(high)) for low, high in zip(*spec.get_bounds()))
